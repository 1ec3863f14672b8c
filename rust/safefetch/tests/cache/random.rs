// SPDX-License-Identifier: GPL-2.0

//! Seeded sequences of operations against the model, with races, faults and failing allocations.

use crate::common::{
    model::Model,
    request,
    rig::Entry,
    rng::{for_seeds, Rng},
    BASE, KINDS, LIMITS, PAGE,
};
use safefetch::{Events, Kind, Limits, Request, LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE};

/// The shape of a workload.
#[derive(Clone, Copy)]
struct Workload {
    base: u64,
    span: usize,
    /// Upper bounds for the length of an access, of which each access picks one.
    lengths: &'static [usize],
    steps: usize,
    /// The percentage of fetches that offer a page to pin.
    pinnable: usize,
    /// Whether budgets are small and allocations fail.
    scarce: bool,
}

const SMALL: Workload = Workload {
    base: BASE - 300,
    span: 600,
    lengths: &[2, 9, 9, 40, 300],
    steps: 200,
    pinnable: 0,
    scarce: false,
};

const SCATTERED: Workload = Workload {
    span: 12_000,
    lengths: &[3, 3, 3, 9, 9, 60],
    steps: 1500,
    ..SMALL
};

const PAGES: Workload = Workload {
    span: 24 * PAGE_SIZE,
    lengths: &[9, 9, 300, 300, 3 * PAGE_SIZE],
    steps: 60,
    pinnable: 35,
    ..SMALL
};

impl Workload {
    fn limits(&self, rng: &mut Rng) -> Limits {
        let budgets = [0, 3000, 10_000, 40_000, 1 << 20, 1 << 20];
        Limits {
            threshold: rng.pick(&[0, 1, 4, 16, LIST_CAPACITY, usize::MAX]),
            data_buffer: rng.pick(&[0, 24, 100, PAGE_SIZE, PAGE_SIZE, MAX_BUFFER, usize::MAX]),
            meta_buffer: rng.pick(&[0, 1000, PAGE_SIZE, usize::MAX]),
            budgets: LIMITS.budgets.map(|ample| {
                if self.scarce {
                    rng.pick(&budgets)
                } else {
                    ample
                }
            }),
            pin_min: rng.pick(&[0, PAGE_SIZE, PAGE_SIZE, 2 * PAGE_SIZE, usize::MAX]),
            elide: rng.percent(90),
            strict: rng.percent(30),
            wipe: rng.percent(30).then_some(0x6b),
            ..LIMITS
        }
    }

    fn access(&self, rng: &mut Rng) -> (u64, usize) {
        let bound = rng.pick(self.lengths);
        (
            self.base + rng.below(self.span) as u64,
            rng.below(bound + 1),
        )
    }

    fn request(&self, rng: &mut Rng) -> Request<u8> {
        let (addr, len) = self.access(rng);
        Request {
            addr,
            len,
            kind: rng.pick(&KINDS),
            once: rng.percent(8),
            tag: rng.percent(15).into(),
        }
    }

    fn step(&self, rng: &mut Rng, model: &mut Model) {
        let user = &mut model.rig.user;
        user.zeros = rng.pick(&[0, 2, 30, 254, 256]);
        user.holes.clear();
        if rng.percent(25) {
            let start = self.access(rng).0;
            user.holes
                .push(start..start.saturating_add(self.span as u64 / 4));
        }

        let any = self.request(rng);
        if rng.below(self.steps) == 0 {
            model.audit();
            match rng.below(4) {
                0 => model.begin(),
                1 => model.release(None),
                2 => model.release(Some(self.limits(rng))),
                _ => drop(model.enter(Entry::First, any)),
            }
        } else if rng.percent(self.pinnable) {
            let addr = rng.pick(&[any.addr, any.addr / PAGE * PAGE]);
            let page = Request {
                once: any.once,
                tag: any.tag,
                ..request(Kind::Iter, addr, PAGE_SIZE)
            };
            let entry = Entry::Pinnable(rng.pick(&[PAGE_SIZE, 4 * PAGE_SIZE]));
            model.enter(
                entry,
                rng.pick(&[
                    page,
                    page,
                    page,
                    page,
                    any,
                    Request {
                        len: PAGE_SIZE,
                        ..any
                    },
                ]),
            );
        } else if rng.percent(20) {
            let bytes: Vec<u8> = (0..any.len).map(|_| rng.next() as u8).collect();
            model.write(any.addr, &bytes);
        } else if rng.percent(5) {
            let segments: Vec<_> = (0..rng.below(12)).map(|_| self.access(rng)).collect();
            model.can_elide(&segments);
        } else if rng.percent(8) {
            let kind = rng.pick(&[Kind::Copy, Kind::String]);
            model.enter(Entry::Peek, Request { kind, ..any });
        } else {
            model.fetch(any);
        }
    }

    /// Runs the workload, and checks that it was rich enough to bring about each of `events`.
    fn run(&self, seeds: u64, events: &[Events]) {
        let mut seen = Events::NONE;
        for_seeds(seeds, |rng| {
            let mut model = Model::new(self.limits(rng));
            if rng.percent(50) {
                model.hold_peek_room();
            }
            model.rig.pages_per_backing = rng.pick(&[1, 8]);
            if self.scarce {
                let mut ledger = model.rig.ledger();
                ledger.rng = Rng(rng.next());
                ledger.failure_rate = rng.pick(&[0, 3, 30, 100]);
            }
            for _ in 0..self.steps {
                self.step(rng, &mut model);
            }
            model.audit();
            seen |= model.seen;
            let platform = model.rig.platform.clone();
            drop(model);
            assert_eq!(platform.0.borrow().live(), [0; 3], "leak");
        });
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
