// SPDX-License-Identifier: GPL-2.0

//! A platform that has only a heap, on which any one allocation can be made to fail.

pub(crate) use crate::real::platform::*;

use crate::{
    budget::Budget,
    config::{Config, Param},
    event::{Counter, Notice},
};
use std::{cell::Cell, iter::repeat_with};

/// What these modules need of the core's trait. Nothing here reads user memory.
pub(crate) trait Platform: Memory + Host + 'static {
    type User<'a>;

    fn read(_: Self::User<'_>, _: u64, _: &mut [u8]) -> usize {
        unreachable!()
    }

    fn append(_: Self::User<'_>, _: u64, _: usize, _: &mut Self::Buffer) -> usize {
        unreachable!()
    }
}

pub(crate) enum Heap {}

thread_local! {
    /// How many allocations succeed before one fails.
    static ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Runs `work` with the allocation of this `number` failing, and returns whether it got that far.
pub(crate) fn failing(number: usize, work: impl FnOnce()) -> bool {
    ALLOWED.set(number);
    work();
    ALLOWED.replace(usize::MAX) > number
}

fn allocate<T>(make: impl FnOnce() -> T) -> Option<T> {
    (ALLOWED.replace(ALLOWED.get().wrapping_sub(1)) != 0).then(make)
}

/// Returns a budget that denies nothing, with buffers of `size` bytes.
pub(crate) fn budget(size: u32) -> Budget<Heap> {
    let mut budget = Budget::EMPTY;
    let sizes = [Param::DataBuffer as usize, Param::MetaBuffer as usize];
    budget.config = Config::new(|index| match sizes.contains(&index) {
        true => size,
        false => u32::MAX,
    });
    budget
}

impl Platform for Heap {
    type User<'a> = ();
}

impl Host for Heap {
    fn param(_: usize) -> u32 {
        0
    }

    fn call_is_exempt() -> bool {
        false
    }

    fn key() -> Option<&'static Key> {
        None
    }

    fn hide(value: u64) -> u64 {
        value
    }

    fn count(_: Counter) {}
    fn count_fetch(_: usize) {}
    fn count_scope(_: usize) {}
    fn notice(_: Notice) {}
}

impl Memory for Heap {
    type Boxed<T: ?Sized> = Box<T>;
    type Buffer = Vec<u8>;

    fn boxed<T>(_: Need, init: impl FnOnce() -> T) -> Option<Box<T>> {
        allocate(|| Box::new(init()))
    }

    fn array<T>(_: Need, len: usize, init: impl FnMut() -> T) -> Option<Box<[T]>> {
        allocate(|| repeat_with(init).take(len).collect())
    }

    fn buffer(_: Need, capacity: usize) -> Option<Vec<u8>> {
        allocate(|| Vec::with_capacity(capacity))
    }

    fn append_zeros(buffer: &mut Vec<u8>, len: usize) {
        buffer.resize(buffer.capacity().min(buffer.len() + len), 0);
    }

    fn charge(_: i64) -> Usage {
        Usage {
            user: 0,
            total: 0,
            ram: 0,
            spare: 0,
        }
    }

    fn copy(to: &mut [u8], from: &[u8]) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    }
}
