// SPDX-License-Identifier: GPL-2.0

//! What code that is correct without SafeFetch depends on: faults, its own writes, and its room.

use crate::common::{
    copy, iter,
    machine::{boot, machine},
    model::{held, summary, Model},
    request,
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
fn a_probe_that_meets_a_changed_block_fails_alone() {
    let mut model = Model::new(&NO_COPIES);
    model.fetch(copy(BASE, 8 * PAGE_SIZE));
    assert_eq!(model.probe(copy(BASE, 8)).done(), 0);
    assert_eq!(model.fetch(copy(BASE + 9 * PAGE, 8)).done(), 8);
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

/// Fetches a page into the one named `filled`, and returns whether that gave new bytes.
fn is_live(addr: u64, filled: u64, source: u64) -> bool {
    let live = machine(|m| m.user.get(addr, PAGE_SIZE));
    let got = uaccess::fetch(iter(addr, PAGE_SIZE).via(Via::Mapped(filled, source)));
    assert_eq!(got.done(), PAGE_SIZE);
    got.bytes == live
}

#[test]
fn only_a_page_that_the_call_has_filled_is_read_live() {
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
fn approved_bytes_stay_although_the_call_has_filled_their_page() {
    boot(&[]);
    uaccess::open();
    uaccess::approve(copy(BASE, 8));
    let got = uaccess::fetch(iter(BASE, 8).via(Via::Mapped(1, 1)));
    assert!(got.has(Counter::Hit) && !got.has(Counter::SkippedOverwritten));
}
