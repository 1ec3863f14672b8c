// SPDX-License-Identifier: GPL-2.0

//! The least platform and task. Nothing fails, and no two reads of user memory get the same bytes.

use safefetch::{
    Counter, Gates, Host, Key, Memory, Need, Notice, Obstacle, Param, Platform, Task, Usage,
    UserAccess, KEY_WORDS,
};
use std::{
    cell::{RefCell, RefMut},
    iter::repeat_with,
    sync::atomic::{AtomicBool, AtomicU32, AtomicU64},
};

type Home = safefetch::Home<Bare>;

thread_local! {
    /// The address and the length of each read.
    pub static READS: RefCell<Vec<(u64, usize)>> = RefCell::default();
    pub static COUNTERS: RefCell<Vec<Counter>> = RefCell::default();
    static VERSION: RefCell<u8> = RefCell::default();
}

pub struct Bare;

impl Platform for Bare {}

impl Memory for Bare {
    type Boxed<T: ?Sized> = Box<T>;
    type Buffer = Vec<u8>;

    fn boxed<T>(_: Need, init: impl FnOnce() -> T) -> Option<Box<T>> {
        Some(Box::new(init()))
    }

    fn array<T>(_: Need, len: usize, init: impl FnMut() -> T) -> Option<Box<[T]>> {
        Some(repeat_with(init).take(len).collect())
    }

    fn buffer(_: Need, capacity: usize) -> Option<Vec<u8>> {
        Some(Vec::with_capacity(capacity))
    }

    fn append_zeros(buffer: &mut Vec<u8>, len: usize) {
        buffer.resize(buffer.capacity().min(buffer.len() + len), 0);
    }

    fn charge(_: i64) -> Usage {
        unreachable!("every scope is within its allowance")
    }

    fn copy(to: &mut [u8], from: &[u8]) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    }
}

impl UserAccess for Bare {
    type User<'a> = ();
    type Destination<'a> = Destination;
    type Receipt<'a> = Vec<u8>;

    fn read((): (), addr: u64, into: &mut [u8]) -> usize {
        READS.with_borrow_mut(|reads| reads.push((addr, into.len())));
        into.fill(VERSION.with(|version| version.replace_with(|old| *old + 1)));
        into.len()
    }

    fn append((): (), addr: u64, len: usize, buffer: &mut Vec<u8>) -> usize {
        let start = buffer.len();
        Self::append_zeros(buffer, len);
        Self::read((), addr, &mut buffer[start..])
    }

    fn differs((): (), _: u64, _: &[u8]) -> Option<bool> {
        Some(true)
    }
}

impl Host for Bare {
    /// The list has one range, and bulk data is never copied.
    fn param(index: usize) -> u32 {
        use Param::*;
        let is_among = |params: &[Param]| params.iter().any(|&param| param as usize == index);
        match is_among(&[ControlBudget, CopyBudget]) {
            true => 1 << 20,
            false => is_among(&[Generation, Enabled, Elide, TreeThreshold]).into(),
        }
    }

    fn call_is_exempt() -> bool {
        false
    }

    fn key() -> Option<&'static Key> {
        Some(&[0x9e37_79b9_7f4a_7c15; KEY_WORDS])
    }

    fn hide(value: u64) -> u64 {
        value
    }

    fn count(counter: Counter) {
        COUNTERS.with_borrow_mut(|counters| counters.push(counter));
    }

    fn count_fetch(_: usize) {}
    fn count_scope(_: usize) {}

    fn notice(notice: Notice) {
        panic!("{notice:?}");
    }
}

/// What has been delivered, and how many bytes are wanted in all.
pub struct Destination(pub Vec<u8>, pub usize);

impl safefetch::Destination<'_, Bare> for Destination {
    fn user(&self) {}

    fn left(&self) -> usize {
        self.1 - self.0.len()
    }

    fn put(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn stream(&mut self, addr: u64, len: usize) -> usize {
        self.read_through(addr, &mut vec![0; len])
    }

    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> usize {
        let arrived = Bare::read((), addr, into);
        self.put(into);
        arrived
    }

    fn read_string(&mut self, _: u64, _: &mut [u8]) -> usize {
        unreachable!("no test fetches a string")
    }

    fn finish(self, _: bool) -> Vec<u8> {
        self.0
    }
}

#[derive(Default)]
pub struct Thread {
    state: AtomicU32,
    stage: AtomicU32,
    detached: AtomicBool,
    watch: [AtomicU64; 2],
    pub home: RefCell<Home>,
    /// Whether a probe is running on it.
    pub probed: bool,
}

pub struct Guard<'a>(RefMut<'a, Home>);

impl AsMut<Home> for Guard<'_> {
    fn as_mut(&mut self) -> &mut Home {
        &mut self.0
    }
}

impl<'a> Task for &'a Thread {
    type Platform = Bare;
    type Guard = Guard<'a>;

    fn gates(&self) -> Gates<'_> {
        Gates {
            state: &self.state,
            stage: &self.stage,
            detached: &self.detached,
            watch_start: &self.watch[0],
            watch_len: &self.watch[1],
        }
    }

    fn enter(&self) -> Result<Self::Guard, Obstacle> {
        match self.probed {
            true => Err(Obstacle::Probe),
            false => Ok(Guard(self.home.borrow_mut())),
        }
    }

    fn view<R>(&self, look: impl FnOnce(Option<&Home>) -> R) -> R {
        look(Some(&self.home.borrow()))
    }
}
