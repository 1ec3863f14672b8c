// SPDX-License-Identifier: GPL-2.0

//! The C in front of the core: the inline gates of `c-glue/include`, and the hooks behind them.

use super::{
    machine::{machine, observe, Log},
    platform::{read_user, Destination, Fetched, Mock, Written},
    task::{gates, scope},
};
use safefetch::{gate, Counter, Host, Kind, Marks, Obstacle, Outer, Stage, Untaken, PAGE_SIZE};
use std::sync::atomic::Ordering::Relaxed;

/// What the caller's buffer holds before a fetch.
pub const UNTOUCHED: u8 = 0xee;

/// The way in which a fetch is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Via {
    Plain,
    /// `get_user()`.
    Word,
    /// Into a page that may be pinned, from a segment of this length.
    Pinnable(usize),
    /// From the start of a segment of this length, which is announced.
    Segment(usize),
    /// Under `safefetch_once()`.
    Once,
    /// Under `safefetch_fresh()`.
    Fresh,
    /// By a tracer that can sleep.
    Tracer,
    /// By a probe.
    Probe,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub kind: Kind,
    pub addr: u64,
    pub len: usize,
    pub via: Via,
    pub tag: u32,
}

impl Request {
    pub const fn via(self, via: Via) -> Self {
        Self { via, ..self }
    }

    pub const fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    pub fn is_scan(self) -> bool {
        matches!(self.kind, Kind::String | Kind::Zeros)
    }

    pub fn ends_at(self, byte: u8) -> bool {
        self.kind == Kind::String && byte == 0 || self.kind == Kind::Zeros && byte != 0
    }
}

/// All that was seen of a fetch.
pub struct Got {
    pub bytes: Vec<u8>,
    pub found: bool,
    pub log: Log,
}

impl Got {
    pub fn done(&self) -> usize {
        self.bytes.len()
    }

    pub fn has(&self, counter: Counter) -> bool {
        self.log.has(counter)
    }
}

pub fn state() -> u32 {
    gates().state.load(Relaxed)
}

pub fn is_open() -> bool {
    state() & gate::OPEN != 0
}

pub fn open() {
    gates().state.store(gate::OPEN, Relaxed);
    set_stage(Stage::Running);
}

pub fn set_stage(stage: Stage) {
    gates().stage.store(stage as u32, Relaxed);
}

pub fn begin_items() {
    if state() & gate::FILLED != 0 {
        scope().keep();
    }
}

pub fn next_item() {
    if state() & (gate::OPEN | gate::REFUSED) == gate::OPEN {
        end_request(Outer(gate::OPEN));
    }
}

pub fn restart() {
    if is_open() {
        scope().restart();
    }
}

pub fn close() {
    let state = state() & !gate::OPEN;
    gates().state.store(state, Relaxed);
    if state != 0 {
        scope().close();
    }
}

pub fn begin_request() -> Outer {
    match state() {
        gate::OPEN => Outer(gate::OPEN),
        _ => scope().begin_request(),
    }
}

pub fn end_request(outer: Outer) {
    if outer.0 != gate::OPEN || state() != gate::OPEN {
        scope().end_request(outer);
    }
}

pub fn pause(why: Counter) -> bool {
    is_open() && gates().pause(why == Counter::SkippedFresh, Mock::count)
}

pub fn resume(paused: bool) {
    if paused {
        gates().resume();
    }
}

fn plain(done: usize) -> Fetched {
    Fetched { done, found: false }
}

/// Gives `work` a buffer for `request`, and checks that it is left alone past the end of the result.
fn deliver(request: Request, work: impl FnOnce(Destination<'_>) -> Fetched) -> Got {
    let mut bytes = vec![UNTOUCHED; request.len.min(!request.addr as usize)];
    let to = Destination::new(&mut bytes, request.len);
    machine(|m| m.tag = request.tag);
    let (Fetched { done, found }, log) = observe(|| work(to));
    let clean = bytes[done..].iter().all(|&byte| byte == UNTOUCHED);
    assert!(clean, "delivered too much");
    bytes.truncate(done);
    Got { bytes, found, log }
}

/// Does what the primitive does without SafeFetch.
fn stock(request: Request, to: Destination<'_>) -> Fetched {
    let mut live = vec![0; to.bytes.len()];
    let arrived = read_user(request.addr, &mut live);
    let end = live[..arrived].iter().position(|&b| request.ends_at(b));
    let (done, found) = end.map_or((arrived, false), |last| (last + 1, true));
    to.bytes[..done].copy_from_slice(&live[..done]);
    Fetched { done, found }
}

fn fetch_word(addr: u64, len: usize) -> Option<u64> {
    scope().fetch_word((), addr, len, |(), addr, len, _| {
        let mut word = [0; 8];
        let to = Destination::new(&mut word[..len], len);
        (scope().fetch(to, addr, Kind::Control).done == len).then_some(u64::from_le_bytes(word))
    })
}

fn primitive(request: Request, to: Destination<'_>) -> Fetched {
    let Request {
        kind, addr, len, ..
    } = request;
    match request.via {
        _ if !is_open() => stock(request, to),
        Via::Word if !request.is_scan() => fetch_word(addr, len).map_or(plain(0), |word| {
            assert_eq!(word.checked_shr(8 * len as u32).unwrap_or(0), 0);
            to.bytes.copy_from_slice(&word.to_le_bytes()[..len]);
            plain(len)
        }),
        Via::Pinnable(segment) if len == PAGE_SIZE && !request.is_scan() => {
            let fetched = scope().fetch_pinnable(to, addr, kind, (), segment);
            machine(|m| m.pages += 1);
            fetched
        }
        Via::Segment(segment) if !request.is_scan() => {
            expect(addr, segment);
            scope().fetch(to, addr, kind)
        }
        _ => scope().fetch(to, addr, kind),
    }
}

pub fn expect(addr: u64, len: usize) {
    scope().expect(addr, len);
}

pub fn fetch(request: Request) -> Got {
    deliver(request, |to| {
        let paused = request.via == Via::Fresh && pause(Counter::SkippedFresh);
        let set = request.via == Via::Once && is_open() && !gates().set_once(true);
        let context = (request.via == Via::Probe).then_some(Obstacle::Probe);
        let outer = machine(|m| m.context);
        machine(|m| m.context = context.or(outer));
        let fetched = primitive(request, to);
        machine(|m| m.context = outer);
        if set {
            gates().set_once(false);
        }
        resume(paused);
        fetched
    })
}

/// A tracer's read, which falls back on the stock helper.
pub fn peek(request: Request) -> Got {
    deliver(request, |to| {
        let (lent, sleeps) = (
            Destination::new(to.bytes, to.wanted),
            request.via == Via::Tracer,
        );
        match scope().peek(
            lent,
            request.addr,
            request.kind,
            sleeps,
            machine(|m| m.executes),
        ) {
            (fetched, Ok(())) => fetched,
            (_, Err(_)) => stock(request, to),
        }
    })
}

/// A supervisor's read, and why it got nothing.
pub fn approve(request: Request) -> (Got, Option<Untaken>) {
    let mut failure = None;
    let got = deliver(request, |to| {
        let mut live = vec![0; to.bytes.len()];
        let wanted = read_user(request.addr, &mut live);
        let part = Destination::new(&mut to.bytes[..wanted], wanted);
        let (fetched, taken) = scope().approve(part, request.addr, request.kind, &live[..wanted]);
        taken.map(|()| fetched).unwrap_or_else(|why| {
            failure = Some(why);
            to.bytes.fill(UNTOUCHED);
            plain(0)
        })
    });
    (got, failure)
}

/// Puts the approved bytes among those at `addr` in their places, and returns whether there are any.
pub fn overlay(page: &mut [u8], addr: u64) -> bool {
    scope().overlay(addr, page.len(), |offset, bytes| {
        page[offset..][..bytes.len()].copy_from_slice(bytes)
    })
}

/// How much of an iterator goes unrecorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elision {
    None,
    Partial,
    Whole,
}

impl Elision {
    pub fn of(marks: Marks, segments: &[(u64, usize)]) -> Self {
        let passes = |&(addr, len): &(u64, usize)| len != 0 && !marks.has(addr, len);
        match (marks, segments.iter().any(passes)) {
            (Marks::NONE, _) => Self::Whole,
            (_, true) => Self::Partial,
            (_, false) => Self::None,
        }
    }
}

/// Returns the segments that must be recorded.
pub fn mark(segments: &[(u64, usize)]) -> Marks {
    match segments {
        &[(addr, len)] if scope().elide_one(addr, len) => Marks::NONE,
        [_] => Marks::ALL,
        _ => scope().elide(segments, |&segment| segment, Marks::UNKNOWN),
    }
}

/// The way in which a write is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    /// `put_user()`.
    Word,
    /// `copy_to_user()`.
    Copy,
    /// A raw write, and then `safefetch_wrote()`.
    Reported,
    /// A raw write, and then `safefetch_unseen_write()`.
    Unseen,
}

/// Returns whether the gate of `put_user()` is open at `addr`, or that of a write of `len` bytes.
pub fn watches(addr: u64, len: usize) -> bool {
    let offset = addr.wrapping_sub(gates().watch_start.load(Relaxed));
    offset < gates().watch_len.load(Relaxed) || offset.wrapping_neg() < len as u64
}

/// Writes user memory up to the first fault, and returns how many bytes that is.
pub fn write(store: Store, addr: u64, bytes: &[u8]) -> usize {
    let hooked = match store {
        Store::Word => watches(addr, 0),
        _ => state() & gate::FILLED != 0,
    };
    let announced = hooked && state() & gate::ANNOUNCE != 0;
    if announced && matches!(store, Store::Word | Store::Copy) {
        scope().will_write((), addr, bytes.len());
    }
    let done = match machine(|m| m.user.reach(addr, bytes.len())) {
        done if store == Store::Word && done < bytes.len() => return 0,
        done => done,
    };
    machine(|m| m.user.set(addr, &bytes[..done]));
    if store == Store::Unseen {
        if hooked && watches(addr, done) {
            scope().write_unseen(addr, done);
        }
    } else if hooked && (store == Store::Word || watches(addr, done)) {
        let ((), log) = observe(|| scope().wrote(addr, Written(&bytes[..done])));
        assert!(!log.used_allocator() && log.reads.is_empty(), "{log:x?}");
        machine(|m| {
            m.log.counters.extend(log.counters);
            m.log.reports.extend(log.reports);
            m.log.sightings.extend(log.sightings);
            m.log.lost |= log.lost;
        });
    }
    done
}
