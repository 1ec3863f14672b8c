// SPDX-License-Identifier: GPL-2.0

//! Owned values and owned bytes. Both are wiped when they are freed.
//!
//! They can be made and dropped in any context. Where the allocator must not be entered, making one
//! fails and dropping one leaks it.

use crate::{
    bindings::{self, safefetch_need as Need},
    space::Space,
    user::UserAddress,
};
use core::{
    mem::{align_of, size_of, size_of_val, ManuallyDrop, MaybeUninit},
    ops::{Deref, DerefMut},
    ptr::NonNull,
    slice,
};

/// Memory that is on its way back to the allocator.
///
/// # Invariants
///
/// `start` is the only pointer to `size` bytes from `safefetch_alloc`, and `used <= size`.
struct Freed {
    start: NonNull<u8>,
    size: usize,
    used: usize,
}

impl Drop for Freed {
    fn drop(&mut self) {
        // SAFETY: By the type invariant the allocation is ours to give up, which any context may
        // do.
        unsafe { bindings::safefetch_free(self.start.as_ptr().cast(), self.size, self.used) };
    }
}

/// An owned value or array.
///
/// # Invariants
///
/// The pointer is the only one to an allocation from `safefetch_alloc`, and points to a valid `T`.
/// That is the whole allocation, unless the block is never dropped.
#[repr(transparent)]
pub(crate) struct Block<T: ?Sized>(NonNull<T>);

impl<T> Block<[MaybeUninit<T>]> {
    /// Allocates `len` elements that have no value yet, and leaves it to the caller to free them.
    fn allocate(user_bytes: bool, need: Need, len: usize) -> Option<ManuallyDrop<Self>> {
        let size = len.checked_mul(size_of::<T>())?;
        if size == 0 || size > i32::MAX as usize || align_of::<T>() > 8 {
            return None;
        }
        // SAFETY: The helper takes any arguments, in any context.
        let start = NonNull::new(unsafe { bindings::safefetch_alloc(user_bytes, need, size) })?;
        // INVARIANT: The memory is new, large and aligned enough, and `MaybeUninit` needs no value.
        let block = Self(NonNull::slice_from_raw_parts(start.cast(), len));
        Some(ManuallyDrop::new(block))
    }
}

impl<T> Block<[T]> {
    #[inline(always)]
    pub(crate) fn array(need: Need, len: usize, mut init: impl FnMut() -> T) -> Option<Self> {
        let mut block = Block::allocate(false, need, len)?;
        for element in block.iter_mut() {
            element.write(init());
        }
        // INVARIANT: Every element has been written, and `block` is never used or dropped.
        Some(Self(NonNull::slice_from_raw_parts(block.0.cast(), len)))
    }
}

impl<T> Block<T> {
    #[inline(always)]
    pub(crate) fn new(need: Need, init: impl FnOnce() -> T) -> Option<Self> {
        let mut block = Block::allocate(false, need, 1)?;
        block.first_mut()?.write(init());
        // INVARIANT: The one element has been written, and `block` is never used or dropped.
        Some(Self(block.0.cast()))
    }
}

impl<T: ?Sized> Deref for Block<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: By the type invariant the value is valid, and only `self` can reach it.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for Block<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: By the type invariant the value is valid, and only `self` can reach it.
        unsafe { self.0.as_mut() }
    }
}

impl<T: ?Sized> Drop for Block<T> {
    fn drop(&mut self) {
        let (start, size) = (self.0.cast(), size_of_val(&**self));
        // SAFETY: By the type invariant the value is valid and ours, and it is not used again.
        unsafe { self.0.as_ptr().drop_in_place() };
        // INVARIANT: A block that is dropped is a whole allocation.
        let used = size;
        drop(Freed { start, size, used });
    }
}

/// Owned bytes that are not zeroed when they are allocated.
///
/// # Invariants
///
/// `written` is the start of an allocation of `capacity` bytes, and all of it that has been
/// written.
pub(crate) struct Buffer {
    written: ManuallyDrop<Block<[u8]>>,
    capacity: usize,
}

impl Buffer {
    #[inline(always)]
    pub(crate) fn new(need: Need, capacity: usize) -> Option<Self> {
        let start = Block::<[MaybeUninit<u8>]>::allocate(true, need, capacity)?.0;
        // INVARIANT: Nothing has been written.
        let written = ManuallyDrop::new(Block(NonNull::slice_from_raw_parts(start.cast(), 0)));
        Some(Self { written, capacity })
    }

    /// Returns what fits of `len` more bytes.
    fn spare(&mut self, len: usize) -> &mut [MaybeUninit<u8>] {
        let len = len.min(self.capacity.wrapping_sub(self.len()));
        let end = self
            .written
            .0
            .cast::<MaybeUninit<u8>>()
            .as_ptr()
            .wrapping_add(self.len());
        // SAFETY: By the type invariant these bytes are ours, and no other reference covers them.
        unsafe { slice::from_raw_parts_mut(end, len) }
    }

    /// Adds what fits of `len` bytes, and returns how many arrived `from` user memory, if it is
    /// given. The others are zeros.
    #[inline(always)]
    pub(crate) fn append(&mut self, len: usize, from: Option<UserAddress<'_>>) -> usize {
        let spare = self.spare(len);
        let read = |from: UserAddress<'_>| {
            from.user
                .read(from.addr, Space::spare(spare), Space::NOWHERE)
        };
        let arrived = from.map_or(0, read);
        if let Some(rest @ [_, ..]) = spare.get_mut(arrived..) {
            rest.fill(MaybeUninit::new(0));
        }
        let len = spare.len().wrapping_add(self.len());
        // INVARIANT: `read` guarantees that what arrived has been written, and the rest is zeros.
        self.written.0 = NonNull::slice_from_raw_parts(self.written.0.cast(), len);
        arrived
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.written
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.written
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (start, size, used) = (self.written.0.cast(), self.capacity, self.len());
        // INVARIANT: `written` is not used again, and is never dropped.
        drop(Freed { start, size, used });
    }
}
