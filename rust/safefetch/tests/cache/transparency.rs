// SPDX-License-Identifier: GPL-2.0

//! What code that is correct without SafeFetch depends on: faults, its own writes, and its room.

use crate::common::{
    copy,
    machine::{boot, machine, observe},
    model::{held, summary, Model},
    request,
    task::scope,
    uaccess, word, BASE, KINDS, NO_COPIES, PAGE,
};
use safefetch::{Counter, Kind, Param, PAGE_SIZE};

#[test]
fn a_replay_touches_each_page_and_ends_at_a_fault() {
    for (compare, len) in [(0, 16), (1, 16), (0, 3 * PAGE_SIZE), (1, 3 * PAGE_SIZE)] {
        for kind in [Kind::Copy, Kind::Iter, Kind::String] {
            let mut model = Model::quiet(&[(Param::Compare, compare)]);
            let all = request(kind, BASE - 8, len);
            model.fetch(all);
            assert_eq!(model.fetch(all).done(), len);

            machine(|m| m.user.holes.push(BASE..BASE + PAGE));
            let got = model.fetch(all);
            assert_eq!(got.done(), 8);
            assert_eq!(got.log.touches, [(BASE - 8, true), (BASE, false)]);
            assert_eq!(model.fetch(word(BASE - 4, 8)).done(), 0);

            machine(|m| m.user.holes.clear());
            model.race(BASE, 8);
            assert_eq!(model.fetch(all).done(), len);
        }
    }
}

#[test]
fn a_probe_replays_and_takes_no_room() {
    for kind in KINDS {
        let mut model = Model::new(&[]);
        machine(|m| m.ledger.failure_rate = 100);
        model.probe(request(kind, BASE, 4 * PAGE_SIZE));
        machine(|m| m.ledger.failure_rate = 0);

        let first = model.fetch(copy(BASE, 8)).bytes;
        let got = model.probe(request(kind, BASE, 4 * PAGE_SIZE));
        assert_eq!(got.bytes[0], first[0]);
        assert_eq!((summary().bytes, held()), (8, 0));
    }
}

#[test]
fn a_probe_leaves_fingerprints_and_windows_alone() {
    let mut model = Model::new(&NO_COPIES);
    let all = copy(BASE, 8 * PAGE_SIZE);
    model.fetch(all);
    assert_eq!(model.probe(all).done(), all.len);
    assert_eq!(model.fetch(copy(BASE + 7 * PAGE, 8)).done(), 8);
}

#[test]
fn a_scope_keeps_its_key_when_a_better_one_comes() {
    let mut model = Model::quiet(&NO_COPIES);
    machine(|m| m.ledger.fail_at = Some(m.ledger.attempts + 2));
    model.fetch(copy(BASE, 2 * PAGE_SIZE));
    assert_eq!(summary().hashed, PAGE_SIZE);
    machine(|m| m.seeded = true);
    model.fetch(copy(BASE + 2 * PAGE, 8 * PAGE_SIZE));
    assert_eq!(model.fetch(copy(BASE, 8)).done(), 8);
}

/// Fills the byte named `to`, and returns whether the one named `from` is the call's own write.
fn is_own(to: u64, from: u64) -> bool {
    scope().fill(to, from, BASE, 1)
}

#[test]
fn only_what_the_call_has_filled_is_its_own_write() {
    boot(&[]);
    uaccess::open();
    assert!((1000..1100).all(|to| !is_own(to, 1)));
    assert!(is_own(5000, 1000) && is_own(5001, 1099));
    assert!(!is_own(5002, 999) && !is_own(5003, 1100));
    assert!(is_own(7, 7) && !is_own(0, 0));

    uaccess::close();
    uaccess::open();
    assert!(!is_own(1, 1000));
}

#[test]
fn filling_many_mappings_exposes_no_other() {
    const APART: u64 = 1 << 56;

    boot(&[]);
    uaccess::open();
    for start in (1..100).map(|mapping| mapping * APART) {
        assert!(!is_own(start, start - APART / 2) && is_own(start + 1, start));
    }
}

#[test]
fn every_run_that_is_filled_in_one_mapping_is_remembered() {
    boot(&[]);
    uaccess::open();
    assert!((1..100).all(|run| !is_own(run * 1000, 1)));
    assert!((1..100).all(|run| is_own(1000, run * 1000)));
}

#[test]
fn a_driver_that_is_denied_the_pages_can_fetch_them() {
    boot(&[]);
    uaccess::open();
    uaccess::approve(copy(BASE, 8));
    let ((), log) = observe(|| scope().refuse_pages());
    assert_eq!(log.reports, [Counter::RefusedApproved]);
    assert!(uaccess::fetch(copy(BASE, 8)).has(Counter::Hit));
}

#[test]
fn approved_bytes_stay_although_the_call_has_filled_their_page() {
    boot(&[]);
    uaccess::open();
    uaccess::approve(copy(BASE, 8));
    assert!(!is_own(1, 1) && scope().fill(1, 1, BASE + 8, 1));
}

#[test]
fn four_mappings_are_remembered_however_often_they_are_filled() {
    boot(&[]);
    uaccess::open();
    let starts = [1, 2, 3, 4].map(|mapping| mapping << 56);
    for start in starts {
        assert!((0..10).all(|_| !is_own(start, 1)));
    }
    assert!(starts.iter().all(|&start| is_own(starts[0], start)));
}

#[test]
fn a_replay_that_compares_nothing_reads_one_byte_of_each_page() {
    let mut model = Model::new(&[]);
    let all = copy(BASE, 3 * PAGE_SIZE);
    model.fetch(all);
    assert_eq!(model.peek(all.via(uaccess::Via::Tracer)).log.touched, 3);
    machine(|m| m.params.set(Param::Compare, 0));
    assert_eq!(model.fetch(all).log.touched, 3);
}
