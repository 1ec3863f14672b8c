// SPDX-License-Identifier: GPL-2.0

//! The cheapest platform, and a task that makes system calls on it.

use divan::black_box;
use safefetch::{
    Cache, Class, Events, Kind, Limits, Outcome, Pin, Platform, Pool, Request, Source, Transfer,
    LIST_CAPACITY, PAGE_SIZE,
};
use std::{iter::repeat_with, ops::Deref};

/// The size of user memory, whose addresses start at zero, and of the caller's buffer.
const MEMORY: usize = 512 * PAGE_SIZE;

pub struct Host;

impl Platform for Host {
    type Block<T> = Box<[T]>;
    type Pin = NoPin;
    type Tag = ();
    const NO_TAG: () = ();

    fn allocate<T>(
        &self,
        _: Pool,
        _: Class,
        len: usize,
        init: impl FnMut() -> T,
    ) -> Option<Box<[T]>> {
        Some(repeat_with(init).take(len).collect())
    }
}

/// The benchmarks pin nothing.
pub enum NoPin {}

impl Deref for NoPin {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match *self {}
    }
}

impl Pin for NoPin {
    fn backing(&self) -> (usize, usize) {
        match *self {}
    }
}

struct Ends<'a> {
    user: &'a [u8],
    buffer: &'a mut [u8],
}

impl Transfer<Host> for Ends<'_> {
    #[inline]
    fn read(&mut self, addr: u64, into: &mut [u8]) -> usize {
        into.copy_from_slice(&self.user[addr as usize..][..into.len()]);
        into.len()
    }

    #[inline]
    fn deliver(&mut self, offset: usize, bytes: &[u8]) {
        self.buffer[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    fn stream(&mut self, _: u64, _: usize, _: usize) -> usize {
        unreachable!("the budgets cover every benchmark")
    }

    fn pin(&mut self) -> Option<NoPin> {
        None
    }
}

impl Source for &Ends<'_> {
    #[inline]
    fn copy(&self, offset: usize, into: &mut [u8]) {
        into.copy_from_slice(&self.buffer[offset..][..into.len()]);
    }
}

/// A warm cache with a list of capacity `N`, and the memory on both sides of it.
pub struct Task<const N: usize = LIST_CAPACITY> {
    pub cache: Box<Cache<Host, N>>,
    /// At first it holds no NUL.
    pub user: Vec<u8>,
    pub buffer: Vec<u8>,
}

impl<const N: usize> Task<N> {
    pub fn new() -> Self {
        let mut cache = Box::new(Cache::new(Host));
        cache.release(Some(Limits {
            threshold: N,
            data_buffer: PAGE_SIZE,
            meta_buffer: PAGE_SIZE,
            budgets: [usize::MAX; 3],
            elide: true,
            ..Limits::NONE
        }));
        Self {
            cache,
            user: vec![b'x'; MEMORY],
            buffer: vec![1; MEMORY],
        }
    }

    /// Makes a fetch whose address and length the compiler cannot see.
    #[inline(always)]
    pub fn fetch(&mut self, kind: Kind, addr: usize, len: usize) -> Outcome {
        let request = Request {
            addr: black_box(addr as u64),
            len: black_box(len),
            kind,
            once: false,
            tag: (),
        };
        let ends = Ends {
            user: &self.user,
            buffer: &mut self.buffer,
        };
        black_box(self.cache.fetch(ends, request))
    }

    #[inline(always)]
    pub fn write(&mut self, addr: usize, len: usize) -> Events {
        let ends = Ends {
            user: &self.user,
            buffer: &mut self.buffer,
        };
        self.cache
            .write(black_box(addr as u64), black_box(len), &ends)
    }
}

/// Returns `count` addresses, 16 bytes apart, in a fixed random order.
pub fn scattered(count: usize) -> Vec<usize> {
    let mut addrs: Vec<usize> = (0..count).map(|n| 16 * n).collect();
    let mut state = 1u64;
    for last in 1..count {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        addrs.swap(last, (state >> 33) as usize % (last + 1));
    }
    addrs
}
