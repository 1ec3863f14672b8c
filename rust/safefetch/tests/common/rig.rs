// SPDX-License-Identifier: GPL-2.0

//! A cache wired to the mocks.

use super::{
    platform::{Ledger, Mock, Page},
    user::{Io, Trace, User, Written},
};
use safefetch::{Cache, Events, Limits, Outcome, Request, Summary};
use std::{cell::RefMut, rc::Rc};

/// The way in which a request enters the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Fetch,
    /// As the first fetch of a new scope.
    First,
    /// With a page that may be pinned, from a segment of this length.
    Pinnable(usize),
    Peek,
}

/// All that was seen of a fetch.
pub struct Fetched {
    pub done: usize,
    pub events: Events,
    pub trace: Vec<Trace>,
    pub reads: Vec<(u64, usize)>,
    pub page: Option<Rc<Page>>,
}

impl Fetched {
    pub fn bytes(&self) -> Vec<u8> {
        let given = self.trace[..self.done].iter().map(|trace| trace.given);
        given.collect::<Option<_>>().expect("a byte was skipped")
    }
}

pub struct Rig {
    pub cache: Box<Cache<Mock>>,
    pub user: User,
    pub platform: Mock,
    /// How many pages the sink allocates at a time.
    pub pages_per_backing: usize,
    pages: usize,
}

impl Rig {
    pub fn new(limits: Limits) -> Self {
        let platform = Mock::default();
        let mut cache = Box::new(Cache::new(platform.clone()));
        cache.release(Some(limits));
        Self {
            cache,
            user: User::default(),
            platform,
            pages_per_backing: 1,
            pages: 0,
        }
    }

    pub fn ledger(&self) -> RefMut<'_, Ledger> {
        self.platform.0.borrow_mut()
    }

    /// Returns how often the cache has called the allocator, in either direction.
    pub fn heap_calls(&self) -> usize {
        let ledger = self.ledger();
        ledger.attempts + ledger.frees
    }

    pub fn summary(&self) -> Summary {
        self.cache.check().expect("an invariant is broken")
    }

    pub fn fetch(&mut self, request: Request<u8>) -> Fetched {
        self.enter(Entry::Fetch, request)
    }

    pub fn enter(&mut self, entry: Entry, request: Request<u8>) -> Fetched {
        let mut io = Io::new(&mut self.user, request);
        let Outcome { done, events } = match entry {
            Entry::Fetch => self.cache.fetch(&mut io, request),
            Entry::First => {
                let quick = self.cache.try_first_fetch(&mut &mut io, request);
                quick.unwrap_or_else(|| {
                    assert!(io.trace.iter().all(|trace| trace.given.is_none()));
                    self.cache.begin();
                    self.cache.fetch(&mut io, request)
                })
            }
            Entry::Pinnable(segment) => {
                let page = Page::new(self.pages, self.pages_per_backing);
                self.pages += 1;
                io.page = Some((page, self.platform.clone()));
                self.cache.fetch_pinnable(&mut io, request, segment)
            }
            Entry::Peek => self.cache.peek(&mut io, request),
        };
        assert!(
            !events.any(Events::BROKEN),
            "{request:?} found the cache broken"
        );
        Fetched {
            done,
            events,
            trace: io.trace,
            reads: io.reads,
            page: io.page.map(|(page, _)| page),
        }
    }

    pub fn write(&mut self, addr: u64, bytes: &[u8]) -> Events {
        let calls = self.heap_calls();
        let events = self.cache.write(addr, bytes.len(), Written(bytes));
        assert_eq!(self.heap_calls(), calls, "a write called the allocator");
        events
    }
}
