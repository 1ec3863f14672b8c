// SPDX-License-Identifier: GPL-2.0

//! Pages of iterator data that are recorded by reference.

use crate::common::{
    copy, iter,
    machine::machine,
    model::{summary, Model},
    page, request,
    uaccess::{self, Store},
    BASE, PAGE,
};
use safefetch::{Counter, Kind, Param, PAGE_SIZE};

fn pin(model: &mut Model, addr: u64) -> bool {
    model.fetch(page(addr)).has(Counter::Pinned)
}

fn pinned(mut model: Model) -> Model {
    assert!(pin(&mut model, BASE));
    model
}

#[test]
fn pins_only_a_whole_uncached_page_of_a_long_enough_segment() {
    let mut model = pinned(Model::new(&[]));
    assert!(!pin(&mut model, BASE + PAGE - 1));
    assert!(!pin(&mut model, BASE - PAGE + 1));
    assert!(pin(&mut model, BASE - 2 * PAGE + 1));
    assert!(!pin(&mut model, !(PAGE - 1)));
    model.audit();
    machine(|m| m.user.holes.push(BASE + 5 * PAGE - 1..BASE + 5 * PAGE));
    assert!(!pin(&mut model, BASE + 4 * PAGE));

    model.reopen();
    assert!(pin(&mut model, !PAGE));

    for param in [(Param::PinMin, PAGE_SIZE + 1), (Param::Pin, 0)] {
        assert!(!pin(&mut Model::new(&[param]), BASE));
    }
}

#[test]
fn a_write_ends_only_the_pin_that_it_touches() {
    let mut model = pinned(Model::quiet(&[]));
    assert!(pin(&mut model, BASE + PAGE));
    assert_eq!(model.write(BASE - 1, &[1]).counters, []);
    assert!(model.write(BASE + PAGE - 1, &[1]).has(Counter::PinEnded));
    assert_eq!((summary().pins, summary().hashed), (1, PAGE_SIZE));
    let got = model.fetch(copy(BASE, 2 * PAGE_SIZE));
    assert_eq!(got.log.accesses(), [(BASE, PAGE_SIZE)]);
    assert_eq!(got.done(), 2 * PAGE_SIZE);
}

/// As when `sendmmsg()` reports lengths into pages that it has sent, and then reads a header there.
#[test]
fn a_pinned_page_can_be_written_again_and_again() {
    for store in [Store::Word, Store::Copy] {
        let mut model = pinned(Model::quiet(&[]));
        assert!(pin(&mut model, BASE + PAGE));
        for offset in [0, PAGE + 64, PAGE - 2, 64] {
            model.store(store, BASE + offset, &[1, 2, 3, 4]);
        }
        assert_eq!(model.fetch(iter(BASE, 2 * PAGE_SIZE)).done(), 2 * PAGE_SIZE);
    }
}

#[test]
fn a_write_leaves_no_byte_of_a_pinned_page_open_to_a_race() {
    for kind in [Kind::Copy, Kind::Control, Kind::String, Kind::Iter] {
        for race in [false, true] {
            let mut model = pinned(Model::quiet(&[]));
            let field = request(kind, BASE + 100, 8);
            let first = model.fetch(field).bytes;
            model.race(field.addr, race.into());
            model.write(BASE, &[1]);
            let second = model.fetch(field);
            assert_eq!(second.has(Counter::RefusedChanged), race);
            assert_eq!(second.bytes, if race { vec![] } else { first });
        }
    }
}

#[test]
fn nothing_is_pinned_without_the_windows_that_writes_would_need() {
    for fail_at in 1..=3 {
        let mut model = Model::quiet(&[]);
        machine(|m| m.ledger.fail_at = Some(fail_at));
        assert_eq!(pin(&mut model, BASE), fail_at == 3);
        machine(|m| m.ledger.failure_rate = 100);
        model.write(BASE, &[1]);
        model.write(BASE + 2, &[1]);
        assert_eq!(model.fetch(copy(BASE, 8)).done(), 8);
    }
}

#[test]
fn a_large_allocation_is_charged_whole_and_once() {
    let mut model = Model::new(&[(Param::IterBudget, 19 * PAGE_SIZE)]);
    machine(|m| m.pages_per_backing = 8);
    let pins = (0..24).filter(|n| pin(&mut model, BASE + n * PAGE)).count();
    assert_eq!(pins, 16);
    assert!(model.seen.contains(&Counter::StreamedBudget));
}

#[test]
fn a_memory_error_in_a_pinned_page_ends_the_call() {
    for (written, why) in [(0, Counter::RefusedPoisoned), (1, Counter::RefusedChanged)] {
        let mut model = pinned(Model::quiet(&[]));
        machine(|m| m.poisoned = Some(BASE));
        model.write(BASE, &[1][..written]);
        let got = uaccess::fetch(copy(BASE, 8));
        assert_eq!((got.done(), got.log.reports), (0, vec![why]));
    }
}
