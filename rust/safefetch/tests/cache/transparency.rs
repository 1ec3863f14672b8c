// SPDX-License-Identifier: GPL-2.0

//! What code that is correct without SafeFetch depends on: faults, its own writes, and its room.

use crate::common::{
    copy, iter,
    machine::{boot, machine},
    model::{held, summary, Model},
    request,
    task::scope,
    uaccess::{self, Via},
    word, BASE, KINDS, NO_COPIES, PAGE,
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
    assert_eq!(summary().folded, PAGE_SIZE);
    machine(|m| m.seeded = true);
    model.fetch(copy(BASE + 2 * PAGE, 8 * PAGE_SIZE));
    assert_eq!(model.fetch(copy(BASE, 8)).done(), 8);
}

/// Fetches a byte into the one named `filled`, and returns whether it came from live memory.
fn is_live(addr: u64, filled: u64, source: u64) -> bool {
    let live = machine(|m| m.user.get(addr, 1));
    let got = uaccess::fetch(iter(addr, 1).via(Via::Mapped(filled, source)));
    assert_eq!(got.done(), 1);
    got.bytes == live
}

#[test]
fn only_what_the_call_has_filled_is_read_live() {
    boot(&[]);
    uaccess::open();
    for page in 0..100 {
        assert!(is_live(BASE + page * PAGE, 1000 + page, 1));
    }
    assert!(is_live(BASE, 5000, 1000) && is_live(BASE, 5001, 1099));
    assert!(!is_live(BASE, 5002, 999) && !is_live(BASE, 5003, 1100));
    assert!(is_live(BASE, 7, 7));

    uaccess::close();
    uaccess::open();
    assert!(is_live(BASE, 1, 1000) && !is_live(BASE, 2, 1000));
}

#[test]
fn filling_many_mappings_exposes_no_other() {
    const APART: u64 = 1 << 56;

    boot(&[]);
    uaccess::open();
    assert!(is_live(BASE, APART, 1));
    for mapping in 2..100 {
        assert!(!is_live(BASE, mapping * APART, mapping * APART - APART / 2));
        assert!(is_live(BASE, mapping * APART + 1, mapping * APART));
    }
}

#[test]
fn every_run_that_is_filled_in_one_mapping_is_remembered() {
    boot(&[]);
    uaccess::open();
    for run in 1..100 {
        is_live(BASE, run * 1000, 1);
    }
    assert!((1..100).all(|run| is_live(BASE, 1000, run * 1000)));
}

#[test]
fn a_driver_that_is_denied_the_pages_can_fetch_them() {
    boot(&[]);
    uaccess::open();
    uaccess::approve(copy(BASE, 8));
    scope().refuse_pages();
    assert!(uaccess::fetch(copy(BASE, 8)).has(Counter::Hit));
}

#[test]
fn approved_bytes_stay_although_the_call_has_filled_their_page() {
    boot(&[]);
    uaccess::open();
    uaccess::approve(copy(BASE, 8));
    let got = uaccess::fetch(iter(BASE, 8).via(Via::Mapped(1, 1)));
    assert!(got.has(Counter::Hit) && !got.has(Counter::SkippedOverwritten));
}
