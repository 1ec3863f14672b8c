// SPDX-License-Identifier: GPL-2.0

//! What can come between any two steps of the core: an interrupt, a tracer or a page fault.

use super::{
    copy,
    machine::{machine, observe},
    task::{is_busy, scope},
    uaccess::{self, Store, Via},
    word,
};
use safefetch::{Counter, Marks, Need, Obstacle};
use std::ops::Range;

/// It has a chance whenever the core uses the gates, enters the workspace, allocates or reads.
pub struct Intruder {
    /// The word that it reads and writes.
    pub addr: u64,
    /// The chances that it takes.
    pub takes: Range<usize>,
    /// How many it has had.
    pub chances: usize,
}

pub fn strike() {
    let Some(mut intruder) = machine(|m| m.intruder.take()) else {
        return;
    };
    if intruder.takes.contains(&intruder.chances) {
        let (state, outer) = (uaccess::state(), machine(|m| (m.context.take(), m.tag)));
        if is_busy() {
            bypass(intruder.addr, Counter::SkippedBusy);
        }
        machine(|m| m.context = Some(Obstacle::Interrupt));
        bypass(intruder.addr, Counter::SkippedInterrupt);
        peek(intruder.addr);
        machine(|m| (m.context, m.tag) = outer);
        assert_eq!(uaccess::state(), state, "an intruder changed the state");
    }
    intruder.chances += 1;
    machine(|m| m.intruder = Some(intruder));
}

/// Checks that accesses go to live memory, and do nothing else but count `why`.
fn bypass(addr: u64, why: Counter) {
    let plain = copy(addr, 8);
    for request in [word(addr, 8), plain.via(Via::Once), plain.via(Via::Fresh)] {
        let (live, reach) = machine(|m| (m.user.get(addr, 8), m.user.reach(addr, 8)));
        let got = uaccess::fetch(request);
        assert!(got.bytes == live || reach < 8, "{why:?}: not live");
        let why = match request.via {
            Via::Fresh => Counter::SkippedFresh,
            _ => why,
        };
        assert_eq!(got.log.counters, &[why][..uaccess::is_open().into()]);
        assert!(!got.log.used_allocator());
    }
    // Where memory is racing, these are not the cached bytes.
    let live = machine(|m| m.user.get(addr, 8));
    let (elision, log) = observe(|| {
        uaccess::write(Store::Word, addr, &live);
        scope().elide(&[(addr, 8)], |&segment| segment, Marks::UNKNOWN)
    });
    assert!(elision == Marks::ALL && log.counters.is_empty() && log.reads.is_empty());
}

/// Leaves what a tracer sees in the log of the operation that it has interrupted.
fn peek(addr: u64) {
    let got = uaccess::peek(copy(addr, 8));
    let tied = got.has(Counter::Tied);
    assert!(!(tied && is_busy()));
    assert!(got.log.frees == 0 && got.log.allocations.iter().all(|a| a.0 == Need::Essential));
    let seen = (addr..u64::MAX).zip(got.bytes);
    machine(|m| m.log.sightings.extend(seen.map(|(at, b)| (at, b, tied))));
}
