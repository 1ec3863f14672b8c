// SPDX-License-Identifier: GPL-2.0

//! What the call's own fetches, writes and elisions must do.

use super::{
    super::{
        iter,
        machine::{machine, Log},
        request,
        rng::OnFailure,
        uaccess::{self, Elision, Got, Request, Store, Via},
        PAGE,
    },
    held, summary, Model, Stage,
};
use safefetch::{Class, Counter, Kind, Marks, Need, Param, Summary, MAX_BUFFER, PAGE_SIZE};
use std::ops::Range;

const REFUSALS: [Counter; 6] = [
    Counter::RefusedControl,
    Counter::RefusedBulk,
    Counter::RefusedIter,
    Counter::RefusedNomem,
    Counter::RefusedChanged,
    Counter::RefusedAgain,
];

pub(super) fn is_refusal(log: &Log) -> bool {
    REFUSALS.iter().any(|&refusal| log.has(refusal))
}

pub(super) fn addresses(addr: u64, len: usize) -> Range<u64> {
    addr..addr.saturating_add(len as u64)
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// Checks that a fault ends the reading, and that no byte is read twice.
pub(super) fn check_reads(log: &Log) {
    let mut reads = log.reads.iter().rev().skip(1);
    assert!(
        reads.all(|r| r.bytes.len() == r.len),
        "read on after a fault"
    );
    let mut accesses = log.accesses();
    accesses.sort();
    let apart = |pair: &[(u64, usize)]| addresses(pair[0].0, pair[0].1).end <= pair[1].0;
    assert!(accesses.windows(2).all(apart), "read twice: {accesses:x?}");
}

/// Checks that a fetch ends where its kind says, and returns the address at which it fell short.
pub(super) fn check_end(request: Request, got: &Got) -> Option<u64> {
    let ending = got.bytes.iter().position(|&byte| request.ends_at(byte));
    assert_eq!(ending.map(|last| last + 1), got.found.then(|| got.done()));
    (!got.found && got.done() < request.len).then(|| request.addr + got.done() as u64)
}

pub(super) fn faults(addr: u64, len: usize) -> bool {
    machine(|m| m.user.reach(addr, len)) < len
}

/// Checks a fetch that has no use of the cache.
fn check_live(request: Request, got: &Got) {
    for (addr, &byte) in (request.addr..u64::MAX).zip(&got.bytes) {
        assert_eq!(Some(byte), got.log.read_at(addr), "{addr:#x} is not live");
    }
    let short = check_end(request, got).is_some();
    assert!(!short || faults(request.addr, request.len), "short");
}

impl Model {
    pub fn fetch(&mut self, request: Request) -> Got {
        let _note = OnFailure(|| format!("In {request:x?}"));
        let got = uaccess::fetch(request);
        let log = &got.log;
        self.note(log);
        check_reads(log);

        let open = self.is_open() && request.via != Via::Fresh;
        if open {
            self.take(log);
        }
        let exempt = open && self.scope.stage == Stage::Exempt;
        assert_eq!(log.has(Counter::SkippedExempt), exempt);
        if !open || exempt {
            check_live(request, &got);
            assert_eq!(log.fetches, []);
        } else if got.done() < request.len && request.via == Via::Word {
            self.take_refusal(request, log);
            assert!(is_refusal(log) || faults(request.addr, request.len) || log.faulted());
            // Only the cache knows what it has recorded of bytes that the caller has not seen.
            if summary().bytes != self.scope.fetched.len() || log.has(Counter::SkippedOnce) {
                self.sightings.clear();
                self.restart();
            }
        } else {
            self.check_shortfall(request, &got);
            self.take_bytes(request, &got);
            self.take_refusal(request, log);
        }
        self.check();
        got
    }

    /// Fetches for a probe, which gets cached bytes or live ones, and changes nothing.
    pub fn probe(&mut self, request: Request) -> Got {
        let _note = OnFailure(|| format!("In a probe of {request:x?}"));
        let shape = |all: Summary| (all.spent, all.ranges, all.hashed);
        let before = shape(summary());
        let hashed = self.scope.hashing || self.scope.lost;
        let got = uaccess::fetch(request.via(Via::Probe));
        let log = &got.log;
        self.note(log);
        check_reads(log);
        assert!(!log.used_allocator() && log.freezes.is_empty() && !is_refusal(log));
        assert_eq!(shape(summary()), before);
        assert_eq!(log.has(Counter::SkippedProbe), self.is_open());
        // It may run under the scheduler's locks, where a report would deadlock.
        assert!(log.prevented.is_empty() && log.again.is_empty());
        for (addr, &byte) in (request.addr..u64::MAX).zip(&got.bytes) {
            match self.fixed(addr) {
                _ if !self.is_open() => assert!(log.saw(addr, byte), "{addr:#x} is not live"),
                Some(_) if (hashed || self.call.overwrote) && log.saw(addr, byte) => {}
                Some(fixed) => assert_eq!(byte, fixed, "{addr:#x} changed"),
                None => self.check_new(addr, byte, log),
            }
        }
        let live = machine(|m| m.user.get(request.addr, got.done()));
        assert!(self.call.raced || got.bytes == live, "stale");
        let excuse = faults(request.addr, request.len);
        assert!(check_end(request, &got).is_none() || excuse, "short");
        self.check();
        got
    }

    /// Checks that the fetch stopped where it had to, and read only what it had to.
    fn check_shortfall(&mut self, request: Request, got: &Got) {
        let (log, scope) = (&got.log, &mut self.scope);
        scope.hashing |= log.has(Counter::StreamedBudget) || log.has(Counter::StreamedNomem);
        if let Some(next) = check_end(request, got) {
            if log.touches.contains(&(next, false)) {
                assert_eq!(log.touches.last(), Some(&(next, false)), "touched again");
            } else if scope.stage == Stage::Refused {
                assert!(log.has(Counter::RefusedAgain));
            } else if scope.fetched.has(next) || self.call.approved.contains_key(&next) {
                let cause = is_refusal(log) || log.faulted();
                let excuse = scope.hashing || scope.lost;
                assert!(excuse && cause, "a cached byte was withheld");
            } else {
                assert!(is_refusal(log) || faults(next, 1), "short for no reason");
            }
        }
        if scope.stage == Stage::Refused {
            assert_eq!(got.done(), 0, "a refused scope fetched");
            assert_eq!(log.accesses(), [], "a refused scope read user memory");
            assert_eq!(log.freezes, [], "a refused scope froze user memory");
        }
        // A fingerprint is checked whole.
        let slack = if scope.hashing { PAGE - 1 } else { 0 };
        let wanted = addresses(request.addr, request.len);
        for read in log.reads.iter().map(|read| addresses(read.addr, read.len)) {
            assert!(
                read.start >= wanted.start.saturating_sub(slack),
                "stray read"
            );
            assert!(read.end <= wanted.end.saturating_add(slack), "stray read");
            let again = scope.fetched.has_any(read);
            assert!(!again || scope.hashing, "a cached byte was read again");
        }
    }

    /// Checks the bytes that were delivered, and remembers those that must be replayed.
    fn take_bytes(&mut self, request: Request, got: &Got) {
        let log = &got.log;
        let once = request.via == Via::Once && !request.is_scan();
        let tag = request.tag * u32::from(self.limits.is_set(Param::Detect));
        let live = machine(|m| m.user.get(request.addr, got.done()));
        let differs = self.call.raced || got.bytes != live || got.has(Counter::RefusedChanged);
        assert!(log.prevented.len() <= differs.into(), "a false alarm");
        let (mut hits, mut detected) = (0, Vec::new());
        for ((addr, &byte), live) in (request.addr..u64::MAX).zip(&got.bytes).zip(live) {
            let touched = |&(at, readable): &(u64, bool)| readable && at / PAGE == addr / PAGE;
            let reached = log.touches.iter().any(touched) || log.saw(addr, byte);
            assert!(reached, "the page of {addr:#x} was not faulted in");
            if let Some(&approved) = self.call.approved.get(&addr) {
                assert_eq!(byte, approved, "{addr:#x} is not what was approved");
                hits += 1;
            } else if let Some((first, its_tag)) = self.scope.fetched.get(addr) {
                assert_eq!(byte, first, "{addr:#x} changed");
                hits += 1;
                if tag != 0 && its_tag != 0 {
                    detected.push((addr, byte, (its_tag, tag)));
                }
            } else {
                self.check_new(addr, byte, log);
                assert!(self.call.raced || byte == live, "{addr:#x} is stale");
                if !once {
                    self.scope.fetched.insert(addr, (byte, tag));
                }
            }
        }

        let reported = log.again.iter().flat_map(|again| {
            let bytes = (again.addr..u64::MAX).zip(again.bytes.iter().flatten());
            bytes.map(|(addr, &byte)| (addr, byte, again.tags))
        });
        assert!(reported.eq(detected), "the detector was misinformed");
        let new = got.done() - hits;
        assert_eq!(log.has(Counter::Hit), hits != 0 && new == 0);
        assert_eq!(log.has(Counter::PartialHit), hits != 0 && new != 0);
        let passed = log.has(Counter::SkippedOnce);
        assert!(passed == (once && new != 0) || once && check_end(request, got).is_some());
        self.scope.passed |= once && new != 0;
        if self.scope.stage == Stage::Active {
            assert_eq!(log.fetches, [got.done()]);
        }
        self.check_storage(request, got, new != 0 && !once);
    }

    /// Checks a byte that the call has not had before.
    pub(super) fn check_new(&self, addr: u64, byte: u8, log: &Log) {
        match self.scope.tied.get(&addr) {
            Some(&tied) => assert_eq!(byte, tied, "{addr:#x} is not what a tracer was told"),
            None => assert!(
                log.saw(addr, byte) || self.scope.glimpsed.contains(&(addr, byte)),
                "{addr:#x} is not what was read"
            ),
        }
    }

    /// Checks what the counters say of how iterator data has been `recorded`.
    fn check_storage(&mut self, request: Request, got: &Got, recorded: bool) {
        let iterator = matches!(request.kind, Kind::Iter | Kind::IterRest);
        let pinnable = matches!(request.via, Via::Pinnable(segment)
            if self.limits.is_set(Param::Pin) && segment >= self.limits.get(Param::PinMin));
        assert!(!got.has(Counter::Pinned) || pinnable && got.done() == PAGE_SIZE);
        assert!(!got.has(Counter::Copied) || iterator && (recorded || got.log.faulted()));
        if pinnable && got.log.faulted() {
            // What arrived is in a page that its sink takes back.
            (self.scope.hashing, self.scope.fragile) = (true, true);
        } else if recorded && iterator {
            use Counter::{Copied, Pinned, StreamedBudget, StreamedNomem};
            let ways = [Copied, Pinned, StreamedBudget, StreamedNomem];
            let counted = ways.iter().any(|&way| got.has(way));
            assert!(counted || !got.log.frozen.is_empty(), "recorded in silence");
        }
    }

    /// Checks each reason given for not copying.
    fn take_refusal(&mut self, request: Request, log: &Log) {
        let (class, budget) = match request.kind {
            Kind::Iter | Kind::IterRest => (Class::Iter, Param::IterBudget),
            Kind::Copy if request.len >= PAGE_SIZE => (Class::Bulk, Param::BulkBudget),
            _ => (Class::Control, Param::ControlBudget),
        };
        let (scope, strict) = (&self.scope, self.limits.is_set(Param::Strict));
        // No single charge is larger than `MAX_BUFFER`. A summary is slow, and seldom needed here.
        let doubted = is_refusal(log) || log.has(Counter::StreamedBudget);
        let excused = scope.kept.is_some() || !doubted;
        let low = excused || *summary().spent.of(class) + MAX_BUFFER > self.limits.get(budget);
        let full = excused || held() + MAX_BUFFER > self.limits.get(Param::CopyBudget);
        let capped = log.capped();
        let needy = strict || capped || log.allocations.contains(&(Need::Essential, false));
        let changed = self.call.raced || scope.fragile;
        for (counter, allowed) in [
            (Counter::StreamedBudget, !strict && (low || full)),
            (Counter::StreamedNomem, !strict && scope.starved),
            (Counter::RefusedControl, class == Class::Control && low),
            (Counter::RefusedBulk, class == Class::Bulk && strict && low),
            (Counter::RefusedIter, class == Class::Iter && strict && low),
            (Counter::RefusedNomem, log.starved() && needy || scope.lost),
            (Counter::RefusedChanged, scope.hashing && changed),
            (Counter::RefusedAgain, scope.stage == Stage::Refused),
        ] {
            assert!(allowed || !log.has(counter), "{counter:?} without cause");
        }
        let first = is_refusal(log) && !log.has(Counter::RefusedAgain);
        assert_eq!(log.reports.len(), first.into());
        self.scope.hashing |= log.has(Counter::StreamedBudget) || log.has(Counter::StreamedNomem);
        if is_refusal(log) {
            self.scope.stage = Stage::Refused;
        }
    }

    pub fn write(&mut self, addr: u64, bytes: &[u8]) -> Log {
        self.store(Store::Copy, addr, bytes)
    }

    pub fn store(&mut self, store: Store, addr: u64, bytes: &[u8]) -> Log {
        let _note = OnFailure(|| format!("In {store:?} of {} bytes at {addr:#x}", bytes.len()));
        let (done, log) = self.run(|| uaccess::write(store, addr, bytes));
        let span = addresses(addr, done);
        let (open, scope) = (self.is_open(), &mut self.scope);
        assert!(scope.hashing || log.reads.is_empty() && !log.used_allocator());
        let faults = log.reads.iter().filter(|read| read.bytes.len() < read.len);
        let mut faults: Vec<_> = faults.map(|read| read.addr).collect();
        let count = faults.len();
        faults.dedup();
        assert_eq!(faults.len(), count, "a read that faulted was repeated");

        let cached = scope.fetched.has_any(span.clone());
        scope.fragile |= cached && scope.kept.is_some();
        let seen = open && store != Store::Unseen;
        assert_eq!(log.has(Counter::Wrote), cached && seen);
        scope.hashing |= log.has(Counter::PinEnded);
        let announced = matches!(store, Store::Word | Store::Copy) && !log.faulted();
        scope.fragile |= cached && (!announced || done < bytes.len() || scope.starved);
        scope.fragile |= cached && self.limits.is_set(Param::Strict);
        self.call.raced |= !open;
        self.call.overwrote |=
            cached && !seen || self.call.approved.range(span.clone()).next().is_some();

        let new = |at: u64| bytes[(at - addr) as usize];
        let glimpsed = scope.glimpsed.range((span.start, 0)..(span.end, 0));
        let glimpsed: Vec<_> = glimpsed.map(|&(at, _)| (at, new(at))).collect();
        if seen {
            for (at, (_, tag)) in Vec::from_iter(scope.fetched.within(span.clone())) {
                scope.fetched.insert(at, (new(at), tag));
            }
            (scope.tied.range_mut(span)).for_each(|(&at, byte)| *byte = new(at));
        } else if open && (!glimpsed.is_empty() || scope.tied.range(span).next().is_some()) {
            // Whole extents of what tracers have read are given up.
            scope.glimpsed.extend(std::mem::take(&mut scope.tied));
            self.sightings.clear();
        }
        self.scope.glimpsed.extend(glimpsed);
        self.check();
        log
    }

    /// Asks how much of `segments` can be elided, and compares that with a search of all pairs.
    ///
    /// An item fetches nothing else afterwards.
    pub fn elide(&mut self, segments: &[(u64, usize)]) -> Elision {
        Elision::of(self.mark(segments), segments)
    }

    fn mark(&mut self, segments: &[(u64, usize)]) -> Marks {
        let (marks, log) = self.run(|| uaccess::mark(segments));
        let elision = Elision::of(marks, segments);
        let params = machine(|m| m.params);
        let elides =
            |params: &super::Params| params.is_set(Param::Elide) && !params.is_set(Param::Detect);
        let alone = segments.len() == 1 && self.scope.stage == Stage::Empty;
        let shortcut = alone && elides(&params) && !params.is_set(Param::Profile);
        if self.is_open() && !shortcut {
            self.take(&log);
        }
        let active = self.scope.stage == Stage::Active && elides(&self.limits);
        let able = self.is_open() && (shortcut || active);

        let spans = || segments.iter().map(|&(addr, len)| addresses(addr, len));
        let shares = |(index, span): (usize, Range<u64>)| {
            let mut others = spans().enumerate().filter(|&(other, _)| other != index);
            others.any(|(_, other)| overlap(&span, &other))
                || self.scope.fetched.has_any(span.clone())
                || self.call.approved.range(span.clone()).next().is_some()
                || self.scope.tied.range(span).next().is_some()
        };
        let shared: Vec<_> = spans().enumerate().map(shares).collect();
        for (&(addr, len), &shared) in segments.iter().zip(&shared) {
            let faults = addr.checked_add(len as u64).is_none();
            assert!(
                !shared || faults || marks.has(addr, len),
                "{addr:#x} is shared, and not marked"
            );
        }
        let safe = !shared.contains(&true);
        // An open run is taken to have all that it has claimed.
        let doubt = log.starved() || summary().claimed != 0 || !self.scope.glimpsed.is_empty();
        let whole = elision == Elision::Whole;
        assert!(whole == (able && safe) || !whole && doubt, "{segments:x?}");
        assert!(able || elision == Elision::None);
        // No byte is read of a segment that wraps around, so it may be counted either way.
        let wraps = |&(addr, len): &(u64, usize)| addr.checked_add(len as u64).is_none();
        let counted = log.has(Counter::Elided);
        assert!(counted == (elision != Elision::None) || segments.iter().any(wraps));
        self.scope.passed |= counted;
        self.check();
        marks
    }

    /// Reads `segments` as a sink that elides does, `piece` bytes at a time, and begins a new scope.
    pub fn send(&mut self, segments: &[(u64, usize)], piece: usize) -> Elision {
        let marks = self.mark(segments);
        let recorded = segments.iter().filter(|&&(addr, len)| marks.has(addr, len));
        let mut pieces = recorded.flat_map(|&(addr, len)| {
            let span = addresses(addr, len);
            let kind = move |at| [Kind::IterRest, Kind::Iter][usize::from(at == addr)];
            let starts = span.clone().step_by(piece);
            starts.map(move |at| request(kind(at), at, piece.min((span.end - at) as usize)))
        });
        pieces.all(|piece| self.fetch(piece).done() == piece.len);
        self.restart();
        Elision::of(marks, segments)
    }

    /// Fetches every byte that should be cached.
    pub fn audit(&mut self) {
        let mut runs: Vec<(u64, usize)> = Vec::new();
        let approved = self.call.approved.keys().copied();
        for addr in self.scope.fetched.addresses().chain(approved) {
            match runs.last_mut() {
                Some((start, len)) if *start + *len as u64 == addr => *len += 1,
                _ => runs.push((addr, 1)),
            }
        }
        for (addr, len) in runs {
            self.fetch(iter(addr, len));
        }
    }
}
