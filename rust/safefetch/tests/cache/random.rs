// SPDX-License-Identifier: GPL-2.0

//! Seeded workloads against the model.

use crate::common::{
    rng::{for_seeds, Rng},
    workload::{Workload, PAGES, RESTLESS, SCATTERED, SMALL},
    PAGE,
};
use safefetch::{
    Counter::{self, *},
    PAGE_SIZE,
};
use std::collections::BTreeSet;

impl Workload {
    /// Runs the workload, and checks that it was rich enough to bring about each of `counters`.
    fn run(&self, seeds: u64, counters: &[Counter]) {
        let mut seen = BTreeSet::new();
        for_seeds(seeds, |rng| seen.extend(self.play(rng)));
        for counter in counters {
            assert!(seen.contains(counter), "{counter:?} never happened");
        }
    }

    fn scarce(mut self) -> Self {
        self.scarce = true;
        self
    }

    fn quiet(mut self) -> Self {
        self.quiet = true;
        self
    }

    fn at(mut self, base: u64, span: usize) -> Self {
        (self.base, self.span) = (base, span);
        self
    }
}

const ORDINARY: &[Counter] = &[Hit, PartialHit, Converted, Copied, Wrote, SkippedOnce, Tied];

const SHORTAGES: &[Counter] = &[
    StreamedBudget,
    StreamedNomem,
    RefusedControl,
    RefusedIter,
    RefusedNomem,
    RefusedAgain,
];

#[test]
fn small_overlapping_accesses() {
    SMALL.run(400, ORDINARY);
    SMALL.quiet().run(200, ORDINARY);
}

#[test]
fn small_accesses_short_of_memory() {
    SMALL.scarce().run(800, SHORTAGES);
}

#[test]
fn scattered_accesses() {
    SCATTERED.run(30, ORDINARY);
    SCATTERED.quiet().run(30, &[StreamedBudget]);
}

#[test]
fn scattered_accesses_short_of_memory() {
    SCATTERED.scarce().run(80, SHORTAGES);
}

#[test]
fn pages_pins_and_snapshots() {
    let frozen = [Snapshot, DeclinedPinned, DeclinedChanged];
    PAGES.run(
        100,
        &[&[Pinned, PinEnded, RefusedChanged], &frozen[..]].concat(),
    );
    PAGES.quiet().run(100, &[Pinned, PinEnded, StreamedBudget]);
}

#[test]
fn pages_and_pins_short_of_memory() {
    let counters = [
        SHORTAGES,
        &[RefusedBulk, PinEnded, UserCapped, TotalCapped, CgroupCapped],
    ]
    .concat();
    PAGES.scarce().run(400, &counters);
}

#[test]
fn short_scopes() {
    let counters = [
        Elided,
        SkippedExempt,
        SkippedFresh,
        SkippedSuspended,
        UntiedChanged,
        UntiedFault,
        UntiedNoScope,
        UntiedUnrecorded,
    ];
    RESTLESS.run(150, &counters);
    RESTLESS
        .scarce()
        .run(150, &[RefusedNomem, RefusedAgain, UntiedNoRoom]);
}

#[test]
fn bottom_of_the_address_space() {
    SMALL.at(0, 200).run(80, ORDINARY);
    PAGES.at(0, 3 * PAGE_SIZE).run(20, &[Pinned]);
}

#[test]
fn top_of_the_address_space() {
    SMALL.at(u64::MAX - 199, 200).run(80, ORDINARY);
    PAGES.at(!(3 * PAGE - 1), 3 * PAGE_SIZE).run(20, &[Pinned]);
}

#[test]
fn a_script_makes_the_choices_and_ends_the_run() {
    let mut rng = Rng::scripted(&[7, 1, 2]);
    assert_eq!((rng.below(5), rng.below(1000)), (2, 258));
    assert!(rng.is_spent());
    assert!(!SMALL.play(&mut rng).contains(&Hit));
}
