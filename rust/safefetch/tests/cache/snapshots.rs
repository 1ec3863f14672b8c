// SPDX-License-Identifier: GPL-2.0

//! Large fetches that are recorded by freezing their pages.

use crate::common::{
    copy, iter,
    machine::{boot, machine, RAM},
    model::{held, summary, Model},
    page, request,
    uaccess::{self, Request, Store, Via},
    word, BASE, PAGE,
};
use safefetch::{Class, Counter, Kind, Param, HEAD_SIZE, PAGE_SIZE, SNAPSHOT_SPAN};

const LEAST: usize = 4 * PAGE_SIZE;
const MIB: usize = 1 << 20;

fn with(more: &[(Param, usize)]) -> Vec<(Param, usize)> {
    [&[(Param::Snapshot, 1), (Param::SnapshotMin, LEAST)], more].concat()
}

fn freezes(model: &mut Model, request: Request) -> Vec<(u64, usize)> {
    model.fetch(request).log.freezes
}

/// Boots a machine for more bytes than the model is quick with.
fn large(more: &[(Param, usize)]) {
    boot(&with(more));
    machine(|m| m.user.racing = false);
    uaccess::open();
}

#[test]
fn a_fetch_is_frozen_from_the_threshold_on() {
    let mut model = Model::new(&with(&[]));
    assert_eq!(freezes(&mut model, copy(BASE, LEAST - 1)), []);
    model.reopen();
    let got = model.fetch(copy(BASE + 1, LEAST));
    assert_eq!(got.log.freezes, [(BASE, 5)]);
    assert_eq!((got.log.accesses(), got.log.lookups), (vec![], 0));
    assert!(got.has(Counter::Snapshot));
    // The table of snapshots takes less than a page.
    let pages = summary().spent.of(Class::Bulk).div_ceil(PAGE_SIZE);
    assert_eq!((summary().ranges, pages), (1, 5 + 1));
    model.audit();

    let mut model = Model::new(&with(&[(Param::Snapshot, 0)]));
    assert_eq!(freezes(&mut model, copy(BASE, LEAST)), []);
}

#[test]
fn the_quick_paths_give_way_to_a_small_threshold() {
    let mut model = Model::new(&with(&[(Param::SnapshotMin, HEAD_SIZE)]));
    for _ in 0..2 {
        assert_eq!(freezes(&mut model, copy(BASE, HEAD_SIZE)), [(BASE, 1)]);
        model.reopen();
    }
    let string = request(Kind::String, BASE + 8, 3 * PAGE_SIZE);
    for (least, frozen) in [(1, 1), (2, 0)] {
        let mut model = Model::quiet(&with(&[(Param::SnapshotMin, least)]));
        machine(|m| m.user.set(BASE + 99, &[0]));
        assert_eq!(freezes(&mut model, string), [(BASE, 1)][..frozen]);
        assert_eq!(summary().spent.0[0], 0);
    }
}

#[test]
fn bytes_that_were_not_fetched_stay_live() {
    let mut model = Model::quiet(&with(&[(Param::SnapshotMin, 1)]));
    model.fetch(word(BASE, 8));
    let got = model.fetch(word(BASE + 8, 8));
    assert_eq!((got.log.accesses(), got.log.freezes), (vec![], vec![]));
    model.race(BASE, 24);
    let got = model.fetch(copy(BASE, 24));
    assert_eq!(got.log.accesses(), [(BASE + 16, 8)]);
    assert!(got.has(Counter::DeclinedChanged));
}

#[test]
fn a_segment_is_frozen_once_for_all_of_its_pieces() {
    let mut model = Model::quiet(&with(&[]));
    let first = iter(BASE, 100).via(Via::Segment(LEAST));
    assert_eq!(freezes(&mut model, copy(BASE - PAGE, HEAD_SIZE)), []);
    assert_eq!(freezes(&mut model, first), [(BASE, 4)]);

    // The last page of this piece is no longer the one that was frozen.
    model.race(BASE + 2 * PAGE, 1);
    let got = model.fetch(iter(BASE + 100, 3 * PAGE_SIZE - 100));
    assert_eq!(got.log.accesses(), [(BASE + 2 * PAGE, PAGE_SIZE)]);
    let changed = |&&counter: &&Counter| counter == Counter::DeclinedChanged;
    assert_eq!(got.log.counters.iter().filter(changed).count(), 1);
    let got = model.fetch(page(BASE + 3 * PAGE));
    assert!(got.log.reads.is_empty() && got.log.freezes.is_empty());
    assert!(!got.has(Counter::DeclinedChanged));
    assert!(model.fetch(page(BASE + 4 * PAGE)).has(Counter::Pinned));
    model.audit();

    // Only iterator data is part of a segment, and only in the scope that announced it.
    model.reopen();
    assert_eq!(freezes(&mut model, iter(BASE, PAGE_SIZE)), []);
    uaccess::expect(BASE, LEAST - 1);
    assert_eq!(freezes(&mut model, iter(BASE + PAGE, PAGE_SIZE)), []);
    uaccess::expect(BASE, LEAST);
    assert_eq!(freezes(&mut model, copy(BASE + 2 * PAGE, PAGE_SIZE)), []);
}

#[test]
fn pages_are_frozen_only_as_far_ahead_as_the_sink_has_come() {
    let freezes = |taken: usize| {
        large(&[]);
        uaccess::expect(BASE, SNAPSHOT_SPAN);
        let pages = (0..taken as u64).map(|n| uaccess::fetch(iter(BASE + n * PAGE, PAGE_SIZE)));
        pages
            .flat_map(|got| got.log.freezes)
            .map(|(_, count)| count)
            .collect::<Vec<_>>()
    };
    assert_eq!(freezes(1), [16]);
    assert_eq!(freezes(200), [16, 16, 32, 64, 128]);
}

#[test]
fn a_page_that_cannot_be_frozen_is_copied_alone() {
    let mut model = Model::quiet(&with(&[]));
    machine(|m| m.pinned.insert(BASE + PAGE));
    let got = model.fetch(copy(BASE, LEAST));
    assert_eq!(got.log.freezes, [(BASE, 4)]);
    assert_eq!(got.log.accesses(), [(BASE + PAGE, PAGE_SIZE)]);
    // That read may have slept, so the pages after it are looked up.
    assert_eq!(got.log.lookups, 2);

    model.reopen();
    machine(|m| m.pinned.extend((0..4).map(|n| BASE + n * PAGE)));
    let got = model.fetch(copy(BASE, LEAST));
    assert_eq!(got.log.accesses(), [(BASE, LEAST)]);
    assert!(!got.has(Counter::Snapshot));
}

#[test]
fn a_scope_gives_up_on_memory_that_never_freezes() {
    large(&[(Param::SnapshotMin, 1)]);
    let pages = (0..100).map(|n| BASE + n * PAGE);
    machine(|m| {
        m.pinned
            .extend(pages.clone().filter(|&at| at != BASE + 9 * PAGE))
    });
    let attempts = pages.map(|at| uaccess::fetch(word(at, 1)).log.freezes.len());
    assert_eq!(attempts.sum::<usize>(), 10 + 32);
}

#[test]
fn the_calls_own_write_keeps_the_other_bytes_from_a_race() {
    for store in [Store::Copy, Store::Reported] {
        let mut model = Model::quiet(&with(&[]));
        model.fetch(copy(BASE + 8, LEAST));
        model.race(BASE, LEAST);
        let bytes: Vec<u8> = (0..2 * PAGE_SIZE).map(|n| (n % 251) as u8).collect();
        model.store(store, BASE + PAGE - 3, &bytes);
        model.store(store, BASE + 4, &bytes[..9]);
        assert_eq!(model.fetch(copy(BASE + 8, LEAST)).done(), LEAST);
    }
}

#[test]
fn a_write_without_memory_loses_one_page() {
    let mut model = Model::quiet(&with(&[]));
    model.fetch(copy(BASE, LEAST));
    machine(|m| m.ledger.failure_rate = 100);
    model.write(BASE + PAGE, &[1]);
    let got = model.fetch(copy(BASE, LEAST));
    assert!(got.done() == PAGE_SIZE && got.has(Counter::RefusedNomem));
}

#[test]
fn a_memory_error_ends_the_call() {
    for (kind, replay) in [
        (Kind::Copy, false),
        (Kind::Copy, true),
        (Kind::String, true),
    ] {
        large(&[]);
        if replay {
            uaccess::fetch(copy(BASE, LEAST));
        }
        machine(|m| m.poisoned = Some(BASE + PAGE));
        let got = uaccess::fetch(request(kind, BASE, LEAST));
        assert_eq!(got.done(), PAGE_SIZE);
        assert_eq!(got.log.reports, [Counter::RefusedPoisoned]);
        assert!(uaccess::fetch(copy(BASE + PAGE, 1)).has(Counter::RefusedAgain));
    }
}

#[test]
fn twice_the_copy_budget_is_frozen_at_any_alignment() {
    large(&[]);
    let start = BASE + SNAPSHOT_SPAN as u64 - 3 * PAGE - 1;
    let log = uaccess::fetch(copy(start, 2 * MIB)).log;
    let table = BASE + SNAPSHOT_SPAN as u64;
    assert_eq!(log.freezes, [(table - 4 * PAGE, 4), (table, 509)]);
    assert_eq!(log.accesses(), []);

    // That leaves nothing for payload, but arguments are still copied.
    let log = uaccess::fetch(copy(BASE, LEAST)).log;
    assert!(log.freezes.is_empty() && log.has(Counter::DeclinedNoRoom));
    assert!(log.has(Counter::StreamedBudget));
    let log = uaccess::fetch(copy(BASE - PAGE, PAGE_SIZE - 1)).log;
    assert!(!log.has(Counter::StreamedBudget));
}

#[test]
fn a_scope_holds_no_more_than_it_would_without_snapshots() {
    for len in [2 * MIB + 1, 4 * MIB] {
        large(&[]);
        assert_eq!(uaccess::fetch(copy(BASE + 1, len)).done(), len);
        assert!((2 * MIB - (64 << 10)..=2 * MIB).contains(&held()));
    }
    large(&[(Param::Strict, 1)]);
    let log = uaccess::fetch(copy(BASE, 4 * MIB)).log;
    assert_eq!((log.freezes.len(), log.accesses()), (2, vec![]));
}

#[test]
fn pages_that_were_not_frozen_leave_room_for_their_copies() {
    large(&[]);
    machine(|m| m.pinned.extend((100..300).map(|n| BASE + n * PAGE)));
    let log = uaccess::fetch(copy(BASE, 2 * MIB)).log;
    assert!(log.has(Counter::Snapshot) && !log.has(Counter::StreamedBudget));
}

#[test]
fn a_snapshot_that_cannot_be_charged_is_given_up() {
    for (budget, others) in [(LEAST, 0), (MIB, RAM)] {
        let mut model = Model::new(&with(&[(Param::BulkBudget, budget)]));
        machine(|m| m.others.user = others);
        let got = model.fetch(copy(BASE, budget.min(16 * PAGE_SIZE)));
        assert!(got.has(Counter::DeclinedNoRoom) && !got.has(Counter::Snapshot));
        assert_eq!(machine(|m| m.ledger.frozen), 0);
        assert_eq!(freezes(&mut model, iter(BASE + 99 * PAGE, LEAST)), []);
    }
}

#[test]
fn snapshots_can_spend_a_budget_to_its_last_byte() {
    large(&[]);
    uaccess::fetch(copy(BASE, LEAST));
    let budget = held() + LEAST;
    large(&[(Param::BulkBudget, budget)]);
    for addr in [BASE, BASE + 100 * PAGE] {
        assert!(uaccess::fetch(copy(addr, LEAST)).has(Counter::Snapshot));
    }
    assert_eq!(held(), budget);
}
