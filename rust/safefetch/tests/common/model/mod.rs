// SPDX-License-Identifier: GPL-2.0

//! The specification: a few flags and maps from address to byte, against which each step is checked.
//!
//! This file has the scope's phases and what holds between steps, `access.rs` the call's own
//! accesses, and `monitor.rs` those of supervisors and tracers.

mod access;
mod bytes;
mod monitor;

use super::{
    machine::{boot, machine, observe, Log, Params},
    task::{self, gates, scope},
    uaccess,
};
use bytes::ByteMap;
use safefetch::{Counter, Outer, Param, Phase, Summary, ALLOWANCE};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    mem::take,
    os::unix::fs::FileExt,
    sync::{atomic::Ordering::Relaxed, OnceLock},
};

const POISON: u8 = 0x6b;

/// Something that has begun inside a call, or outside any, and has yet to end.
#[derive(Clone, Copy, Debug)]
pub enum Frame {
    Request { outer: Outer, detached: bool },
    Suspension { paused: bool },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Stage {
    #[default]
    Empty,
    Exempt,
    Active,
    Refused,
}

/// What is forgotten when a scope starts afresh, and in part when an item ends.
#[derive(Default)]
struct Scope {
    stage: Stage,
    /// Each byte that has been fetched, and the tag of its first fetch.
    fetched: ByteMap<(u8, u32)>,
    /// Bytes that a tracer has been told are tied to the call.
    tied: BTreeMap<u64, u8>,
    /// Other bytes that a tracer has seen, which the call may get.
    glimpsed: BTreeSet<(u64, u8)>,
    /// The addresses that outlast an item.
    kept: Option<BTreeSet<u64>>,
    /// Whether bytes have gone unrecorded, or have been forgotten.
    passed: bool,
    /// Whether there may be a fingerprint.
    hashing: bool,
    /// Whether something other than a race may have cost a fingerprint its bytes.
    fragile: bool,
    starved: bool,
    /// Whether a write has cost a snapshot a page.
    lost: bool,
}

/// What holds until the call ends.
#[derive(Default)]
struct Call {
    approved: BTreeMap<u64, u8>,
    supervised: bool,
    /// Whether memory may have changed behind the back of the call.
    raced: bool,
    /// Whether it has written bytes that the cache goes on holding, and that onlookers read live.
    overwrote: bool,
}

/// The mock machine's task, and what it should hold.
#[derive(Default)]
pub struct Model {
    /// Every counter so far.
    pub seen: BTreeSet<Counter>,
    pub in_call: bool,
    pub frames: Vec<Frame>,
    call: Call,
    scope: Scope,
    /// The parameters as they stood at the scope's first fetch.
    limits: Params,
    /// The bytes that an intruder saw, each with what was fixed there before, or itself if not tied.
    sightings: Vec<(u64, u8, Option<u8>)>,
}

/// Returns what the cache holds, without giving an intruder a chance.
pub fn summary() -> Summary {
    unnoticed(|| scope().check(None)).expect("an invariant is broken")
}

pub fn unnoticed<R>(work: impl FnOnce() -> R) -> R {
    let intruder = machine(|m| m.intruder.take());
    let result = work();
    machine(|m| m.intruder = intruder);
    result
}

/// Returns all that the scope has allocated and pinned.
pub fn held() -> usize {
    let spent = summary().spent;
    spent.0[0] + spent.0[1] + spent.0[2]
}

/// Returns bytes of this process, to which no operation of the core would give access.
pub fn own_memory(addr: usize, len: usize) -> Vec<u8> {
    static MEMORY: OnceLock<File> = OnceLock::new();
    let memory = MEMORY.get_or_init(|| File::open("/proc/self/mem").unwrap());
    let mut bytes = vec![0; len];
    memory.read_exact_at(&mut bytes, addr as u64).unwrap();
    bytes
}

impl Model {
    /// Boots the machine, and opens the first call of its task.
    pub fn new(params: &[(Param, usize)]) -> Self {
        boot(params);
        let mut model = Self::default();
        model.open();
        model
    }

    /// Like [`new`](Self::new), with no other thread.
    pub fn quiet(params: &[(Param, usize)]) -> Self {
        let mut model = Self::new(params);
        machine(|m| m.user.racing = false);
        model.call.raced = false;
        model
    }

    pub fn open(&mut self) {
        self.in_call = true;
        self.run(uaccess::open);
        self.check();
    }

    pub fn close(&mut self) {
        let held = held();
        let ((), log) = self.run(uaccess::close);
        assert!(self.scope.kept.is_some() || log.scopes == [held][..(held != 0).into()]);
        (self.in_call, self.call) = (false, Call::default());
        self.forget();
    }

    pub fn reopen(&mut self) {
        self.close();
        self.open();
    }

    /// Ends the task, and goes on as a new one.
    pub fn exit(&mut self) {
        self.close();
        self.run(|| scope().exit());
        self.check();
        assert!(machine(|m| m.ledger.values.is_empty()), "leak");
    }

    pub fn begin_request(&mut self) {
        let detached = !self.is_open();
        let (outer, _) = self.run(uaccess::begin_request);
        self.frames.push(Frame::Request { outer, detached });
        self.end_item(detached);
    }

    /// Keeps what has been fetched through the items to come, if the core will keep just that.
    pub fn begin_items(&mut self) {
        let fetched = &self.scope.fetched;
        let runs = fetched
            .addresses()
            .filter(|addr| !fetched.has(addr.wrapping_sub(1)));
        if runs.count() > 4 {
            return;
        }
        let ((), log) = self.run(uaccess::begin_items);
        let scope = &mut self.scope;
        if log.has(Counter::RefusedNomem) {
            assert!(log.starved());
            scope.stage = Stage::Refused;
        } else if !log.allocations.is_empty() {
            scope.kept = Some(scope.fetched.addresses().collect());
        }
        let able = self.is_open() && self.scope.stage == Stage::Active;
        assert!(self.scope.kept.is_some() || self.scope.fetched.is_empty() || !able);
        self.check();
    }

    pub fn next_item(&mut self) {
        self.run(uaccess::next_item);
        if self.is_open() && self.scope.stage != Stage::Refused {
            self.end_item(false);
        }
    }

    fn end_item(&mut self, detached: bool) {
        if detached {
            return self.forget();
        }
        let scope = &mut self.scope;
        scope.passed |= !scope.fetched.is_empty();
        let kept = scope.kept.as_ref();
        let before = take(&mut scope.fetched);
        for &addr in kept.into_iter().flatten() {
            scope.fetched.insert(addr, before.get(addr).unwrap());
        }
        let traced = machine(|m| m.ledger.values.len()) > 1;
        assert!(traced || scope.tied.is_empty());
        scope.stage = match kept.is_some() || self.call.supervised || traced {
            true => Stage::Active,
            false => Stage::Empty,
        };
        assert_eq!(held(), 0, "an item has left memory behind");
        self.check();
    }

    pub fn suspend(&mut self) {
        let (paused, log) = self.run(|| uaccess::pause(Counter::SkippedSuspended));
        assert_eq!(paused, self.is_open());
        assert_eq!(paused, log.has(Counter::SkippedSuspended));
        self.frames.push(Frame::Suspension { paused });
        self.check();
    }

    /// Ends the innermost request or suspension.
    pub fn end(&mut self) {
        match self.frames.pop().expect("nothing has begun") {
            Frame::Request { outer, detached } => {
                self.run(|| uaccess::end_request(outer));
                self.end_item(detached);
            }
            Frame::Suspension { paused } => {
                self.run(|| uaccess::resume(paused));
                self.check();
            }
        }
    }

    /// Begins a new scope in the same call.
    pub fn restart(&mut self) {
        self.run(uaccess::restart);
        if self.is_open() {
            self.forget();
        }
    }

    /// Changes the `len` bytes at `addr`, as another thread would.
    pub fn race(&mut self, addr: u64, len: usize) {
        let old = machine(|m| m.user.get(addr, len));
        let new: Vec<u8> = old.iter().map(|byte| byte.wrapping_add(1)).collect();
        machine(|m| m.user.set(addr, &new));
        self.call.raced = true;
    }

    pub fn is_open(&self) -> bool {
        match self.frames.last() {
            Some(frame) => matches!(frame, Frame::Request { .. }),
            None => self.in_call,
        }
    }

    fn is_detached(&self) -> bool {
        let detached = |frame: &Frame| matches!(frame, Frame::Request { detached: true, .. });
        self.frames.iter().any(detached)
    }

    /// Leaves the empty stage, as the first use of an open scope does if there is memory.
    fn take(&mut self, log: &Log) {
        if self.scope.stage != Stage::Empty {
            return;
        }
        let (params, listed) = machine(|m| (m.params, m.exempt));
        let exempt = params.is_set(Param::AnyExempt) && listed && !self.is_detached();
        if exempt || !params.is_set(Param::Enabled) {
            self.scope.stage = Stage::Exempt;
        } else if task::has_workspace() {
            (self.scope.stage, self.limits) = (Stage::Active, params);
        } else {
            assert!(log.starved(), "no workspace");
        }
    }

    /// Ends a scope, and checks that it has left nothing behind.
    fn forget(&mut self) {
        self.scope = Scope::default();
        self.call.raced &= self.call.supervised;
        if self.call.supervised {
            self.scope.stage = Stage::Active;
        }
        self.check();
        if self.call.supervised {
            return;
        }
        machine(|m| {
            assert_eq!((m.ledger.live(), m.ledger.charged), (0, 0), "leak");
            assert!(m.ledger.values.len() <= 1 && m.ledger.rooms == 0, "leak");
            for soiled in m.ledger.values.values_mut().flat_map(|v| v.soiled.take()) {
                let left = own_memory(soiled.start, soiled.len());
                let wiped = left.iter().all(|&byte| byte == 0 || byte == POISON);
                assert!(wiped, "user bytes outlive their scope: {left:x?}");
            }
        });
    }

    /// Returns the byte that the call must get at `addr`, if it gets any.
    fn fixed(&self, addr: u64) -> Option<u8> {
        let fetched = || self.scope.fetched.get(addr).map(|(byte, _)| byte);
        let tied = || self.scope.tied.get(&addr).copied();
        let approved = self.call.approved.get(&addr).copied();
        approved.or_else(fetched).or_else(tied)
    }

    fn run<R>(&mut self, work: impl FnOnce() -> R) -> (R, Log) {
        let (result, log) = observe(work);
        self.note(&log);
        (result, log)
    }

    /// Takes in what any operation can bring about.
    fn note(&mut self, log: &Log) {
        assert!(!log.has(Counter::Broken), "the core found itself broken");
        self.seen.extend(&log.counters);
        self.call.raced |= machine(|m| m.user.racing);
        self.scope.starved |= log.starved();
        self.scope.lost |= log.lost;
        for &(addr, byte, tied) in &log.sightings {
            self.scope.glimpsed.insert((addr, byte));
            let before = if tied { self.fixed(addr) } else { Some(byte) };
            self.sightings.push((addr, byte, before));
        }
    }

    /// Checks what holds between any two steps.
    fn check(&mut self) {
        // An intruder may have come before the step took effect, or after.
        for (addr, byte, before) in take(&mut self.sightings) {
            let right = before == Some(byte) || self.fixed(addr).unwrap_or(byte) == byte;
            assert!(right, "an intruding tracer was misled about {addr:#x}");
            self.scope.glimpsed.insert((addr, byte));
        }
        machine(|m| m.intruder.iter_mut().for_each(|it| it.chances = 0));

        let (gates, open) = unnoticed(|| (gates(), uaccess::is_open()));
        let stage = match gates.phase() {
            Phase::Empty => Stage::Empty,
            Phase::Exempt => Stage::Exempt,
            Phase::Head | Phase::Spilled | Phase::General => Stage::Active,
            Phase::Refused | Phase::Overlooked => Stage::Refused,
        };
        assert_eq!((stage, open), (self.scope.stage, self.is_open()));
        assert_eq!(task::is_detached(), self.is_detached());
        if matches!(stage, Stage::Empty | Stage::Exempt) {
            assert_eq!(gates.watch_len.load(Relaxed), 0, "an idle gate is open");
        }
        if stage == Stage::Empty {
            assert_eq!(gates.state.load(Relaxed), open.into());
        }
        self.check_memory();
    }

    fn check_memory(&self) {
        let Summary { bytes, spent, .. } = summary();
        let fetched = self.scope.fetched.len();
        assert_eq!(bytes, fetched, "cached bytes");
        let strict = self.limits.is_set(Param::Strict);
        for (spent, budget, binding) in [
            (spent.0[0], Param::ControlBudget, true),
            (spent.0[1], Param::BulkBudget, strict),
            (spent.0[2], Param::IterBudget, strict),
        ] {
            assert!(!binding || spent <= self.limits.get(budget), "{budget:?}");
        }
        if !self.call.supervised && self.scope.kept.is_none() {
            let held = spent.0[0] + spent.0[1] + spent.0[2];
            let (live, charged) = machine(|m| (m.ledger.live(), m.ledger.charged));
            assert!(live <= held, "{live} bytes are live, and {held} counted");
            assert_eq!(charged, held.saturating_sub(ALLOWANCE), "charge");
        }
    }
}
