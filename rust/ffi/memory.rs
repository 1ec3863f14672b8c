// SPDX-License-Identifier: GPL-2.0

//! Kernel memory for the core: owned arrays and pinned pages.

use crate::{abi, tag::Tag};
use core::{
    mem::{align_of, size_of, size_of_val, ManuallyDrop, MaybeUninit},
    ops::{Deref, DerefMut},
    ptr::NonNull,
};
use safefetch::{Class, Pin, Platform, Pool, PAGE_SIZE};

/// The kernel's allocator.
pub(crate) struct Kernel;

impl Platform for Kernel {
    type Block<T> = Block<T>;
    type Pin = PinnedPage;
    type Tag = Tag;

    const NO_TAG: Tag = Tag::new(0);

    #[inline(always)]
    fn allocate<T>(
        &self,
        pool: Pool,
        class: Class,
        len: usize,
        mut init: impl FnMut() -> T,
    ) -> Option<Block<T>> {
        let size = len.checked_mul(size_of::<T>())?;
        if size == 0 || size > isize::MAX as usize || align_of::<T>() > 8 {
            return None;
        }
        // SAFETY: The pool and the class are valid values of their C enums; see `abi.rs`.
        let start = NonNull::new(unsafe { abi::safefetch_alloc(pool as _, class as _, size) })?;
        // INVARIANT: The memory is new, large and aligned enough, and `MaybeUninit` needs no value.
        let mut block = ManuallyDrop::new(Block(NonNull::slice_from_raw_parts(
            start.cast::<MaybeUninit<T>>(),
            len,
        )));
        for element in block.iter_mut() {
            element.write(init());
        }
        // INVARIANT: Every element has been written, and `block` is never used or dropped.
        Some(Block(NonNull::slice_from_raw_parts(start.cast(), len)))
    }
}

/// An owned array.
///
/// # Invariants
///
/// The pointer is the only one to a whole allocation from `safefetch_alloc`, and every element is
/// a valid `T`.
pub(crate) struct Block<T>(NonNull<[T]>);

impl<T> Block<T> {
    /// Gives up ownership, and returns a pointer to the first element.
    pub(crate) fn into_raw(self) -> *mut T {
        ManuallyDrop::new(self).0.as_ptr().cast()
    }

    /// Takes ownership back.
    ///
    /// # Safety
    ///
    /// `first` must have come from [`into_raw`](Self::into_raw) on a block of one element, and must
    /// not be in use or be used again.
    pub(crate) unsafe fn from_raw(first: NonNull<T>) -> Self {
        // INVARIANT: By the caller's promise this is the block that was given up.
        Self(NonNull::slice_from_raw_parts(first, 1))
    }
}

impl<T> Deref for Block<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: By the type invariant the elements are valid, and only `self` can reach them.
        unsafe { self.0.as_ref() }
    }
}

impl<T> DerefMut for Block<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: By the type invariant the elements are valid, and only `self` can reach them.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for Block<T> {
    fn drop(&mut self) {
        let size = size_of_val(&**self);
        // SAFETY: By the type invariant the elements are valid and ours, and they are not used again.
        unsafe { self.0.as_ptr().drop_in_place() };
        // SAFETY: By the type invariant this is an allocation from `safefetch_alloc`, and is ours.
        unsafe { abi::safefetch_free(self.0.as_ptr().cast(), size) };
    }
}

/// A page that a sink has filled, or that the cache is about to fill for it.
///
/// # Invariants
///
/// `page` lies in `backing.folio`, to which this value holds a reference. Once the page has been
/// filled, nothing writes to it.
pub(crate) struct PinnedPage {
    pub(crate) page: *const [u8; PAGE_SIZE],
    pub(crate) backing: abi::safefetch_backing,
}

impl Pin for PinnedPage {
    fn backing(&self) -> (usize, usize) {
        (self.backing.folio as usize, self.backing.size)
    }
}

impl Deref for PinnedPage {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: By the type invariant the page is alive, and unchanging once filled. The core is
        // trusted for one thing here: `pin.rs` fills the page before it stores the pin, and only a
        // stored pin is read.
        unsafe { &*self.page }
    }
}

impl Drop for PinnedPage {
    fn drop(&mut self) {
        // SAFETY: By the type invariant this value holds the reference that is given up.
        unsafe { abi::safefetch_unpin(self.backing.folio) };
    }
}
