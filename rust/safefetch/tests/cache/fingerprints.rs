// SPDX-License-Identifier: GPL-2.0

//! The hash, and the windows in which its bytes are checked.

use crate::common::{
    copy,
    machine::machine,
    model::{summary, Model},
    platform::Mock,
    request,
    uaccess::{self, Store},
    BASE, NO_COPIES, PAGE,
};
use crate::memory::what_is_left;
use safefetch::{Counter, Host, Kind, Param, APART, PAGE_SIZE};

/// More than the windows hold.
const LEN: usize = 6 * PAGE_SIZE;

fn without_copies() -> Model {
    Model::quiet(&[(Param::BulkBudget, 0)])
}

/// Sets the first two words so that NH multiplies `factors`.
fn set_factors(factors: [u64; 2]) {
    let keys = &Mock::key().unwrap()[6..];
    let words = [0, 1].map(|n| factors[n].wrapping_sub(keys[n]).to_le_bytes());
    machine(|m| m.user.set(BASE, &words.concat()));
}

#[test]
fn each_bit_of_the_first_step_reaches_the_fingerprint() {
    for (factor, bit) in (0..64).flat_map(|bit| [(1, bit), (1 << 63, bit)]) {
        let mut model = without_copies();
        set_factors([factor, 0]);
        model.fetch(copy(BASE, LEN));
        model.race(BASE, 0);
        set_factors([factor, 1 << bit]);
        let again = model.fetch(copy(BASE, 1));
        assert!(again.has(Counter::RefusedChanged), "{factor} << {bit}");
    }
}

#[test]
fn one_window_will_do_if_there_is_no_memory_for_more() {
    let mut model = without_copies();
    model.fetch(copy(BASE, PAGE_SIZE));
    machine(|m| m.ledger.failure_rate = 100);
    for _ in 0..2 {
        assert_eq!(model.fetch(copy(BASE + PAGE, LEN)).done(), LEN);
    }
    assert_ne!(machine(|m| m.ledger.failures), 0);
}

#[test]
fn a_change_to_one_argument_does_not_fail_its_neighbour() {
    for kind in [Kind::Copy, Kind::Control, Kind::Iter] {
        for (len, other) in [(16, 16), (16, 8192), (1, 1), (4000, 8)] {
            for (below, other_first) in [(false, false), (false, true), (true, false), (true, true)]
            {
                let mut model = Model::quiet(&NO_COPIES);
                let constant = request(kind, BASE + 40, len);
                let at = if below {
                    BASE + 40 - other as u64
                } else {
                    BASE + 40 + len as u64
                };
                let mut both = [constant, request(kind, at, other)];
                both.rotate_left(other_first.into());
                both.iter().for_each(|&each| drop(model.fetch(each)));
                model.fetch(copy(BASE + 100 * PAGE, LEN));
                model.race(at, other);
                let again = model.fetch(constant);
                assert!(again.done() == len && again.log.prevented.is_empty());
                assert!(model
                    .fetch(request(kind, at, 1))
                    .has(Counter::RefusedChanged));
            }
        }
    }
}

#[test]
fn segments_stay_apart_however_many_pieces_there_are() {
    Model::quiet(&NO_COPIES);
    for offset in (0..100 * PAGE).step_by(8) {
        let kind = [Kind::IterRest, Kind::Iter][usize::from(offset % 1024 == 0)];
        uaccess::fetch(request(kind, BASE + offset, 8));
    }
    assert_eq!(summary().ranges, 400);
}

#[test]
fn only_an_array_is_joined_up() {
    for stride in [8, -8] {
        Model::quiet(&NO_COPIES);
        for n in 0..100 * 512 {
            uaccess::fetch(copy(BASE.wrapping_add_signed(n * stride), 8));
        }
        let joined = summary().ranges - usize::from(APART);
        assert!(joined < 120, "{joined}");
    }
}

/// Returns a scope in which only a fingerprint stands for the 16 bytes at [`BASE`].
fn hashed() -> Model {
    let mut model = Model::quiet(&NO_COPIES);
    set_factors([!2, !4]);
    model.fetch(copy(BASE, 16));
    (1..=4).for_each(|n| drop(model.fetch(copy(BASE + n * PAGE, 1))));
    assert_eq!(summary().hashed, 16);
    model
}

#[test]
fn a_fingerprint_is_the_published_hash_and_ends_with_its_scope() {
    let mut model = hashed();
    let key = Mock::key().unwrap();
    let [a, b, c] = [0, 2, 4].map(|n| u128::from(key[n]) + (u128::from(key[n + 1]) << 64));
    let nh = u128::from(!2u64) * u128::from(!4u64);
    let terms = [a.wrapping_mul(nh % (1 << 64)), b.wrapping_mul(nh >> 64), c];
    let fingerprint = (terms.into_iter().fold(0, u128::wrapping_add) >> 65) as u64;

    let is_it = |word: &[u8]| u64::from_ne_bytes(word.try_into().unwrap()) << 1 == fingerprint << 1;
    assert!(what_is_left().chunks_exact(8).any(is_it));
    model.close();
    assert!(!what_is_left().chunks_exact(8).any(is_it));
}

/// Where one factor is zero, the other does not count. Only who knows the key can arrange that.
#[test]
fn a_page_takes_the_key_to_its_end() {
    let &[.., low, _] = Mock::key().unwrap();
    for (factor, refused) in [(0, false), (1u64, true)] {
        let mut model = without_copies();
        let word = factor.wrapping_sub(low).to_le_bytes();
        machine(|m| m.user.set(BASE + PAGE - 16, &word));
        model.fetch(copy(BASE, LEN));
        model.race(BASE + PAGE - 8, 8);
        let again = uaccess::fetch(copy(BASE, 1));
        assert_eq!(again.has(Counter::RefusedChanged), refused);
    }
}

#[test]
fn a_fault_under_a_fingerprint_refuses_nothing() {
    let mut model = hashed();
    machine(|m| m.user.holes.push(BASE..BASE + PAGE));
    assert_eq!(model.fetch(copy(BASE, 16)).done(), 0);
    machine(|m| m.user.holes.clear());
    assert_eq!(model.fetch(copy(BASE, 16)).done(), 16);
}

#[test]
fn a_write_that_is_not_announced_replaces_a_fingerprint_whole_or_loses_it() {
    let mut model = hashed();
    model.store(Store::Reported, BASE, &[7; 16]);
    assert_eq!(model.fetch(copy(BASE, 16)).bytes, [7; 16]);

    let mut model = hashed();
    model.store(Store::Reported, BASE, &[7; 15]);
    let got = model.fetch(copy(BASE, 16));
    assert!(got.has(Counter::RefusedChanged) && got.log.reads.is_empty());
}

#[test]
fn the_steps_of_a_scan_share_a_window_and_a_fingerprint() {
    let mut model = Model::quiet(&NO_COPIES);
    let got = model.fetch(request(Kind::String, BASE, PAGE_SIZE));
    assert!(got.log.reads.len() > 4);
    assert_eq!((summary().ranges, summary().hashed), (1, 0));
}

#[test]
fn an_empty_write_loads_nothing() {
    assert_eq!(hashed().write(BASE + 8, &[]).accesses(), []);
}

#[test]
fn a_segment_is_joined_to_the_bytes_that_it_replays_and_to_no_others() {
    for (start, ranges) in [(BASE, 1), (BASE + 8, 2)] {
        let mut model = Model::quiet(&NO_COPIES);
        model.fetch(request(Kind::Iter, BASE, 8));
        model.fetch(request(Kind::Iter, start, 16));
        assert_eq!(summary().ranges, ranges);
    }
}
