// SPDX-License-Identifier: GPL-2.0

//! Kernel memory that may have no value yet, or that user space may have mapped.
//!
//! No Rust reference may cover such bytes, so they are only ever copied, by C.

use crate::{
    abi::{Frame, FromC},
    bindings,
};
use core::{ffi::c_void, marker::PhantomData, mem::MaybeUninit, ptr};

/// Bytes that can be written.
///
/// # Invariants
///
/// `start` is null, which discards what is put there, or is valid for writes of `len` bytes for
/// `'a`. No Rust reference that can be used meanwhile covers them.
pub(crate) struct Space<'a> {
    start: *mut c_void,
    len: usize,
    frame: Frame<'a>,
}

impl FromC for Space<'_> {
    type Raw = *mut c_void;
    type Within<'a> = Space<'a>;

    /// # Safety
    ///
    /// The arguments must meet the type's invariants.
    unsafe fn from_c(start: Self::Raw, len: usize, (): &()) -> Space<'_> {
        let frame = PhantomData;
        Space { start, len, frame }
    }
}

impl<'a> Space<'a> {
    pub(crate) const NOWHERE: Self = Self::discard(usize::MAX);

    pub(crate) const fn discard(len: usize) -> Self {
        let (start, frame) = (ptr::null_mut(), PhantomData);
        Self { start, len, frame }
    }

    pub(crate) fn new(bytes: &'a mut [u8]) -> Self {
        let (start, len, frame) = (bytes.as_mut_ptr().cast(), bytes.len(), PhantomData);
        // INVARIANT: The bytes are borrowed for `'a`.
        Self { start, len, frame }
    }

    pub(crate) fn spare(bytes: &'a mut [MaybeUninit<u8>]) -> Self {
        let (start, len, frame) = (bytes.as_mut_ptr().cast(), bytes.len(), PhantomData);
        // INVARIANT: The bytes are borrowed for `'a`.
        Self { start, len, frame }
    }

    pub(crate) fn start(&self) -> *mut c_void {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Lends the first `len` bytes, or as many as there are.
    pub(crate) fn first(&mut self, len: usize) -> Space<'_> {
        let (start, len, frame) = (self.start, len.min(self.len), PhantomData);
        // INVARIANT: These are some of the same bytes, and `self` is borrowed.
        Space { start, len, frame }
    }

    /// Gives up the first `len` bytes, or as many as there are.
    pub(crate) fn skip(&mut self, len: usize) {
        // INVARIANT: What is left is some of the same bytes, or none.
        self.len = self.len.saturating_sub(len);
        if !self.start.is_null() {
            self.start = self.start.wrapping_byte_add(len);
        }
    }

    /// Writes what fits of `bytes`.
    pub(crate) fn put(self, bytes: &[u8]) {
        self.copy(Bytes::new(bytes));
    }

    fn copy(self, from: Bytes<'_>) {
        if !self.start.is_null() && !from.start.is_null() {
            // SAFETY: By the checks and the invariants of both types, this many bytes can be
            // written at the one and read at the other.
            unsafe { bindings::safefetch_copy(self.start, from.start, self.len.min(from.len)) };
        }
    }
}

/// Bytes that can be read.
///
/// # Invariants
///
/// `start` is null, which stands for zeros, or is valid for reads of `len` bytes for `'a`. They
/// have been written, and are no part of a [`Space`] that can be used meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    start: *const c_void,
    len: usize,
    frame: Frame<'a>,
}

impl FromC for Bytes<'_> {
    type Raw = *const c_void;
    type Within<'a> = Bytes<'a>;

    /// # Safety
    ///
    /// The arguments must meet the type's invariants.
    unsafe fn from_c(start: Self::Raw, len: usize, (): &()) -> Bytes<'_> {
        let frame = PhantomData;
        Bytes { start, len, frame }
    }
}

impl<'a> Bytes<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let (start, len, frame) = (bytes.as_ptr().cast(), bytes.len(), PhantomData);
        // INVARIANT: The bytes are borrowed for `'a`.
        Self { start, len, frame }
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    /// Copies to `into` what it has room for of the bytes from `offset` on.
    #[inline(always)]
    pub(crate) fn get(mut self, offset: usize, into: &mut [u8]) {
        // INVARIANT: What is left is some of the same bytes, or none.
        self.len = self.len.saturating_sub(offset);
        if self.start.is_null() {
            into.iter_mut().take(self.len).for_each(|byte| *byte = 0);
        } else {
            self.start = self.start.wrapping_byte_add(offset);
            Space::new(into).copy(self);
        }
    }
}
