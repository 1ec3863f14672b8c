// SPDX-License-Identifier: GPL-2.0

//! A platform on which any allocation can fail.

pub(crate) use crate::real::platform::*;

use crate::{budget::Budget, index::run::Run, prelude::*};
use core::{
    mem::size_of,
    ops::{Deref, DerefMut},
    ptr,
};
use prover::{allocate, any, Any};

/// What these modules need of the core's trait. No proof reads user memory.
pub(crate) trait Platform: Memory + Host + 'static {
    type User<'a>;

    fn read(_: Self::User<'_>, _: u64, _: &mut [u8]) -> usize {
        unreachable!()
    }

    fn append(_: Self::User<'_>, _: u64, _: usize, _: &mut Self::Buffer) -> usize {
        unreachable!()
    }
}

/// Each `COPY` gets its own copy of generic code, which the optimiser can then fit to one case.
pub(crate) enum Model<const COPY: usize = 0> {}

/// What has been charged to the caps.
pub(crate) static mut CHARGED: usize = 0;

/// What a charge reports. Other tasks move these sums too.
pub(crate) static mut USAGE: Usage = Usage {
    user: 0,
    total: 0,
    ram: 0,
    spare: 0,
};

/// The parameters that are in force.
pub(crate) static mut LIVE: [u32; PARAMS] = [0; PARAMS];

/// Returns a budget whose limits are all as high as can be, but for one.
pub(crate) fn budget_with<P: Platform>(param: Param, value: u32) -> Budget<P> {
    let mut budget = Budget::EMPTY;
    budget.config = Config::new(|index| match index == param as usize {
        true => value,
        false => u32::MAX,
    });
    budget
}

pub(crate) const CLASSES: [Class; 3] = [Class::Control, Class::Bulk, Class::Iter];

impl Any for Class {
    fn any() -> Self {
        match any::<u8>() {
            0 => Self::Control,
            1 => Self::Bulk,
            _ => Self::Iter,
        }
    }
}

impl Any for Span {
    fn any() -> Self {
        Self::new(any(), any())
    }
}

/// Storage that is never freed.
pub(crate) struct Boxed<T: ?Sized>(pub(crate) *mut T);

impl<T: ?Sized> Deref for Boxed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: The checker reports any access outside a live object.
        unsafe { &*self.0 }
    }
}

impl<T: ?Sized> DerefMut for Boxed<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: The checker reports any access outside a live object.
        unsafe { &mut *self.0 }
    }
}

/// A capacity. No proof fills a buffer.
pub(crate) struct Buffer(pub(crate) usize);

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        unreachable!()
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        unreachable!()
    }
}

impl<const COPY: usize> Platform for Model<COPY> {
    type User<'a> = ();
}

impl<const COPY: usize> Memory for Model<COPY> {
    type Boxed<T: ?Sized> = Boxed<T>;
    type Buffer = Buffer;

    fn boxed<T>(_: Need, _: impl FnOnce() -> T) -> Option<Boxed<T>> {
        unreachable!()
    }

    fn array<T>(_: Need, len: usize, mut init: impl FnMut() -> T) -> Option<Boxed<[T]>> {
        // No table goes beyond its first level, so only nodes are allocated. Saying so saves time.
        assert!(size_of::<T>() >= size_of::<Run<FANOUT>>());
        any::<bool>().then(|| {
            let start = allocate(len * size_of::<T>()).cast::<T>();
            // SAFETY: The object has room for `len` elements.
            (0..len).for_each(|index| unsafe { start.add(index).write(init()) });
            Boxed(ptr::slice_from_raw_parts_mut(start, len))
        })
    }

    fn buffer(_: Need, capacity: usize) -> Option<Buffer> {
        any::<bool>().then_some(Buffer(capacity))
    }

    fn append_zeros(_: &mut Buffer, _: usize) {
        unreachable!()
    }

    fn charge(bytes: i64) -> Usage {
        // SAFETY: There is one thread.
        unsafe {
            CHARGED = CHARGED.wrapping_add(bytes as usize);
            USAGE
        }
    }

    fn copy(_: &mut [u8], _: &[u8]) {
        unreachable!()
    }
}

impl<const COPY: usize> Host for Model<COPY> {
    fn param(index: usize) -> u32 {
        // SAFETY: There is one thread.
        unsafe { LIVE[index] }
    }

    fn call_is_exempt() -> bool {
        unreachable!()
    }

    fn key() -> Option<&'static Key> {
        unreachable!()
    }

    fn hide(value: u64) -> u64 {
        value
    }

    fn count(_: Counter) {}
    fn count_fetch(_: usize) {}
    fn count_scope(_: usize) {}
    fn notice(_: Notice) {}
}
