// SPDX-License-Identifier: GPL-2.0

//! User memory and the caller's buffers, none of which a Rust reference may cover while it changes.

use crate::{
    abi::{self, FromC},
    kernel::Kernel,
};
use core::{ffi::c_void, marker::PhantomData, ops::Deref, slice};
use safefetch::{Source, PAGE_SIZE};

/// Reads live user memory at any `addr`, and returns how many of `len` bytes came before a fault.
///
/// # Safety
///
/// `to` must be valid for writes of `len` bytes.
#[inline(always)]
pub(crate) unsafe fn read_user(to: *mut u8, addr: u64, len: usize) -> usize {
    // SAFETY: The helper takes any user address, and writes only `len` bytes at `to`.
    unsafe { abi::safefetch_read_user(to.cast(), addr, len) }
}

/// Returns `start + offset`, if the `count` bytes from there lie within the `len` at `start`.
#[inline(always)]
fn within(start: *mut c_void, len: usize, offset: usize, count: usize) -> Option<*mut u8> {
    let fits = offset <= len && count <= len.wrapping_sub(offset);
    fits.then(|| start.cast::<u8>().wrapping_add(offset))
}

/// The mark of a destination that may be pinned. No slice is long enough to have it.
const PINNABLE: usize = (cfg!(CONFIG_SAFEFETCH_PIN) as usize) << abi::SAFEFETCH_PINNABLE_BIT;

/// Where a fetch goes.
///
/// # Invariants
///
/// - `to` is null, which discards what is put there, or is valid for writes of the wanted bytes for
///   `'a` and is no part of any workspace.
/// - `len` has [`PINNABLE`] only if the sink has promised not to change a page that is pinned.
pub(crate) struct Destination<'a> {
    to: *mut c_void,
    len: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl FromC for Destination<'_> {
    type Raw = abi::safefetch_bytes;

    /// # Safety
    ///
    /// `raw` must meet the type's invariants.
    #[inline(always)]
    unsafe fn from_c(raw: Self::Raw) -> Self {
        Self {
            to: raw.start,
            len: raw.len,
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
    #[inline(always)]
    fn at(&self, offset: usize, count: usize) -> Option<*mut u8> {
        let len = safefetch::Destination::wanted(self);
        within(self.to, len, offset, count).filter(|_| !self.to.is_null())
    }
}

impl safefetch::Destination<Kernel> for Destination<'_> {
    #[inline(always)]
    fn wanted(&self) -> usize {
        self.len & !PINNABLE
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
        Some(unsafe { abi::safefetch_read_through(to.cast(), addr, len, into.as_mut_ptr().cast()) })
    }

    fn stream_and_pin(
        &mut self,
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<PinnedPage, usize>> {
        let pinnable = self.len != self.wanted();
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
    type Raw = abi::safefetch_bytes;

    /// # Safety
    ///
    /// `raw` must meet the type's invariants.
    #[inline(always)]
    unsafe fn from_c(raw: Self::Raw) -> Self {
        Self {
            from: raw.start,
            len: raw.len,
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

impl FromC for &[abi::safefetch_bytes] {
    type Raw = abi::safefetch_segments;

    /// # Safety
    ///
    /// `raw.first` must point to `raw.count` values that do not change, even if that is zero.
    #[inline(always)]
    unsafe fn from_c(raw: Self::Raw) -> Self {
        // SAFETY: The caller vouches for the array.
        unsafe { slice::from_raw_parts(raw.first, raw.count) }
    }
}
