// SPDX-License-Identifier: GPL-2.0

//! User memory and the caller's buffers, none of which a Rust reference may cover while it changes.

use crate::{
    abi::{self, FromC},
    kernel::Kernel,
};
use core::{ffi::c_void, marker::PhantomData, ops::Deref, ptr, slice};
use safefetch::{Source, PAGE_SIZE};

/// Reads live user memory at any `addr`, and returns how many of `len` bytes came before a fault.
///
/// # Safety
///
/// `to` must be valid for writes of `len` bytes.
#[inline(always)]
pub(crate) unsafe fn read_user(to: *mut u8, addr: u64, len: usize) -> usize {
    // SAFETY: The helper takes any user address, and writes only `len` bytes at `to`.
    unsafe { abi::safefetch_read_user(to.cast(), addr, len, ptr::null_mut()) }
}

/// Returns `start + offset`, if the `count` bytes from there lie within the `len` at `start`.
#[inline(always)]
pub(crate) fn within(
    start: *mut c_void,
    len: usize,
    offset: usize,
    count: usize,
) -> Option<*mut u8> {
    let fits = offset <= len && count <= len.wrapping_sub(offset);
    fits.then(|| start.cast::<u8>().wrapping_add(offset))
}

/// Leave to pin one page.
///
/// # Invariants
///
/// The sink whose buffer starts here will not change a page of it that is pinned.
#[derive(Clone, Copy)]
pub(crate) struct Promise(*const c_void);

impl FromC for Promise {
    type Raw = *const c_void;

    /// # Safety
    ///
    /// `page` must meet the type's invariants.
    #[inline(always)]
    unsafe fn from_c(page: Self::Raw, _: usize) -> Self {
        Self(page)
    }
}

/// Where a fetch goes.
///
/// # Invariants
///
/// `to` is null, which discards what is put there, or is valid for writes of `len` bytes for `'a` and
/// is no part of any workspace.
pub(crate) struct Destination<'a> {
    to: *mut c_void,
    len: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl FromC for Destination<'_> {
    type Raw = *mut c_void;

    /// # Safety
    ///
    /// The arguments must meet the type's invariants.
    #[inline(always)]
    unsafe fn from_c(to: Self::Raw, len: usize) -> Self {
        Self {
            to,
            len,
            borrow: PhantomData,
        }
    }
}

impl<'a> From<&'a mut [u8]> for Destination<'a> {
    #[inline(always)]
    fn from(bytes: &'a mut [u8]) -> Self {
        // INVARIANT: While they are borrowed, nothing else reaches the bytes as part of a workspace.
        Self {
            to: bytes.as_mut_ptr().cast(),
            len: bytes.len(),
            borrow: PhantomData,
        }
    }
}

impl Destination<'_> {
    /// Returns where `count` bytes at `offset` go, unless they do not fit or are discarded.
    #[inline(always)]
    pub(crate) fn at(&self, offset: usize, count: usize) -> Option<*mut u8> {
        within(self.to, self.len, offset, count).filter(|_| !self.to.is_null())
    }
}

impl safefetch::Destination<Kernel> for Destination<'_> {
    #[inline(always)]
    fn wanted(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn put(&mut self, offset: usize, bytes: &[u8]) -> Option<()> {
        if !self.to.is_null() {
            let to = self.at(offset, bytes.len())?;
            // SAFETY: By the check and the type invariant `to` has room, and no reference covers it.
            unsafe { abi::safefetch_copy(to.cast(), bytes.as_ptr().cast(), bytes.len()) };
        }
        Some(())
    }

    #[inline(always)]
    fn stream(&mut self, addr: u64, offset: usize, len: usize) -> Option<usize> {
        let to = self.at(offset, len)?;
        // SAFETY: By the check and the type invariant there is room for `len` bytes.
        Some(unsafe { read_user(to, addr, len) })
    }

    #[inline(always)]
    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> Option<usize> {
        let (to, len) = (self.at(0, into.len())?, into.len());
        // SAFETY: The helper takes any user address, and writes only `len` bytes at each pointer.
        // By the check and the type invariant `to` has room, and no reference covers it.
        Some(unsafe { abi::safefetch_read_user(into.as_mut_ptr().cast(), addr, len, to.cast()) })
    }

    #[inline(always)]
    fn read_string(&mut self, addr: u64, into: &mut [u8]) -> Option<usize> {
        let len = Some(into.len()).filter(|&len| len <= self.len)?;
        // SAFETY: The helper takes any user address, and writes only `len` bytes at each pointer
        // that is not null. By the check and the type invariant `to` has room.
        Some(unsafe { abi::safefetch_read_string(into.as_mut_ptr().cast(), addr, len, self.to) })
    }

    #[inline(always)]
    fn stream_and_pin(
        &mut self,
        promise: Promise,
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<PinnedPage, usize>> {
        let pinnable = cfg!(CONFIG_SAFEFETCH_PIN) && promise.0 == self.to;
        let page = self.at(0, PAGE_SIZE).filter(|_| pinnable)?;
        // SAFETY: By the check and the type invariant `page` is a live buffer of a page's length.
        let backing = unsafe { abi::safefetch_pin(page.cast()) };
        // INVARIANT: A folio comes with a reference, and the sink has promised not to change the page.
        // The value is dropped below, unread, unless the page has been filled.
        let pin = (!backing.start.is_null()).then(|| PinnedPage {
            page: page.cast(),
            folio: backing.start,
        })?;
        if !admit(backing.start as usize, backing.len) {
            return None;
        }
        Some(match self.stream(addr, 0, PAGE_SIZE)? {
            PAGE_SIZE => {
                // INVARIANT: Nothing writes to the page through `self` from here on.
                self.len = 0;
                Ok(pin)
            }
            arrived => Err(arrived),
        })
    }
}

/// A page that has been filled for a sink.
///
/// # Invariants
///
/// `page` lies in `folio`, to which this value holds a reference, and nothing writes to it.
pub(crate) struct PinnedPage {
    page: *const [u8; PAGE_SIZE],
    folio: *mut c_void,
}

impl Deref for PinnedPage {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: By the type invariant the page is alive, filled and unchanging.
        unsafe { &*self.page }
    }
}

impl Drop for PinnedPage {
    fn drop(&mut self) {
        if cfg!(CONFIG_SAFEFETCH_PIN) {
            // SAFETY: By the type invariant this value holds the reference that is given up.
            unsafe { abi::safefetch_unpin(self.folio) };
        }
    }
}

/// What the kernel has just written to user memory.
///
/// # Invariants
///
/// `from` is null, which stands for zeros, or is valid for reads of `len` bytes and is no part of
/// any workspace's own buffers.
pub(crate) struct Written {
    from: *mut c_void,
    len: usize,
}

impl FromC for Written {
    type Raw = *const c_void;

    /// # Safety
    ///
    /// The arguments must meet the type's invariants.
    #[inline(always)]
    unsafe fn from_c(from: Self::Raw, len: usize) -> Self {
        Self {
            from: from.cast_mut(),
            len,
        }
    }
}

impl Source for Written {
    #[inline(always)]
    fn written(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn get(&self, offset: usize, into: &mut [u8]) -> Option<()> {
        let from = within(self.from, self.len, offset, into.len())?;
        if self.from.is_null() {
            into.fill(0);
        } else {
            // SAFETY: By the check and the type invariant the bytes are readable, and are not `into`.
            unsafe { abi::safefetch_copy(into.as_mut_ptr().cast(), from.cast(), into.len()) };
        }
        Some(())
    }
}

impl<T> FromC for &[T] {
    type Raw = *const T;

    /// # Safety
    ///
    /// `first` must point to `count` values that do not change, even if that is zero.
    #[inline(always)]
    unsafe fn from_c(first: Self::Raw, count: usize) -> Self {
        // SAFETY: The caller vouches for the array.
        unsafe { slice::from_raw_parts(first, count) }
    }
}
