// SPDX-License-Identifier: GPL-2.0

//! User memory that another thread rewrites after every read, and transfers from it.

use super::{
    platform::{Mock, Page, PageRef},
    rng::mix,
};
use safefetch::{Request, Source, Transfer, PAGE_SIZE};
use std::{collections::BTreeMap, ops::Range, rc::Rc};

#[derive(Default)]
pub struct User {
    /// How many bytes in 256 are zero.
    pub zeros: u64,
    /// Bytes that do not change.
    pub fixed: BTreeMap<u64, u8>,
    /// Addresses that fault.
    pub holes: Vec<Range<u64>>,
    pub bytes_read: usize,
    epoch: u64,
}

impl User {
    pub fn faults(&self, addr: u64) -> bool {
        addr == u64::MAX || self.holes.iter().any(|hole| hole.contains(&addr))
    }

    fn byte(&self, addr: u64) -> u8 {
        let noise = mix(addr ^ self.epoch);
        match self.fixed.get(&addr) {
            Some(&byte) => byte,
            None if noise >> 56 < self.zeros => 0,
            None => (noise as u8).max(1),
        }
    }

    /// Returns the bytes that come before the first fault.
    fn read(&mut self, addr: u64, len: usize) -> Vec<u8> {
        self.epoch = mix(self.epoch.wrapping_add(1));
        let addrs = (addr..addr + len as u64).take_while(|&at| !self.faults(at));
        let bytes: Vec<u8> = addrs.map(|at| self.byte(at)).collect();
        self.bytes_read += bytes.len();
        bytes
    }
}

/// What became of one byte of a request.
#[derive(Clone, Copy, Default)]
pub struct Trace {
    /// What the last read of user memory found there.
    pub live: Option<u8>,
    /// What the caller's buffer holds.
    pub given: Option<u8>,
    /// Whether that came straight from user memory.
    pub streamed: bool,
    /// The tag with which it was reported as replayed.
    pub replayed: Option<u8>,
}

/// One fetch's view of user memory and of the caller's buffer. Any access outside the request panics.
pub struct Io<'a> {
    user: &'a mut User,
    addr: u64,
    pub trace: Vec<Trace>,
    /// The address and length of each access to user memory.
    pub reads: Vec<(u64, usize)>,
    /// The caller's buffer, if it may be pinned.
    pub page: Option<(Rc<Page>, Mock)>,
}

impl<'a> Io<'a> {
    pub fn new(user: &'a mut User, request: Request<u8>) -> Self {
        Self {
            user,
            addr: request.addr,
            trace: vec![Trace::default(); request.len.min(!request.addr as usize)],
            reads: Vec::new(),
            page: None,
        }
    }

    fn traces(&mut self, addr: u64, len: usize) -> &mut [Trace] {
        &mut self.trace[(addr - self.addr) as usize..][..len]
    }

    fn access(&mut self, addr: u64, len: usize) -> Vec<u8> {
        assert_ne!(len, 0, "empty read");
        self.reads.push((addr, len));
        let bytes = self.user.read(addr, len);
        for (trace, &byte) in self.traces(addr, len).iter_mut().zip(&bytes) {
            trace.live = Some(byte);
        }
        bytes
    }

    fn give(&mut self, offset: usize, bytes: &[u8], streamed: bool) {
        for (trace, &byte) in self.trace[offset..][..bytes.len()].iter_mut().zip(bytes) {
            (trace.given, trace.streamed) = (Some(byte), streamed);
        }
    }
}

impl Transfer<Mock> for &mut Io<'_> {
    fn read(&mut self, addr: u64, into: &mut [u8]) -> usize {
        let bytes = self.access(addr, into.len());
        // What follows a fault is unspecified.
        into.fill(0xfa);
        into[..bytes.len()].copy_from_slice(&bytes);
        bytes.len()
    }

    fn deliver(&mut self, offset: usize, bytes: &[u8]) {
        self.give(offset, bytes, false);
    }

    fn stream(&mut self, addr: u64, offset: usize, len: usize) -> usize {
        assert_eq!(
            addr - self.addr,
            offset as u64,
            "streamed to the wrong offset"
        );
        let bytes = self.access(addr, len);
        self.give(offset, &bytes, true);
        if let Some((page, _)) = self.page.as_ref().filter(|_| bytes.len() == PAGE_SIZE) {
            page.bytes.get_or_init(|| bytes.clone());
        }
        bytes.len()
    }

    fn pin(&mut self) -> Option<PageRef> {
        let (page, owner) = self.page.clone()?;
        Some(PageRef::new(page, owner))
    }

    fn replayed(&mut self, addr: u64, bytes: &[u8], tag: u8) {
        for (trace, &byte) in self.traces(addr, bytes.len()).iter_mut().zip(bytes) {
            assert_eq!(
                trace.given,
                Some(byte),
                "reported other bytes than it replayed"
            );
            trace.replayed = Some(tag);
        }
    }
}

/// The bytes of one of the call's own writes.
pub struct Written<'a>(pub &'a [u8]);

impl Source for Written<'_> {
    fn copy(&self, offset: usize, into: &mut [u8]) {
        into.copy_from_slice(&self.0[offset..][..into.len()]);
    }
}
