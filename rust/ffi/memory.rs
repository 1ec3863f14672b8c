// SPDX-License-Identifier: GPL-2.0

//! Kernel memory for the core: owned values and owned bytes. Both are wiped when they are freed.

use crate::{abi, user::read_user};
use core::{
    mem::{align_of, size_of, size_of_val, ManuallyDrop, MaybeUninit},
    ops::{Deref, DerefMut},
    ptr::NonNull,
    slice,
};
use safefetch::{Need, Pool};

/// Allocates `len` elements that have no value yet.
#[inline(always)]
fn allocate<T>(pool: Pool, need: Need, len: usize) -> Option<NonNull<[MaybeUninit<T>]>> {
    let size = len.checked_mul(size_of::<T>())?;
    if size == 0 || size > i32::MAX as usize || align_of::<T>() > 8 {
        return None;
    }
    let need = match need {
        Need::Optional => abi::SAFEFETCH_OPTIONAL,
        Need::Wanted => abi::SAFEFETCH_WANTED,
        Need::Essential => abi::SAFEFETCH_ESSENTIAL,
    };
    // SAFETY: The helper takes any size, and `need` is a value of its enum.
    let start = unsafe { abi::safefetch_alloc(pool == Pool::Data, need, size) };
    Some(NonNull::slice_from_raw_parts(
        NonNull::new(start)?.cast(),
        len,
    ))
}

/// An owned value or array.
///
/// # Invariants
///
/// The pointer is the only one to a whole allocation from `safefetch_alloc`, which holds a valid `T`.
#[repr(transparent)]
pub(crate) struct Block<T: ?Sized>(NonNull<T>);

impl<T> Block<[T]> {
    #[inline(always)]
    pub(crate) fn array(need: Need, len: usize, mut init: impl FnMut() -> T) -> Option<Self> {
        // INVARIANT: The memory is new, large and aligned enough, and `MaybeUninit` needs no value.
        let mut block = ManuallyDrop::new(Block(allocate(Pool::Meta, need, len)?));
        for element in block.iter_mut() {
            element.write(init());
        }
        // INVARIANT: Every element has been written, and `block` is never used or dropped.
        Some(Block(NonNull::slice_from_raw_parts(block.0.cast(), len)))
    }
}

impl<T> Block<T> {
    #[inline(always)]
    pub(crate) fn new(need: Need, init: impl FnOnce() -> T) -> Option<Self> {
        // INVARIANT: The memory is new, large and aligned enough, and `MaybeUninit` needs no value.
        let mut block = ManuallyDrop::new(Block(allocate::<T>(Pool::Meta, need, 1)?));
        block.first_mut()?.write(init());
        // INVARIANT: The one element has been written, and `block` is never used or dropped.
        Some(Block(block.0.cast()))
    }
}

impl<T: ?Sized> Deref for Block<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: By the type invariant the value is valid, and only `self` can reach it.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for Block<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: By the type invariant the value is valid, and only `self` can reach it.
        unsafe { self.0.as_mut() }
    }
}

impl<T: ?Sized> Drop for Block<T> {
    fn drop(&mut self) {
        let size = size_of_val(&**self);
        // SAFETY: By the type invariant the value is valid and ours, and it is not used again.
        unsafe { self.0.as_ptr().drop_in_place() };
        // SAFETY: By the type invariant this is an allocation of that size, and is ours.
        unsafe { abi::safefetch_free(self.0.as_ptr().cast(), size, size) };
    }
}

/// Owned bytes that are not zeroed when they are allocated.
///
/// # Invariants
///
/// `start` is the only pointer to an allocation of `capacity` bytes from `safefetch_alloc`. Exactly
/// the first `len` of them have been written.
pub(crate) struct Buffer {
    start: NonNull<u8>,
    len: u32,
    capacity: u32,
}

impl Buffer {
    #[inline(always)]
    pub(crate) fn new(need: Need, capacity: usize) -> Option<Self> {
        Some(Self {
            start: allocate::<u8>(Pool::Data, need, capacity)?.cast(),
            len: 0,
            // INVARIANT: `allocate` takes no size that does not fit.
            capacity: capacity as u32,
        })
    }

    #[inline(always)]
    fn end(&self) -> *mut u8 {
        self.start.as_ptr().wrapping_add(self.len as usize)
    }
}

impl safefetch::Buffer for Buffer {
    #[inline(always)]
    fn grow(&mut self, len: usize) {
        let len = len.min(self.capacity as usize);
        if let Some(more) = len.checked_sub(self.len as usize).filter(|&more| more != 0) {
            // SAFETY: By the type invariant these bytes, which end within the capacity, are ours.
            unsafe { self.end().write_bytes(0, more) };
            // INVARIANT: They have been written.
            self.len = len as u32;
        }
    }

    #[inline(always)]
    fn append_user(&mut self, addr: u64, len: usize) -> Option<usize> {
        let end = (self.len as usize).checked_add(len);
        let end = end.filter(|&end| end <= self.capacity as usize)?;
        // SAFETY: By the check and the type invariant there is room for `len` bytes.
        let arrived = unsafe { read_user(self.end(), addr, len) };
        // INVARIANT: The helper has written what arrived, and `grow` overwrites what it left.
        self.len = self.len.wrapping_add(arrived as u32);
        self.grow(end);
        Some(arrived)
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: By the type invariant the bytes have been written, and only `self` can reach them.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len as usize) }
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: By the type invariant the bytes have been written, and only `self` can reach them.
        unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len as usize) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (size, written) = (self.capacity as usize, self.len as usize);
        // SAFETY: By the type invariant this is an allocation of that size, and is ours.
        unsafe { abi::safefetch_free(self.start.as_ptr().cast(), size, written) };
    }
}
