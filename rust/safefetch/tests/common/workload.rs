// SPDX-License-Identifier: GPL-2.0

//! Random sequences of operations, with races, faults and failing allocations.

use super::{model::Model, request, rig::Entry, rng::Rng, BASE, KINDS, LIMITS, PAGE};
use safefetch::{Events, Kind, Limits, Request, LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE};

/// The shape of a workload.
#[derive(Clone, Copy)]
pub struct Workload {
    pub base: u64,
    pub span: usize,
    /// Upper bounds for the length of an access, of which each access picks one.
    pub lengths: &'static [usize],
    pub steps: usize,
    /// The percentage of fetches that offer a page to pin.
    pub pinnable: usize,
    /// Whether budgets are small and allocations fail.
    pub scarce: bool,
}

pub const SMALL: Workload = Workload {
    base: BASE - 300,
    span: 600,
    lengths: &[2, 9, 9, 40, 300],
    steps: 200,
    pinnable: 0,
    scarce: false,
};

pub const SCATTERED: Workload = Workload {
    span: 12_000,
    lengths: &[3, 3, 3, 9, 9, 60],
    steps: 1500,
    ..SMALL
};

pub const PAGES: Workload = Workload {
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

    /// Checks one sequence against the model, and returns the events that it brought about.
    pub fn play(&self, rng: &mut Rng) -> Events {
        let mut model = Model::new(self.limits(rng));
        if rng.percent(50) {
            model.hold_peek_room();
        }
        model.rig.pages_per_backing = rng.pick(&[1, 8]);
        if self.scarce {
            let mut ledger = model.rig.ledger();
            ledger.rng = Rng::new(rng.next());
            ledger.failure_rate = rng.pick(&[0, 3, 30, 100]);
        }
        for _ in 0..self.steps {
            if rng.is_spent() {
                break;
            }
            self.step(rng, &mut model);
        }
        model.audit();
        let (seen, platform) = (model.seen, model.rig.platform.clone());
        drop(model);
        assert_eq!(platform.0.borrow().live(), [0; 3], "leak");
        seen
    }
}
