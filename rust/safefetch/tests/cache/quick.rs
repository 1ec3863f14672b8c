// SPDX-License-Identifier: GPL-2.0

//! The commonest accesses take the quick paths, or never leave their gates.

use crate::common::{
    copy,
    machine::machine,
    model::{summary, Model},
    request,
    task::{gates, scope},
    uaccess::{self, watches, Request, Store, Via},
    word, BASE, PAGE,
};
use safefetch::{Counter, Kind, Param, Phase, HEAD_SIZE};

/// Returns how many paths a fetch tries. Each enters the workspace, and the general one is the last.
pub fn paths(request: Request) -> usize {
    let before = machine(|m| m.entries);
    uaccess::fetch(request);
    machine(|m| m.entries) - before
}

fn is_quick(request: Request) -> bool {
    paths(request) == 1
}

pub fn warm(params: &[(Param, usize)]) -> Model {
    let mut model = Model::quiet(params);
    assert!(!is_quick(copy(BASE, 8)));
    uaccess::close();
    model.open();
    model
}

#[test]
fn a_first_copy_string_or_word_is_quick() {
    let kinds = [Kind::Copy, Kind::Control, Kind::Iter, Kind::String];
    let kinds = kinds.map(|kind| request(kind, BASE, HEAD_SIZE));
    for request in kinds.into_iter().chain([word(BASE, 4), word(BASE, 8)]) {
        warm(&[(Param::AnyExempt, 1)]);
        machine(|m| m.user.set(BASE, &[1, 0]));
        assert!(is_quick(request), "{request:x?}");
    }
}

#[test]
fn a_miss_is_quick_even_if_it_touches_a_range_until_the_list_is_full() {
    warm(&[(Param::TreeThreshold, 3)]);
    for addr in [BASE, BASE - 8, BASE + 8] {
        assert!(is_quick(copy(addr, 8)));
    }
    assert!(!is_quick(copy(BASE + PAGE, 8)));
}

#[test]
fn later_hits_scans_and_single_reads_are_quick() {
    warm(&[]);
    for request in [
        copy(BASE, 64),
        copy(BASE, 64),
        word(BASE + 60, 4),
        word(BASE + 100, 8),
        request(Kind::String, BASE + PAGE, 96),
        copy(BASE + 2 * PAGE, 9000).via(Via::Once),
    ] {
        assert!(is_quick(request), "{request:x?}");
    }
    assert!(!is_quick(copy(BASE + 60, 5)));
}

#[test]
fn the_gate_of_writes_is_open_only_near_a_first_fetch() {
    let mut model = warm(&[]);
    model.fetch(copy(BASE, 16));
    for offset in -20..40 {
        let addr = BASE.wrapping_add_signed(offset);
        assert_eq!(watches(addr, 0), (-7..16).contains(&offset), "{offset}");
    }
}

#[test]
fn a_run_of_words_between_two_ranges_enters_the_core_once() {
    let mut model = warm(&[]);
    for offset in [2 * PAGE, 0, PAGE] {
        model.fetch(copy(BASE + offset, 16));
    }
    model.store(Store::Word, BASE + 16, &[1; 8]);
    for offset in 0..2 * PAGE {
        assert_eq!(watches(BASE + offset, 0), !(16..PAGE - 7).contains(&offset));
    }
    model.fetch(copy(BASE + 100, 4));
    assert!(watches(BASE + 100, 0));
}

#[test]
fn a_write_in_a_gap_of_any_size_leaves_both_neighbours_watched() {
    for gap in 1..=9 {
        let mut model = warm(&[]);
        model.fetch(copy(BASE - 8, 8));
        model.fetch(copy(BASE + gap, 8));
        model.store(Store::Word, BASE, &[1]);
        assert!(watches(BASE - 1, 0) && watches(BASE + gap, 0), "{gap}");
    }
}

#[test]
fn the_head_path_takes_the_lower_half_of_the_address_space() {
    for (addr, quick) in [(0, true), (1 << 63, false), (u64::MAX - 3, false)] {
        warm(&[]);
        assert_eq!(is_quick(copy(addr, 8)), quick, "{addr:#x}");
    }
}

#[test]
fn the_head_path_makes_eight_ranges_and_joins_what_follows_the_last() {
    warm(&[]);
    assert!((0..20).all(|n| is_quick(copy(BASE + 8 * n, 8))));
    assert_eq!(summary().ranges, 1);
    let scattered = (1..20).take_while(|n| is_quick(copy(BASE + n * PAGE, 8)));
    assert_eq!(scattered.count(), 7);
}

#[test]
fn the_list_of_exempt_calls_counts_only_if_it_is_in_use() {
    for request in [copy(BASE, 8), word(BASE, 8)] {
        warm(&[]);
        machine(|m| m.exempt = true);
        assert!(is_quick(request) && gates().phase() == Phase::Head);

        let mut model = warm(&[(Param::AnyExempt, 1)]);
        machine(|m| m.exempt = true);
        assert!(model.fetch(request).has(Counter::SkippedExempt));
    }
}

#[test]
fn a_word_needs_no_destination_in_the_head_or_in_a_run() {
    for size in [4, 8] {
        let addr = |n| BASE + n * size as u64;
        let is_direct = |n| {
            let mut live = machine(|m| m.user.get(addr(n), size));
            live.resize(8, 0);
            let got = scope().fetch_word((), addr(n), size, |(), _, _, _| None);
            got.is_some_and(|got| got.to_le_bytes()[..] == live)
        };
        warm(&[]);
        assert!([0, 1, 0].into_iter().all(is_direct), "{size}");

        Model::quiet(&[]);
        (0..2).for_each(|n| drop(uaccess::fetch(word(addr(n), size))));
        assert!((2..20).all(is_direct), "{size}");
    }
}

#[test]
fn a_single_read_leaves_a_scope_on_the_head_path() {
    let mut model = warm(&[]);
    model.fetch(copy(BASE, 8));
    model.fetch(copy(BASE + 8, 9000).via(Via::Once));
    assert_eq!(gates().phase(), Phase::Head);
}

#[test]
fn strings_on_both_sides_of_what_the_call_has_kept_are_quick() {
    let mut model = warm(&[]);
    model.fetch(copy(BASE, 8));
    model.begin_items();
    for addr in [BASE + PAGE, BASE - PAGE, BASE + 2 * PAGE] {
        assert!(is_quick(request(Kind::String, addr, 64)), "{addr:#x}");
    }
}

#[test]
fn a_short_hit_touches_memory_once() {
    let mut model = warm(&[]);
    model.fetch(copy(BASE, 16));
    assert_eq!(model.fetch(copy(BASE, 16)).log.touches, [(BASE, true)]);
    machine(|m| m.user.holes.push(BASE..BASE + PAGE));
    assert_eq!(model.fetch(copy(BASE, 16)).log.touches, [(BASE, false)]);
}

/// Such a fetch tries the runs first.
#[test]
fn whole_hits_and_misses_beyond_the_head_need_no_walk() {
    Model::quiet(&[(Param::DataBuffer, 16 << 10)]).fetch(copy(BASE, 2000));
    for (request, expected) in [
        (copy(BASE + 8, 100), 2),
        (copy(BASE + 8, 4), 2),
        (copy(BASE + 8, 8), 2),
        (copy(BASE - 100, 100), 2),
        (copy(BASE + PAGE, HEAD_SIZE), 2),
        (copy(BASE + 2 * PAGE, HEAD_SIZE + 1), 3),
        (copy(BASE + 3 * PAGE, HEAD_SIZE + 2), 3),
        (copy(BASE - 200, 101), 3),
    ] {
        assert_eq!(paths(request), expected, "{request:x?}");
    }
}

#[test]
fn writes_inside_a_range_or_clear_of_all_leave_a_scope_on_the_head_path() {
    let mut model = warm(&[]);
    model.fetch(copy(BASE, 16));
    model.fetch(copy(BASE + PAGE, 16));
    for (offset, len) in [(4, 8), (4, 0), (100, 8)] {
        model.write(BASE + offset, &[1; 8][..len]);
        assert_eq!(gates().phase(), Phase::Head, "{len} at {offset}");
    }
}

#[test]
fn a_write_in_a_gap_spares_the_next_the_call_unless_the_scope_is_general() {
    for (detect, watched) in [(0, false), (1, true)] {
        let mut model = Model::quiet(&[(Param::Detect, detect)]);
        model.fetch(copy(BASE, 16));
        model.store(Store::Word, BASE + 100, &[1; 8]);
        assert_eq!(watches(BASE + 108, 0), watched);
    }
}
