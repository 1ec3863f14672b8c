// SPDX-License-Identifier: GPL-2.0

//! Random sequences of operations, with races, faults, intruders and failing allocations.

use super::{
    intruder::Intruder,
    machine::{machine, RAM},
    model::Model,
    page, request,
    rng::Rng,
    uaccess::{Request, Store, Via},
    word, BASE, KINDS, PAGE,
};
use safefetch::{Counter, Kind, Param, LIST_CAPACITY, MAX_BUFFER, PAGE_SIZE};
use std::collections::BTreeSet;

/// The shape of a workload.
#[derive(Clone, Copy)]
pub struct Workload {
    pub base: u64,
    pub span: usize,
    /// Upper bounds for the length of an access, of which each access picks one.
    pub lengths: &'static [usize],
    pub steps: usize,
    /// How many of those change the scope, on average.
    pub turns: usize,
    /// The percentage of fetches that offer a page to pin.
    pub pinnable: usize,
    /// Whether budgets are small and allocations fail.
    pub scarce: bool,
    /// Whether there is no other thread, and every write is announced.
    pub quiet: bool,
}

pub const SMALL: Workload = Workload {
    base: BASE - 300,
    span: 600,
    lengths: &[2, 9, 9, 40, 300],
    steps: 200,
    turns: 2,
    pinnable: 0,
    scarce: false,
    quiet: false,
};

pub const SCATTERED: Workload = Workload {
    span: 12_000,
    lengths: &[3, 3, 3, 9, 9, 60],
    steps: 1000,
    ..SMALL
};

pub const PAGES: Workload = Workload {
    span: 24 * PAGE_SIZE,
    lengths: &[9, 9, 300, 300, 3 * PAGE_SIZE],
    steps: 60,
    turns: 1,
    pinnable: 25,
    ..SMALL
};

/// Short scopes, for the sake of their phases.
pub const RESTLESS: Workload = Workload {
    span: 40,
    lengths: &[9, 9, 40, 2000],
    turns: 70,
    ..SMALL
};

impl Workload {
    /// Returns a new value for each parameter.
    fn params(&self, rng: &mut Rng) -> [(Param, usize); 20] {
        let mut budget = || match self.scarce {
            true => rng.pick(&[0, 3000, 10_000, 40_000, 1 << 20, 1 << 20]),
            false => 16 << 20,
        };
        let budgets = [budget(), budget(), budget()];
        let mut flag = |chance| usize::from(rng.percent(chance));
        let flags = [97, 10, 20, 90, 90, 15, 5, 5, 5, 20, 40].map(&mut flag);
        let sizes = [0, 24, 100, PAGE_SIZE, PAGE_SIZE, MAX_BUFFER, usize::MAX];
        [
            (Param::ControlBudget, budgets[0]),
            (Param::BulkBudget, budgets[1]),
            (Param::IterBudget, budgets[2]),
            (Param::Enabled, flags[0]),
            (Param::AnyExempt, flags[1]),
            (Param::Strict, flags[2]),
            (Param::Elide, flags[3]),
            (Param::Pin, flags[4]),
            (Param::Detect, flags[5]),
            (Param::Profile, flags[6]),
            (Param::Poison, flags[7]),
            (Param::AblateHeads, flags[8]),
            (Param::AblateRegions, flags[9]),
            (Param::Snapshot, flags[10]),
            (Param::SnapshotMin, rng.pick(&[1, 40, 2 * PAGE_SIZE])),
            (Param::CopyBudget, rng.pick(&[1 << 20, 0, 0, 20_000])),
            (
                Param::TreeThreshold,
                rng.pick(&[31, 0, 1, 4, LIST_CAPACITY, 999]),
            ),
            (Param::DataBuffer, rng.pick(&sizes)),
            (Param::MetaBuffer, rng.pick(&sizes)),
            (Param::PinMin, rng.pick(&[0, PAGE_SIZE, 2 * PAGE_SIZE])),
        ]
    }

    fn access(&self, rng: &mut Rng) -> (u64, usize) {
        let bound = rng.pick(self.lengths);
        let addr = self.base + rng.below(self.span) as u64;
        (addr, rng.below(bound + 1))
    }

    fn request(&self, rng: &mut Rng, kinds: &[Kind]) -> Request {
        let (addr, len) = self.access(rng);
        request(rng.pick(kinds), addr, len).tagged(rng.pick(&[1, 1, 1, 2, 0]))
    }

    /// Enters a call, past a supervisor and a tracer if there are any.
    fn enter(&self, rng: &mut Rng, model: &mut Model) {
        machine(|m| m.exempt = rng.percent(30));
        let kinds = &[Kind::Control, Kind::String];
        for _ in 0..rng.pick(&[0, 0, 0, 0, 1, 4]) {
            drop(model.approve(self.request(rng, kinds)));
        }
        if rng.percent(35) {
            model.enter_tracers();
            for _ in 0..rng.below(4) {
                model.peek(self.request(rng, kinds));
            }
            model.start();
        }
        if rng.percent(30) {
            for _ in 0..rng.below(4) {
                model.fetch(self.request(rng, &KINDS));
            }
            model.begin_items();
        }
    }

    /// Changes the scope, or what the next one will be like.
    fn turn(&self, rng: &mut Rng, model: &mut Model) {
        model.audit();
        match rng.below(10) {
            0 => {
                let segments: Vec<_> = (0..rng.below(12)).map(|_| self.access(rng)).collect();
                model.send(&segments, rng.pick(&[PAGE_SIZE, 100]));
            }
            1 => {
                let params = self.params(rng);
                let changed = &params[rng.below(params.len())..];
                machine(|m| changed.iter().for_each(|&(p, v)| m.params.set(p, v)));
            }
            2 if model.frames.len() < 3 => model.begin_request(),
            3 if model.frames.len() < 3 => model.suspend(),
            4 => model.next_item(),
            5 => model.begin_items(),
            _ if !model.frames.is_empty() => model.end(),
            _ => {
                if rng.percent(10) {
                    model.exit();
                } else if model.in_call {
                    model.close();
                }
                if rng.percent(85) {
                    model.open();
                    self.enter(rng, model);
                }
            }
        }
    }

    /// Decides what memory, and the rest of the machine, do during the next step.
    fn disturb(&self, rng: &mut Rng, model: &mut Model) {
        let (addr, len) = self.access(rng);
        if !self.quiet && rng.percent(3) {
            model.race(addr, len.min(!addr as usize));
        }
        machine(|m| {
            m.user.zeros = rng.pick(&[0, 2, 30, 254, 256]);
            m.user.holes.clear();
            m.pinned.clear();
            if rng.percent(30) {
                m.pinned.insert(addr / PAGE * PAGE);
            }
            if rng.percent(15) {
                let end = addr.saturating_add(self.span as u64 / 4);
                m.user.holes.push(addr..end);
            }
            m.intruder = rng.percent(self.turns.min(20)).then(|| Intruder {
                addr: addr.min(u64::MAX - 8),
                takes: rng.below(12)..12 + rng.below(12),
                chances: 0,
            });
        });
    }

    fn step(&self, rng: &mut Rng, model: &mut Model) {
        self.disturb(rng, model);
        let any = self.request(rng, &KINDS);
        let idle = !model.is_open() && rng.percent(30);
        if idle || rng.below(self.steps) < self.turns {
            self.turn(rng, model);
        } else if rng.percent(self.pinnable) {
            let addr = rng.pick(&[any.addr, any.addr / PAGE * PAGE]);
            let via = Via::Pinnable(rng.pick(&[PAGE_SIZE, 4 * PAGE_SIZE]));
            model.fetch(page(addr).via(via).tagged(any.tag));
        } else if rng.percent(20) {
            let stores = [Store::Word, Store::Copy, Store::Reported, Store::Unseen];
            let store = rng.pick(&stores[..if self.quiet { 2 } else { 4 }]);
            let len = match store {
                Store::Word => rng.pick(&[1, 2, 4, 8]),
                _ => any.len,
            };
            let mask = rng.pick(&[0xff, 0xff, 1, 0]);
            let bytes: Vec<u8> = (0..len).map(|_| rng.next() as u8 & mask).collect();
            model.store(store, any.addr, &bytes);
        } else if rng.percent(10) {
            let via = rng.pick(&[Via::Plain, Via::Plain, Via::Tracer]);
            model.peek(self.request(rng, &[Kind::Control, Kind::String]).via(via));
        } else if rng.percent(2) {
            self.arrays(rng, model);
        } else if rng.percent(5) {
            model.probe(any);
        } else {
            model.fetch(match rng.below(24) {
                0..=3 => word(any.addr, rng.pick(&[1, 2, 4, 8])).tagged(any.tag),
                4 | 5 => any.via(Via::Once),
                6 => any.via(Via::Fresh),
                7 => (self.request(rng, &[Kind::Iter])).via(Via::Segment(self.span / 4)),
                _ => any,
            });
        }
    }

    /// Fetches from a few arrays by turns, each upwards or downwards.
    fn arrays(&self, rng: &mut Rng, model: &mut Model) {
        let mut array = || (self.access(rng).0, rng.pick(&[4, 8, -8, -4, 12, -24]));
        let arrays = [array(), array(), array()];
        let arrays = &arrays[rng.below(3)..];
        for n in 0..rng.below(20) as i64 {
            for &(start, stride) in arrays {
                let addr = start.saturating_add_signed(n * stride);
                model.fetch(request(Kind::Copy, addr, stride.unsigned_abs() as usize));
            }
        }
    }

    /// Checks one sequence against the model, and returns the counters that it brought about.
    pub fn play(&self, rng: &mut Rng) -> BTreeSet<Counter> {
        let mut model = Model::quiet(&self.params(rng));
        machine(|m| {
            m.user.racing = !self.quiet && rng.percent(60);
            m.pages_per_backing = rng.pick(&[1, 8]);
            if self.scarce {
                m.ledger.rng = Rng::new(rng.next());
                m.ledger.failure_rate = rng.pick(&[0, 3, 3, 30, 100]);
                m.others.total = rng.pick(&[0, 0, RAM]);
                m.others.spare = rng.pick(&[usize::MAX, usize::MAX, 0]);
                m.others.user = rng.pick(&[0, m.others.total]);
            }
        });
        self.enter(rng, &mut model);
        for _ in 0..self.steps {
            if rng.is_spent() {
                break;
            }
            self.step(rng, &mut model);
        }
        model.audit();
        while !model.frames.is_empty() {
            model.end();
        }
        model.exit();
        model.seen
    }
}
