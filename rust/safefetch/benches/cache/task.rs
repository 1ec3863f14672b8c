// SPDX-License-Identifier: GPL-2.0

//! A task that makes system calls.

use crate::platform::{set_tree_threshold, Host, TREE_THRESHOLD};
use divan::black_box;
use safefetch::{gate, Gates, Kind, Obstacle, Scope, Task};
use std::{
    cell::{RefCell, RefMut},
    sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
};

type Home = safefetch::Home<Host>;

#[derive(Default)]
pub struct Thread {
    state: AtomicU32,
    stage: AtomicU32,
    detached: AtomicBool,
    watch: [AtomicU64; 2],
    home: RefCell<Home>,
}

pub struct Guard<'a>(RefMut<'a, Home>);

impl AsMut<Home> for Guard<'_> {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut Home {
        &mut self.0
    }
}

impl<'a> Task for &'a Thread {
    type Platform = Host;
    type Guard = Guard<'a>;

    #[inline(always)]
    fn gates(&self) -> Gates<'_> {
        Gates {
            state: &self.state,
            stage: &self.stage,
            detached: &self.detached,
            watch_start: &self.watch[0],
            watch_len: &self.watch[1],
        }
    }

    #[inline(always)]
    fn enter(&self) -> Result<Self::Guard, Obstacle> {
        self.home
            .try_borrow_mut()
            .map(Guard)
            .or(Err(Obstacle::Busy))
    }

    fn view<R>(&self, look: impl FnOnce(Option<&Home>) -> R) -> R {
        look(self.home.try_borrow().ok().as_deref())
    }
}

impl Thread {
    /// Returns a thread that has its workspace, under the default parameters.
    pub fn new() -> Self {
        Self::with_tree_threshold(TREE_THRESHOLD)
    }

    pub fn with_tree_threshold(threshold: usize) -> Self {
        set_tree_threshold(threshold);
        let thread = Self::default();
        thread.call(|| thread.fetch(Kind::Copy, 0, &mut [0]));
        thread
    }

    /// Does what the kernel does on entry to a system call.
    #[inline(always)]
    pub fn open(&self) {
        self.state.store(gate::OPEN, Relaxed);
    }

    /// Runs `work` as one system call, which must fetch something.
    #[inline(always)]
    pub fn call<T>(&self, work: impl FnOnce() -> T) -> T {
        self.open();
        let result = work();
        let state = self.state.load(Relaxed);
        self.state.store(state & !gate::OPEN, Relaxed);
        Scope(self).close();
        result
    }

    /// Fills `to` by a fetch whose address and length the compiler cannot see.
    #[inline(always)]
    pub fn fetch(&self, kind: Kind, addr: usize, to: &mut [u8]) {
        let left = Scope(self).fetch(black_box(to).into(), black_box(addr as u64), kind);
        assert_eq!(left, 0);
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
