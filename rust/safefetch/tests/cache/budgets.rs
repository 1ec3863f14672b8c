// SPDX-License-Identifier: GPL-2.0

//! What each class does when it cannot copy.

use crate::common::{
    copy, iter,
    machine::machine,
    model::{summary, Model},
    request,
    uaccess::Via,
    BASE, NO_COPIES, PAGE,
};
use safefetch::{Counter::*, Kind, Param, HEAD_SIZE, PAGE_SIZE};

const LEN: usize = 8 * PAGE_SIZE;

fn with_budgets([control, bulk, iter]: [usize; 3], strict: bool) -> Model {
    Model::new(&[
        (Param::ControlBudget, control),
        (Param::BulkBudget, bulk),
        (Param::IterBudget, iter),
        (Param::Strict, strict.into()),
    ])
}

#[test]
fn each_class_fingerprints_or_fails_past_its_budget() {
    for (kind, strict, expected) in [
        (Kind::Control, false, RefusedControl),
        (Kind::String, false, RefusedControl),
        (Kind::Zeros, false, RefusedControl),
        (Kind::Copy, false, StreamedBudget),
        (Kind::Iter, false, StreamedBudget),
        (Kind::Control, true, RefusedControl),
        (Kind::Copy, true, RefusedBulk),
        (Kind::Iter, true, RefusedIter),
    ] {
        let mut model = with_budgets([4 * PAGE_SIZE; 3], strict);
        if kind == Kind::Zeros {
            machine(|m| m.user.set(BASE, &[0; LEN]));
        }
        let got = model.fetch(request(kind, BASE, LEN));
        assert!(
            got.has(expected),
            "{kind:?}, {strict}: {:?}",
            got.log.counters
        );
        assert_eq!(got.done() == LEN, expected == StreamedBudget);
        assert!(got.done() >= 3 * PAGE_SIZE);
        model.audit();
    }
}

#[test]
fn each_class_fingerprints_without_memory_for_a_copy_and_fails_without_any() {
    for kind in [Kind::Control, Kind::Copy, Kind::Iter] {
        for (strict, failure_rate) in [(false, 0), (true, 0), (false, 100)] {
            let mut model = Model::new(&[(Param::Strict, strict.into())]);
            model.fetch(copy(0, 1));
            machine(|m| (m.ledger.fail_at, m.ledger.failure_rate) = (Some(1), failure_rate));
            let got = model.fetch(request(kind, BASE, PAGE_SIZE));
            let expected = match strict || failure_rate != 0 {
                true => (vec![RefusedNomem], 0),
                false => (vec![StreamedNomem], PAGE_SIZE),
            };
            assert_eq!((got.log.counters, got.bytes.len()), expected);
        }
    }
}

#[test]
fn a_small_buffer_will_do_if_a_large_one_cannot_be_had() {
    let mut model = Model::new(&[(Param::Strict, 1)]);
    machine(|m| m.ledger.fail_at = Some(1));
    assert_eq!(model.fetch(copy(BASE, LEN)).done(), LEN);
    assert_eq!(machine(|m| m.ledger.failures), 1);
}

#[test]
fn a_copy_is_control_data_below_a_page() {
    for (len, expected) in [(PAGE_SIZE - 1, RefusedControl), (PAGE_SIZE, StreamedBudget)] {
        let mut model = with_budgets([0; 3], false);
        assert!(model.fetch(copy(BASE, len)).has(expected));
    }
}

#[test]
fn spent_bulk_and_iterator_budgets_leave_room_for_control_data() {
    let mut model = with_budgets([4 * PAGE_SIZE; 3], false);
    model.fetch(iter(BASE, LEN));
    model.fetch(copy(BASE + 10 * PAGE, LEN));
    assert_eq!(summary().spent.0[0], 0);
    let got = model.fetch(copy(BASE - PAGE, 3000));
    assert_eq!((got.done(), got.log.counters), (3000, vec![]));
}

#[test]
fn payload_leaves_a_third_of_the_copies_to_control_data() {
    let mut model = Model::new(&[(Param::CopyBudget, 4 * PAGE_SIZE)]);
    model.fetch(copy(0, HEAD_SIZE));
    let mut copies = |kind, first: u64| {
        let fetch = |n| model.fetch(request(kind, BASE + n * PAGE, PAGE_SIZE));
        let fetches = (first..first + 8).map(fetch);
        fetches.filter(|got| !got.has(StreamedBudget)).count()
    };
    assert_eq!(copies(Kind::Iter, 0), 4);
    assert_eq!(copies(Kind::Copy, 8), 0);
    assert_eq!(copies(Kind::Control, 16), 2);
}

#[test]
fn strict_copies_past_the_copy_budget() {
    let mut model = Model::quiet(&[(Param::CopyBudget, 0), (Param::Strict, 1)]);
    assert_eq!(model.fetch(iter(BASE, LEN)).log.counters, [Copied]);
    assert_eq!(model.fetch(iter(BASE, LEN)).log.counters, [Hit]);
}

#[test]
fn strict_can_be_turned_off_without_any_budget() {
    let params = [Param::TreeThreshold, Param::IterBudget].map(|param| (param, 0));
    let mut model = Model::new(&[params[0], params[1], (Param::Strict, 1)]);
    assert_eq!(model.fetch(iter(BASE, 2)).done(), 2);
}

#[test]
fn a_refusal_lasts_for_the_scope_and_ends_replays_too() {
    let mut model = Model::new(&[]);
    model.fetch(copy(BASE, 16));
    machine(|m| m.ledger.failure_rate = 100);
    assert_eq!(model.fetch(copy(BASE + PAGE, 3000)).done(), 0);
    machine(|m| m.ledger.failure_rate = 0);

    for via in [Via::Plain, Via::Once] {
        let got = model.fetch(iter(BASE, 17).via(via));
        assert!(got.done() == 0 && got.has(RefusedAgain));
    }
    assert!(model.write(BASE, &[7]).has(Wrote));
    assert_eq!(model.probe(copy(BASE, 1)).bytes, [7]);
    model.restart();
    assert_eq!(model.fetch(copy(BASE + PAGE, 3000)).done(), 3000);
}

#[test]
fn once_needs_no_budget_even_if_strict() {
    let mut model = with_budgets([0; 3], true);
    model.fetch(copy(BASE + 100, 8));
    let got = model.fetch(copy(BASE, LEN).via(Via::Once));
    assert!(got.done() == LEN && got.has(SkippedOnce) && got.has(PartialHit));
}

#[test]
fn iterator_data_does_not_fill_buffers_that_control_data_paid_for() {
    let mut model = with_budgets([128 << 10, 0, 0], false);
    for n in 0..200 {
        assert_eq!(model.fetch(copy(BASE - 64 * (n + 1), 56)).done(), 56);
        model.fetch(iter(BASE + n * PAGE, 1000));
    }
}

#[test]
fn a_budget_can_be_spent_to_its_last_byte() {
    for (budget, done) in [(PAGE_SIZE, PAGE_SIZE), (PAGE_SIZE - 1, 0)] {
        let mut model = with_budgets([0, budget, 0], true);
        assert_eq!(model.fetch(copy(BASE, PAGE_SIZE)).done(), done);
    }
}

#[test]
fn a_fetch_in_many_pieces_counts_once_and_one_that_faults_at_once_not_at_all() {
    for (params, counter) in [(&[][..], Copied), (&NO_COPIES, StreamedBudget)] {
        let mut model = Model::quiet(params);
        assert_eq!(
            model.fetch(iter(BASE, LEN + PAGE_SIZE)).log.counters,
            [counter]
        );
        machine(|m| m.user.holes.push(0..PAGE));
        assert_eq!(model.fetch(iter(0, PAGE_SIZE)).log.counters, []);
    }
}
