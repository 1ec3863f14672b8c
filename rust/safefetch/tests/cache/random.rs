// SPDX-License-Identifier: GPL-2.0

//! Seeded workloads against the model.

use crate::common::{
    rng::{for_seeds, Rng},
    workload::{Workload, PAGES, SCATTERED, SMALL},
    PAGE,
};
use safefetch::{Events, PAGE_SIZE};

impl Workload {
    /// Runs the workload, and checks that it was rich enough to bring about each of `events`.
    fn run(&self, seeds: u64, events: &[Events]) {
        let mut seen = Events::NONE;
        for_seeds(seeds, |rng| seen |= self.play(rng));
        for event in events {
            assert!(seen.any(*event), "{event:x?} never happened");
        }
    }
}

const ORDINARY: &[Events] = &[
    Events::HIT,
    Events::PARTIAL_HIT,
    Events::CONVERTED,
    Events::COPIED,
    Events::WROTE,
    Events::ONCE,
    Events::FOUND,
    Events::UNTIED,
];

const SHORTAGES: &[Events] = &[
    Events::STREAMED_BUDGET,
    Events::STREAMED_NOMEM,
    Events::REFUSED_CONTROL,
    Events::REFUSED_ITER,
    Events::REFUSED_NOMEM,
    Events::REFUSED_AGAIN,
];

#[test]
fn small_overlapping_accesses() {
    SMALL.run(500, ORDINARY);
}

#[test]
fn small_accesses_short_of_memory() {
    Workload {
        scarce: true,
        ..SMALL
    }
    .run(500, SHORTAGES);
}

#[test]
fn scattered_accesses() {
    SCATTERED.run(40, ORDINARY);
}

#[test]
fn scattered_accesses_short_of_memory() {
    Workload {
        scarce: true,
        ..SCATTERED
    }
    .run(100, SHORTAGES);
}

#[test]
fn pages_and_pins() {
    PAGES.run(60, &[Events::PINNED, Events::PIN_ENDED]);
}

#[test]
fn pages_and_pins_short_of_memory() {
    let events = [SHORTAGES, &[Events::REFUSED_BULK, Events::PIN_ENDED]].concat();
    Workload {
        scarce: true,
        ..PAGES
    }
    .run(250, &events);
}

#[test]
fn bottom_of_the_address_space() {
    Workload {
        base: 0,
        span: 200,
        ..SMALL
    }
    .run(100, ORDINARY);
    Workload {
        base: 0,
        span: 3 * PAGE_SIZE,
        ..PAGES
    }
    .run(20, &[Events::PINNED]);
}

#[test]
fn top_of_the_address_space() {
    Workload {
        base: u64::MAX - 199,
        span: 200,
        ..SMALL
    }
    .run(100, ORDINARY);
    Workload {
        base: !(3 * PAGE - 1),
        span: 3 * PAGE_SIZE,
        ..PAGES
    }
    .run(20, &[Events::PINNED]);
}

#[test]
fn a_script_makes_the_choices_and_ends_the_run() {
    let mut rng = Rng::scripted(&[7, 1, 2]);
    assert_eq!((rng.below(5), rng.below(1000)), (2, 258));
    assert!(rng.is_spent());
    assert_eq!(SMALL.play(&mut rng).bits(), Events::NONE.bits());
}
