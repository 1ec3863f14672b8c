// SPDX-License-Identifier: GPL-2.0

//! A monitor's fetches bind the system call where they can, and take nothing from it.

use crate::common::{copy, model::Model, rig::Entry, BASE, LIMITS, PAGE};
use safefetch::{Events, Limits, HEAD_SIZE, PEEK_ROOM};

fn monitored() -> Model {
    let mut model = Model::new(Limits {
        threshold: 4,
        ..LIMITS
    });
    model.hold_peek_room();
    model
}

#[test]
fn the_call_reads_what_was_peeked_as_far_as_there_is_room() {
    let mut model = monitored();
    for (len, untied) in [(PEEK_ROOM, false), (PEEK_ROOM + 1, true)] {
        let peeked = model.enter(Entry::Peek, copy(BASE, len));
        assert_eq!(peeked.events.any(Events::UNTIED), untied);
        assert_eq!(
            model.fetch(copy(BASE, PEEK_ROOM)).bytes(),
            peeked.bytes()[..PEEK_ROOM]
        );
        model.begin();
    }
}

#[test]
fn peeks_leave_the_heads_to_the_call() {
    let mut model = monitored();
    let calls = model.rig.heap_calls();
    for n in 1..100 {
        model.enter(Entry::Peek, copy(BASE - 100 * n, 50));
    }
    for n in 0..4 {
        model.fetch(copy(BASE + n * PAGE, HEAD_SIZE / 4));
    }
    assert_eq!(model.rig.heap_calls(), calls);
}

#[test]
fn the_room_can_be_given_back() {
    let mut rig = monitored().rig;
    rig.enter(Entry::Peek, copy(BASE, 8));
    rig.cache.hold_peek_room(false);
    assert_eq!((rig.ledger().live(), rig.summary().ranges), ([0; 3], 0));
    assert_eq!(rig.enter(Entry::Peek, copy(BASE, 8)).events, Events::UNTIED);
}
