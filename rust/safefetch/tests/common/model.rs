// SPDX-License-Identifier: GPL-2.0

//! The specification: a map from address to byte, against which every step of a cache is checked.

use super::{
    platform::Page,
    request,
    rig::{Entry, Fetched, Rig},
    rng::OnFailure,
    PAGE,
};
use safefetch::{Class, Events, Kind, Limits, Request, PAGE_SIZE};
use std::{collections::BTreeMap, rc::Rc};

#[derive(Clone, Copy)]
struct Byte {
    value: u8,
    tag: u8,
}

/// A cache, and what it should hold.
pub struct Model {
    pub rig: Rig,
    /// Every event so far.
    pub seen: Events,
    limits: Limits,
    bytes: BTreeMap<u64, Byte>,
    /// The pinned pages, by the user address of their bytes.
    pins: BTreeMap<u64, Rc<Page>>,
    refused: bool,
    spilled: bool,
    /// What the peek room takes, which is outside the budgets.
    room: usize,
}

fn ends_scan(kind: Kind, byte: u8) -> bool {
    kind == Kind::String && byte == 0 || kind == Kind::Zeros && byte != 0
}

fn refusals() -> Events {
    Events::REFUSED_CONTROL | Events::REFUSED_BULK | Events::REFUSED_ITER | Events::REFUSED_NOMEM
}

impl Model {
    pub fn new(limits: Limits) -> Self {
        Self {
            rig: Rig::new(limits),
            seen: Events::NONE,
            limits,
            bytes: BTreeMap::new(),
            pins: BTreeMap::new(),
            refused: false,
            spilled: false,
            room: 0,
        }
    }

    /// Gives an empty cache room for peeks.
    pub fn hold_peek_room(&mut self) {
        self.rig.cache.hold_peek_room(true);
        self.room = self.rig.ledger().live()[Class::Iter as usize];
    }

    pub fn begin(&mut self) {
        self.rig.cache.begin();
        self.forget();
        self.check(Events::NONE);
    }

    pub fn release(&mut self, limits: Option<Limits>) {
        let spent: usize = self.rig.summary().spent.iter().sum();
        assert_eq!(self.rig.cache.release(limits), spent);
        self.limits = limits.unwrap_or(self.limits);
        self.forget();
        self.check(Events::NONE);
    }

    fn forget(&mut self) {
        self.bytes.clear();
        self.pins.clear();
        (self.refused, self.spilled) = (false, false);
    }

    pub fn fetch(&mut self, request: Request<u8>) -> Fetched {
        self.enter(Entry::Fetch, request)
    }

    pub fn enter(&mut self, entry: Entry, request: Request<u8>) -> Fetched {
        let _note = OnFailure(|| format!("In {entry:?} of {request:x?}"));
        if entry == Entry::First {
            self.forget();
        }
        let (calls, failures) = (self.rig.heap_calls(), self.rig.ledger().failures);
        let got = self.rig.enter(entry, request);
        let starved = self.rig.ledger().failures != failures;

        self.check_end(request, &got, entry);
        self.check_reasons(request, got.events, starved);
        if entry == Entry::Peek {
            assert_eq!(self.rig.heap_calls(), calls, "a peek called the allocator");
            assert!(!got.events.any(refusals() | Events::REFUSED_AGAIN));
        }
        self.take_bytes(request, &got);
        self.take_pins(request, &got, entry);
        self.refused |= got.events.any(refusals());
        self.check(got.events);
        got
    }

    /// Checks that the fetch stopped where it had to, and nowhere else.
    fn check_end(&self, request: Request<u8>, got: &Fetched, entry: Entry) {
        let ending = got.bytes().iter().position(|&b| ends_scan(request.kind, b));
        assert_eq!(got.events.any(Events::FOUND), ending.is_some());
        if let Some(last) = ending {
            assert_eq!(got.done, last + 1, "a scan ran past its end");
        } else if got.done < request.len {
            let next = request.addr + got.done as u64;
            assert!(
                !self.bytes.contains_key(&next),
                "a cached byte was withheld"
            );
            let refused = got.events.any(refusals() | Events::REFUSED_AGAIN);
            assert!(refused || self.rig.user.faults(next), "short for no reason");
        }
        if self.refused && entry != Entry::Peek {
            assert_eq!(got.reads, [], "a refused scope read user memory");
        }
        if !matches!(entry, Entry::Pinnable(_)) {
            let mut beyond = got.trace[got.done..].iter();
            assert!(
                beyond.all(|trace| trace.given.is_none()),
                "delivered too much"
            );
        }
    }

    /// Checks each reason given for not recording against the table of classes.
    fn check_reasons(&self, request: Request<u8>, events: Events, starved: bool) {
        let Limits {
            strict, budgets, ..
        } = self.limits;
        let class = match request.kind {
            Kind::Iter => Class::Iter,
            Kind::Copy if request.len >= PAGE_SIZE => Class::Bulk,
            _ => Class::Control,
        };
        let spent = self.rig.summary().spent;
        // No single charge is larger than this.
        let low =
            |class: Class| spent[class as usize] + safefetch::MAX_BUFFER > budgets[class as usize];
        let iter = class == Class::Iter;
        for (event, allowed) in [
            (
                Events::ONCE,
                request.once && !matches!(request.kind, Kind::String | Kind::Zeros),
            ),
            (
                Events::STREAMED_BUDGET,
                !strict && class != Class::Control && low(class),
            ),
            (Events::STREAMED_NOMEM, !strict && iter && starved),
            (Events::REFUSED_CONTROL, !iter && low(Class::Control)),
            (
                Events::REFUSED_BULK,
                strict && class == Class::Bulk && low(class),
            ),
            (Events::REFUSED_ITER, strict && iter && low(class)),
            (Events::REFUSED_NOMEM, starved && (strict || !iter)),
            (
                Events::REFUSED_AGAIN,
                self.refused || events.any(refusals()),
            ),
        ] {
            assert!(allowed || !events.any(event), "{event:x?} without cause");
        }
    }

    /// Checks the bytes that were delivered, and remembers those that must be replayed.
    fn take_bytes(&mut self, request: Request<u8>, got: &Fetched) {
        let (mut hits, mut copied, mut streamed) = (0, false, false);
        let pinned = got.events.any(Events::PINNED);
        // An untied peek has recorded a prefix of its gaps, of a length that only the cache knows.
        let mut allowance = match got.events.any(Events::UNTIED) {
            true => self.rig.summary().bytes - self.bytes.len(),
            false => usize::MAX,
        };
        for (addr, trace) in (request.addr..u64::MAX).zip(&got.trace[..got.done]) {
            if let Some(byte) = self.bytes.get(&addr) {
                assert_eq!(trace.given, Some(byte.value), "{addr:#x} changed");
                assert_eq!(trace.replayed, Some(byte.tag), "{addr:#x} lost its tag");
                assert_eq!(trace.live, None, "{addr:#x} was read again");
                hits += 1;
                continue;
            }
            assert_eq!(trace.given, trace.live, "{addr:#x} is not what was read");
            assert_eq!(trace.replayed, None, "{addr:#x} is stale");
            if trace.streamed && !pinned {
                streamed = true;
            } else if allowance != 0 {
                allowance -= 1;
                copied |= !pinned;
                let value = trace.given.unwrap();
                self.bytes.insert(
                    addr,
                    Byte {
                        value,
                        tag: request.tag,
                    },
                );
            }
        }
        let unrecorded = Events::ONCE | Events::STREAMED_BUDGET | Events::STREAMED_NOMEM;
        assert!(
            !streamed || got.events.any(unrecorded),
            "streamed in silence"
        );
        assert!(!copied || !request.once || matches!(request.kind, Kind::String | Kind::Zeros));
        assert_eq!(got.events.any(Events::HIT), hits != 0 && hits == got.done);
        assert_eq!(
            got.events.any(Events::PARTIAL_HIT),
            hits != 0 && hits != got.done
        );
        assert_eq!(
            got.events.any(Events::COPIED),
            copied && request.kind == Kind::Iter
        );
    }

    /// Checks that pins begin only for iterator data, and end when other data comes to rely on them.
    fn take_pins(&mut self, request: Request<u8>, got: &Fetched, entry: Entry) {
        let end = request.addr + got.done as u64;
        self.pins.retain(|&start, page| {
            let touched = start.max(request.addr) < end.min(start + PAGE);
            if touched && request.kind != Kind::Iter && entry != Entry::Peek {
                assert!(
                    !page.pinned.get() || got.events.any(refusals()),
                    "control data is pinned"
                );
            } else {
                assert!(page.pinned.get(), "a pin was dropped");
            }
            page.pinned.get()
        });
        if got.events.any(Events::PINNED) {
            assert!(matches!(entry, Entry::Pinnable(segment) if segment >= self.limits.pin_min));
            assert_eq!(
                (request.kind, request.once, got.done),
                (Kind::Iter, false, PAGE_SIZE)
            );
            self.pins.insert(request.addr, got.page.clone().unwrap());
        }
    }

    pub fn write(&mut self, addr: u64, bytes: &[u8]) -> Events {
        let _note = OnFailure(|| format!("In a write of {} bytes at {addr:#x}", bytes.len()));
        let end = addr.saturating_add(bytes.len() as u64);
        let mut expected = Events::NONE;
        self.pins.retain(|&start, _| {
            let ended = start.max(addr) < end.min(start + PAGE);
            if ended {
                self.bytes
                    .retain(|at, _| !(start..start + PAGE).contains(at));
                expected |= Events::PIN_ENDED;
            }
            !ended
        });
        for (at, byte) in self.bytes.range_mut(addr..end) {
            byte.value = bytes[(at - addr) as usize];
            expected |= Events::WROTE;
        }
        assert_eq!(self.rig.write(addr, bytes), expected);
        self.check(expected);
        expected
    }

    /// Asks whether `segments` can be elided, and compares the answer with a search of all pairs.
    pub fn can_elide(&mut self, segments: &[(u64, usize)]) -> bool {
        let spans = || {
            segments
                .iter()
                .map(|&(addr, len)| addr..addr.saturating_add(len as u64))
        };
        let safe = spans().enumerate().all(|(index, a)| {
            let mut before = spans().take(index);
            before.all(|b| a.start.max(b.start) >= a.end.min(b.end))
                && self.bytes.range(a).next().is_none()
        });
        let failures = self.rig.ledger().failures;
        let answer = self.rig.cache.can_elide(segments.iter().copied());
        // A failed allocation may turn a yes into a no, and never the reverse.
        let gave_up = !answer && self.rig.ledger().failures != failures;
        let able = self.limits.elide && !self.refused && !gave_up;
        assert_eq!(answer, safe && able, "{segments:x?}");
        self.check(Events::NONE);
        answer
    }

    /// Fetches every byte that should be cached. As iterator data, so that pins stay.
    pub fn audit(&mut self) {
        let mut runs: Vec<(u64, usize)> = Vec::new();
        for &addr in self.bytes.keys() {
            match runs.last_mut() {
                Some((start, len)) if *start + *len as u64 == addr => *len += 1,
                _ => runs.push((addr, 1)),
            }
        }
        for (addr, len) in runs {
            assert_eq!(self.fetch(request(Kind::Iter, addr, len)).done, len);
        }
    }

    /// Checks what holds between any two steps.
    fn check(&mut self, events: Events) {
        self.seen |= events;
        self.spilled |= events.any(Events::SPILLED);
        let summary = self.rig.summary();
        assert_eq!(summary.bytes, self.bytes.len(), "cached bytes");
        assert_eq!(summary.pins, self.pins.len(), "pins");
        let mut live = self.rig.ledger().live();
        live[Class::Iter as usize] -= self.room;
        for ((live, spent), budget) in live.into_iter().zip(summary.spent).zip(self.limits.budgets)
        {
            assert!(
                live <= spent && spent <= budget,
                "{live} live, {spent} spent of {budget}"
            );
            assert!(self.spilled || spent == 0, "memory is held without SPILLED");
        }
    }
}
