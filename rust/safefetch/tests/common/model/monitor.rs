// SPDX-License-Identifier: GPL-2.0

//! What supervisors and tracers must be told.

use super::{
    super::{
        copy,
        machine::machine,
        platform::Written,
        rng::OnFailure,
        task::scope,
        uaccess::{self, Got, Request, Via},
    },
    access::{addresses, check_end, check_reads, faults, is_refusal},
    Model, Stage,
};
use safefetch::{Counter, Need, Param, Untaken};

fn is_approved(addr: u64) -> bool {
    super::unnoticed(|| scope().overlay(addr, 1, |_, _| ()))
}

impl Model {
    /// Reads for a supervisor, at the very start of a call.
    pub fn approve(&mut self, request: Request) -> Result<Got, Untaken> {
        let _note = OnFailure(|| format!("In the approval of {request:x?}"));
        let values = machine(|m| m.ledger.values.len());
        let had_workspace = super::task::has_workspace();
        let (got, failure) = uaccess::approve(request);
        self.note(&got.log);
        check_reads(&got.log);
        if self.is_open() {
            self.take(&got.log);
        }
        let unprotected = !self.is_open() || self.scope.stage == Stage::Exempt;
        assert_eq!(failure == Some(Untaken::NoScope), unprotected);
        assert!(!is_refusal(&got.log), "a supervisor has refused the call");
        // The approved bytes have a cache of their own.
        let allocated = got.log.allocations.iter().filter(|(_, granted)| *granted);
        self.call.supervised |= allocated.count() > usize::from(!had_workspace);
        assert!(self.call.supervised || machine(|m| m.ledger.values.len()) <= values + 1);

        if failure == Some(Untaken::NoRoom) {
            let tight = self.limits.get(Param::ControlBudget) < 1 << 20;
            assert!(self.scope.starved || tight, "no room for no reason");
            // Some of what was read before the room ran out is approved, although nobody has seen it.
            for read in &got.log.reads {
                let span = addresses(read.addr, read.bytes.len());
                let bytes = span.zip(read.bytes.iter().copied());
                for (addr, byte) in bytes.filter(|&(addr, _)| is_approved(addr)) {
                    self.call.approved.entry(addr).or_insert(byte);
                }
            }
        } else if failure.is_none() {
            let short = check_end(request, &got);
            assert!(short.map_or(true, |next| faults(next, 1)), "short");
            for (addr, &byte) in (request.addr..u64::MAX).zip(&got.bytes) {
                let first = self.call.approved.insert(addr, byte);
                assert_eq!(Some(byte), first.or(got.log.read_at(addr)), "{addr:#x}");
            }
        }
        self.check();
        failure.map_or(Ok(got), Err)
    }

    /// Replaces bytes for a supervisor, as the ioctl does.
    pub fn rewrite(&mut self, addr: u64, bytes: &[u8]) {
        let approved = self.approve(copy(addr, bytes.len()));
        assert_eq!(approved.map(|got| got.done()), Ok(bytes.len()));
        self.run(|| scope().rewrite(addr, Written(bytes)));
        (self.call.approved).extend((addr..u64::MAX).zip(bytes.iter().copied()));
        self.check();
    }

    /// Comes after any supervisor, and before the tracepoint of a call's entry.
    pub fn enter_tracers(&mut self) {
        self.run(|| uaccess::set_stage(safefetch::Stage::Entering));
        self.check();
    }

    /// Lets the call run, after that tracepoint.
    pub fn start(&mut self) {
        self.run(|| uaccess::set_stage(safefetch::Stage::Running));
        self.check();
    }

    pub fn peek(&mut self, request: Request) -> Got {
        let _note = OnFailure(|| format!("In a peek of {request:x?}"));
        // Tracers do not nest, and one that did could make this one's bytes differ.
        let got = super::unnoticed(|| uaccess::peek(request));
        self.note(&got.log);
        check_reads(&got.log);
        let sleeps = request.via == Via::Tracer;
        assert!(sleeps || got.log.touches.is_empty());
        assert!(got
            .log
            .allocations
            .iter()
            .all(|&(need, _)| need == Need::Essential));
        if self.is_open() {
            self.take(&got.log);
        }
        assert_eq!(got.log.counters.len(), 1, "a peek has one verdict");
        let short = check_end(request, &got);
        let faulted = |next| faults(next, 1) || got.log.touches.contains(&(next, false));
        assert!(short.map_or(true, faulted), "short");
        assert!(short.is_some() || !got.has(Counter::UntiedFault));
        self.check_tracer(request, &got);

        let tied = got.has(Counter::Tied);
        for (addr, &byte) in (request.addr..u64::MAX).zip(&got.bytes) {
            match self.fixed(addr) {
                Some(fixed) if tied => assert_eq!(byte, fixed, "{addr:#x} is not tied"),
                None if tied => {
                    self.check_new(addr, byte, &got.log);
                    let late = self.scope.passed && !self.scope.glimpsed.contains(&(addr, byte));
                    assert!(!late, "the call may have used another {addr:#x}");
                    self.scope.tied.insert(addr, byte);
                }
                _ => drop(self.scope.glimpsed.insert((addr, byte))),
            }
        }
        self.check();
        got
    }

    /// Checks a tracer's verdict, and that only a race shows it other bytes.
    fn check_tracer(&self, request: Request, got: &Got) {
        if got.has(Counter::Tied) && request.len != 0 {
            assert!(self.is_open(), "tied to nothing");
            assert!(got.found || got.done() == request.len);
        }
        let live = machine(|m| m.user.get(request.addr, got.done()));
        assert!(self.call.raced || got.bytes == live, "stale");
    }
}
