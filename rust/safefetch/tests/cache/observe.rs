// SPDX-License-Identifier: GPL-2.0

//! A stopped race is counted, and a scope that is only observed changes nothing.

use crate::common::{
    copy, iter,
    machine::{boot, machine},
    model::Model,
    request,
    uaccess::{self, Got, Request},
    word, BASE, NO_COPIES, PAGE,
};
use safefetch::{gate, Counter::*, Kind, Param, Untaken, HEAD_SIZE, PAGE_SIZE};

/// Between them, these take each path on which bytes are replayed.
const SHAPES: [Request; 5] = [
    word(BASE, 8),
    copy(BASE, 40),
    copy(BASE, 3 * PAGE_SIZE),
    iter(BASE, 128),
    request(Kind::String, BASE, 100),
];

#[test]
fn each_replay_of_changed_bytes_is_counted_once() {
    for (shape, spilled) in SHAPES.into_iter().flat_map(|s| [(s, false), (s, true)]) {
        for compare in [0, 1] {
            let mut model = Model::quiet(&[(Param::Compare, compare)]);
            if spilled {
                model.fetch(copy(BASE - 8 * PAGE, HEAD_SIZE));
            }
            model.fetch(shape);
            assert!(!model.fetch(shape).has(Prevented));
            model.race(BASE + shape.len as u64 - 1, 1);
            assert_eq!(model.fetch(shape).log.prevented.len(), compare, "{shape:?}");
        }
    }
}

#[test]
fn a_race_against_a_monitor_is_counted() {
    for supervisor in [false, true] {
        let mut model = Model::quiet(&[]);
        if supervisor {
            model.approve(copy(BASE, 16)).unwrap();
        } else {
            model.enter_tracers();
            model.peek(copy(BASE, 16));
        }
        model.race(BASE, 1);
        assert_eq!(model.fetch(copy(BASE, 16)).log.prevented, [(BASE, 16)]);
    }
}

#[test]
fn a_race_against_a_fingerprint_is_counted() {
    let mut model = Model::quiet(&NO_COPIES);
    model.fetch(copy(BASE, 16 * PAGE_SIZE));
    model.race(BASE + 8 * PAGE, 1);
    let got = model.fetch(copy(BASE, 16 * PAGE_SIZE));
    assert!(got.has(RefusedChanged) && got.has(Prevented));
}

#[test]
fn only_a_race_counts_beside_a_supervisor() {
    let mut model = Model::quiet(&[]);
    model.approve(copy(BASE, 64)).unwrap();
    model.rewrite(BASE, &[7; 16]);
    assert!(!model.approve(copy(BASE, 64)).unwrap().has(Prevented));
    model.write(BASE + 48, &[9; 16]);
    assert!(!model.fetch(copy(BASE, 64)).has(Prevented));
    model.race(BASE + 20, 1);
    assert_eq!(model.fetch(copy(BASE, 64)).log.prevented, [(BASE + 16, 32)]);
}

/// Opens an observed scope, beside a thread that rewrites each byte as soon as it has been read.
fn observe(params: &[(Param, usize)]) {
    boot(&[params, &[(Param::Observe, 1)]].concat());
    machine(|m| m.user.racing = true);
    uaccess::open();
}

fn live_fetch(request: Request) -> Got {
    let got = uaccess::fetch(request);
    assert_eq!(got.done(), request.len);
    for (addr, byte) in (request.addr..).zip(&got.bytes) {
        let last = got.log.reads.iter().rev().find_map(|read| {
            (read.bytes).get(usize::try_from(addr.wrapping_sub(read.addr)).unwrap())
        });
        assert_eq!(Some(byte), last, "{addr:#x} is not live");
    }
    assert_eq!(uaccess::state() & gate::REFUSED, 0);
    got
}

#[test]
fn an_observed_race_is_counted_and_won() {
    for shape in SHAPES {
        observe(&[]);
        let (first, second) = (live_fetch(shape), live_fetch(shape));
        assert_ne!(first.bytes, second.bytes);
        assert_eq!((first.has(Prevented), second.has(Prevented)), (false, true));
        uaccess::close();
    }
}

#[test]
fn an_observed_fetch_reads_each_byte_once() {
    observe(&[]);
    live_fetch(word(BASE, 4));
    let reads = live_fetch(copy(BASE, 100)).log.reads;
    assert_eq!(
        reads.iter().map(|read| read.bytes.len()).sum::<usize>(),
        100
    );
    uaccess::close();
}

#[test]
fn an_observed_refusal_is_reported_once_and_fails_nothing() {
    let large = copy(BASE, 16 * PAGE_SIZE);
    let strict = [(Param::Strict, 1), (Param::BulkBudget, 0)];
    for (params, failure_rate, why) in [
        (&strict[..], 0, RefusedBulk),
        (&NO_COPIES[..], 0, RefusedChanged),
        (&[][..], 100, RefusedNomem),
    ] {
        observe(params);
        machine(|m| m.ledger.failure_rate = failure_rate);
        let reports: Vec<_> = (0..3).flat_map(|_| live_fetch(large).log.reports).collect();
        assert_eq!(reports, [why]);
        uaccess::close();
        assert_eq!(machine(|m| m.ledger.live()), 0);
    }
}

#[test]
fn a_call_that_began_observed_stays_so_and_stops_no_race() {
    observe(&[]);
    live_fetch(copy(BASE, 8));
    machine(|m| m.params.set(Param::Observe, 0));
    for _ in 0..2 {
        assert!(!live_fetch(copy(BASE, 8)).has(Prevented));
        assert!(!live_fetch(copy(BASE, 8)).has(Prevented));
        uaccess::next_item();
    }
    uaccess::close();

    uaccess::open();
    let (first, second) = (uaccess::fetch(copy(BASE, 8)), uaccess::fetch(copy(BASE, 8)));
    assert!(second.has(Prevented) && first.bytes == second.bytes);
    uaccess::close();
}

#[test]
fn a_worker_is_protected_once_its_observed_request_has_ended() {
    boot(&[(Param::Observe, 1)]);
    let outer = uaccess::begin_request();
    live_fetch(copy(BASE, 8));
    uaccess::end_request(outer);
    assert_eq!(uaccess::state(), 0);
}

#[test]
fn an_observed_scope_promises_monitors_nothing() {
    observe(&[]);
    assert_eq!(uaccess::approve(copy(BASE, 8)).1, Some(Untaken::NoScope));
    live_fetch(copy(BASE, 8));
    assert!(uaccess::peek(copy(BASE, 8)).has(UntiedNoScope));
    uaccess::close();
}

#[test]
fn only_the_start_of_each_page_of_a_payload_is_compared() {
    for (offset, noticed) in [(PAGE + 127, true), (PAGE + 128, false)] {
        let mut model = Model::quiet(&[]);
        let payload = iter(BASE, 2 * PAGE_SIZE);
        let first = model.fetch(payload).bytes;
        model.race(BASE + offset, 1);
        let again = model.fetch(payload);
        assert_eq!((again.has(Prevented), again.bytes), (noticed, first));
    }
}

#[test]
fn a_task_that_has_a_workspace_is_observed_too() {
    observe(&[]);
    for _ in 0..2 {
        assert_ne!(
            live_fetch(copy(BASE, 8)).bytes,
            live_fetch(copy(BASE, 8)).bytes
        );
        uaccess::close();
        uaccess::open();
    }
}
