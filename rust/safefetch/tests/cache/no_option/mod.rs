// SPDX-License-Identifier: GPL-2.0

//! The core with nothing plugged into its seams, as `--no-default-features` builds it.
//!
//! The model and its machine need every option, so these tests have a platform of their own.

mod platform;

use platform::{Destination, Thread, COUNTERS, READS};
use safefetch::{gate, Counter::*, Kind, Marks, Phase, Scope, Task, PAGE_SIZE};
use std::sync::atomic::Ordering::Relaxed;

const BASE: u64 = 0x7f00_0000_0000;

impl Thread {
    fn in_call() -> Self {
        let thread = Self::default();
        thread.next_call();
        thread
    }

    fn next_call(&self) {
        let gates = self.gates();
        gates.state.fetch_and(!gate::OPEN, Relaxed);
        Scope(self).close();
        gates.state.store(gate::OPEN, Relaxed);
    }

    /// Afterwards `READS` and `COUNTERS` are those of this fetch alone.
    fn fetch(&self, addr: u64, len: usize) -> Vec<u8> {
        READS.take();
        COUNTERS.take();
        let bytes = Scope(self).fetch(Destination(Vec::new(), len), addr, Kind::Copy);
        assert_eq!(bytes.len(), len);
        bytes
    }
}

#[test]
fn a_call_replays_its_own_bytes_and_reads_each_gap_whole() {
    let thread = Thread::in_call();
    let first = thread.fetch(BASE, 3000);
    assert_eq!(thread.fetch(BASE, 3100)[..3000], first);
    assert_eq!(READS.take(), [(BASE + 3000, 100)]);
    thread.next_call();
    assert_ne!(thread.fetch(BASE, 3000), first);
}

#[test]
fn a_later_call_begins_on_the_head_path_and_its_range_can_grow() {
    let thread = Thread::in_call();
    thread.fetch(BASE, 8);
    thread.next_call();
    thread.fetch(BASE, 8);
    assert_eq!((&thread).gates().phase(), Phase::Head);
    thread.fetch(BASE, 16);
    assert_eq!(COUNTERS.take(), [PartialHit]);
}

#[test]
fn a_single_read_replays_and_records_nothing() {
    let thread = Thread::in_call();
    let first = thread.fetch(BASE, 8);
    (&thread).gates().set_once(true);
    for _ in 0..2 {
        assert_eq!(thread.fetch(BASE, 16)[..8], first);
        assert_eq!(READS.take(), [(BASE + 8, 8)]);
        assert_eq!(COUNTERS.take(), [SkippedOnce, PartialHit]);
    }
}

#[test]
fn a_probe_reads_live_what_has_only_a_fingerprint() {
    let (mut thread, len) = (Thread::in_call(), 5 * PAGE_SIZE);
    let first = thread.fetch(BASE, len);
    thread.probed = true;
    assert_eq!(thread.fetch(BASE, len)[PAGE_SIZE..], first[PAGE_SIZE..]);
    assert_eq!(READS.take(), [(BASE, PAGE_SIZE)]);
}

#[test]
fn what_has_not_been_fetched_is_elided() {
    let thread = Thread::in_call();
    assert!(Scope(&thread).elide_one(BASE, 8) && thread.home.borrow().is_none());
    thread.fetch(BASE, 8);
    let marks = |addr| Scope(&thread).elide(&[(addr, 8)], |&segment| segment, Marks::UNKNOWN);
    assert_eq!(marks(BASE + 8), Marks::NONE);
    assert!(marks(BASE + 7).has(BASE + 7, 8));
}

#[test]
fn what_the_call_has_filled_is_read_live() {
    let thread = Thread::in_call();
    assert!(!Scope(&thread).fill(1, 2, BASE, 1) && Scope(&thread).fill(2, 1, BASE, 1));
}

#[test]
fn a_scope_without_fingerprints_keeps_the_quick_path_and_restarts_empty() {
    let thread = Thread::in_call();
    thread.fetch(BASE, 3000);
    assert_eq!((&thread).gates().phase(), Phase::Spilled);
    Scope(&thread).restart();
    assert_eq!((&thread).gates().phase(), Phase::Empty);
}
