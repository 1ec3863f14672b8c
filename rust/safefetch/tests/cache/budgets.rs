// SPDX-License-Identifier: GPL-2.0

//! What each class does when it cannot record.

use crate::common::{copy, model::Model, request, BASE, LIMITS, PAGE};
use safefetch::{Events, Kind, Limits, Request, PAGE_SIZE};

const TIGHT: Limits = Limits {
    budgets: [4 * PAGE_SIZE; 3],
    ..LIMITS
};
const LEN: usize = 8 * PAGE_SIZE;

#[test]
fn each_class_streams_or_fails_as_the_design_says() {
    use Events as E;
    for (kind, strict, no_memory, past_budget) in [
        (Kind::Control, false, E::REFUSED_NOMEM, E::REFUSED_CONTROL),
        (Kind::String, false, E::REFUSED_NOMEM, E::REFUSED_CONTROL),
        (Kind::Zeros, false, E::REFUSED_NOMEM, E::REFUSED_CONTROL),
        (Kind::Copy, false, E::REFUSED_NOMEM, E::STREAMED_BUDGET),
        (Kind::Iter, false, E::STREAMED_NOMEM, E::STREAMED_BUDGET),
        (Kind::Control, true, E::REFUSED_NOMEM, E::REFUSED_CONTROL),
        (Kind::Copy, true, E::REFUSED_NOMEM, E::REFUSED_BULK),
        (Kind::Iter, true, E::REFUSED_NOMEM, E::REFUSED_ITER),
    ] {
        for (failure_rate, expected) in [(100, no_memory), (0, past_budget)] {
            let mut model = Model::new(Limits { strict, ..TIGHT });
            model.rig.user.zeros = if kind == Kind::Zeros { 256 } else { 0 };
            model.rig.ledger().failure_rate = failure_rate;
            let got = model.fetch(request(kind, BASE, LEN));
            assert!(
                got.events.any(expected),
                "{kind:?}, {strict}: {:x?}",
                got.events
            );
            assert_eq!(
                got.done == LEN,
                expected.any(E::STREAMED_BUDGET | E::STREAMED_NOMEM)
            );
            model.audit();
        }
    }
}

#[test]
fn a_copy_is_control_data_below_a_page() {
    for (len, expected) in [
        (PAGE_SIZE - 1, Events::REFUSED_CONTROL),
        (PAGE_SIZE, Events::STREAMED_BUDGET),
    ] {
        let mut model = Model::new(Limits {
            budgets: [0; 3],
            ..LIMITS
        });
        assert!(model.fetch(copy(BASE, len)).events.any(expected));
    }
}

#[test]
fn spent_bulk_and_iterator_budgets_leave_room_for_control_data() {
    let mut model = Model::new(TIGHT);
    model.fetch(request(Kind::Iter, BASE, LEN));
    model.fetch(copy(BASE + 10 * PAGE, LEN));
    assert_eq!(model.rig.summary().spent[0], 0);
    assert_eq!(model.fetch(copy(BASE - PAGE, 3000)).done, 3000);
}

#[test]
fn a_refusal_lasts_for_the_scope_and_cached_bytes_still_replay() {
    let mut model = Model::new(LIMITS);
    model.fetch(copy(BASE, 16));
    model.rig.ledger().failure_rate = 100;
    assert_eq!(model.fetch(copy(BASE + PAGE, 3000)).done, 0);
    model.rig.ledger().failure_rate = 0;

    for once in [false, true] {
        let got = model.fetch(Request {
            once,
            ..request(Kind::Iter, BASE, 17)
        });
        assert!(got.done == 16 && got.events.any(Events::REFUSED_AGAIN));
    }
    assert_eq!(model.write(BASE, &[7]), Events::WROTE);
    model.audit();
    model.begin();
    assert_eq!(model.fetch(copy(BASE + PAGE, 3000)).done, 3000);
}

#[test]
fn once_needs_no_budget_even_if_strict() {
    let mut model = Model::new(Limits {
        strict: true,
        budgets: [0; 3],
        ..LIMITS
    });
    model.fetch(copy(BASE + 100, 8));
    let got = model.fetch(Request {
        once: true,
        ..copy(BASE, LEN)
    });
    assert_eq!(
        (got.done, got.events),
        (LEN, Events::ONCE | Events::PARTIAL_HIT)
    );
}

#[test]
fn iterator_data_does_not_fill_buffers_that_control_data_paid_for() {
    let mut model = Model::new(Limits {
        budgets: [128 << 10, 0, 0],
        ..LIMITS
    });
    for n in 0..200 {
        assert_eq!(model.fetch(copy(BASE - 64 * (n + 1), 56)).done, 56);
        model.fetch(request(Kind::Iter, BASE + n * PAGE, PAGE_SIZE));
    }
}
