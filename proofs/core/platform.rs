// SPDX-License-Identifier: GPL-2.0

//! A platform on which the allocation of any buffer can fail. To reach what it lacks fails a proof.

pub(crate) use crate::real::platform::*;

use crate::{budget::Budget, prelude::*};
use core::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
};
use prover::{any, Any};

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

pub(crate) enum Model {}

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
pub(crate) fn budget_with(param: Param, value: u32) -> Budget<Model> {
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

/// Storage of this capacity, which no proof reads or writes.
pub(crate) struct Storage<T: ?Sized>(pub(crate) usize, pub(crate) PhantomData<T>);

impl<T: ?Sized> Deref for Storage<T> {
    type Target = T;

    fn deref(&self) -> &T {
        unreachable!()
    }
}

impl<T: ?Sized> DerefMut for Storage<T> {
    fn deref_mut(&mut self) -> &mut T {
        unreachable!()
    }
}

impl Platform for Model {
    type User<'a> = ();
}

impl Memory for Model {
    type Boxed<T: ?Sized> = Storage<T>;
    type Buffer = Storage<[u8]>;

    fn boxed<T>(_: Need, _: impl FnOnce() -> T) -> Option<Storage<T>> {
        unreachable!()
    }

    fn array<T>(_: Need, _: usize, _: impl FnMut() -> T) -> Option<Storage<[T]>> {
        unreachable!()
    }

    fn buffer(_: Need, capacity: usize) -> Option<Self::Buffer> {
        any::<bool>().then_some(Storage(capacity, PhantomData))
    }

    fn append_zeros(_: &mut Self::Buffer, _: usize) {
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

impl Host for Model {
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
