// SPDX-License-Identifier: GPL-2.0

//! Pages of iterator data that are recorded by reference.

use crate::common::{copy, model::Model, request, rig::Entry, BASE, LIMITS, PAGE};
use safefetch::{Events, Kind, Limits, PAGE_SIZE};

fn pin(model: &mut Model, addr: u64) -> bool {
    let got = model.enter(
        Entry::Pinnable(PAGE_SIZE),
        request(Kind::Iter, addr, PAGE_SIZE),
    );
    got.events.any(Events::PINNED)
}

fn pinned() -> Model {
    let mut model = Model::new(LIMITS);
    assert!(pin(&mut model, BASE));
    model
}

#[test]
fn pins_only_a_whole_uncached_page_of_a_long_enough_segment() {
    let mut model = pinned();
    assert!(!pin(&mut model, BASE + PAGE - 1));
    assert!(!pin(&mut model, BASE - PAGE + 1));
    assert!(pin(&mut model, BASE - 2 * PAGE + 1));
    model
        .rig
        .user
        .holes
        .push(BASE + 5 * PAGE - 1..BASE + 5 * PAGE);
    assert!(!pin(&mut model, BASE + 4 * PAGE));
    assert!(!pin(&mut model, !(PAGE - 1)));
    model.audit();

    model.begin();
    assert!(pin(&mut model, !PAGE));

    model.release(Some(Limits {
        pin_min: PAGE_SIZE + 1,
        ..LIMITS
    }));
    assert!(!pin(&mut model, BASE));
}

#[test]
fn a_write_ends_only_the_pin_that_it_touches() {
    let mut model = pinned();
    assert!(pin(&mut model, BASE + PAGE));
    assert_eq!(model.write(BASE - 1, &[1]), Events::NONE);
    assert_eq!(model.write(BASE + PAGE - 1, &[1]), Events::PIN_ENDED);
    assert_eq!(model.rig.summary().pins, 1);
    assert_eq!(model.fetch(copy(BASE, 2 * PAGE_SIZE)).reads[0].0, BASE);
}

#[test]
fn control_data_outlives_a_write_to_its_page() {
    for kind in [Kind::Copy, Kind::Control, Kind::String, Kind::Zeros] {
        let mut model = pinned();
        let field = request(kind, BASE + 100, 8);
        let first = model.fetch(field).bytes();
        assert_eq!(model.write(BASE, &[1]), Events::WROTE);
        assert_eq!(model.fetch(field).bytes(), first);
    }
}

#[test]
fn control_data_that_cannot_be_copied_from_a_pin_is_never_read_again() {
    let mut model = pinned();
    model.rig.ledger().failure_rate = 100;
    let field = copy(BASE + 100, 8);
    assert!(model.fetch(field).events.any(Events::REFUSED_NOMEM));
    model.rig.ledger().failure_rate = 0;
    assert_eq!(model.write(BASE, &[1]), Events::PIN_ENDED);
    assert_eq!(model.fetch(field).done, 0);
}

#[test]
fn a_large_allocation_is_charged_whole_and_once() {
    let mut model = Model::new(Limits {
        budgets: [0, 0, 17 * PAGE_SIZE],
        ..LIMITS
    });
    model.rig.pages_per_backing = 8;
    let pins = (0..24).filter(|n| pin(&mut model, BASE + n * PAGE)).count();
    assert_eq!(pins, 16);
    assert!(model.seen.any(Events::STREAMED_BUDGET));
}
