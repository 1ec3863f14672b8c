// SPDX-License-Identifier: GPL-2.0

//! User memory and the caller's buffer, neither of which a Rust reference may cover.

use crate::{
    abi,
    memory::{Kernel, PinnedPage},
    tag::Tag,
};
use core::ffi::c_void;
use safefetch::{Source, Transfer, PAGE_SIZE};

/// Returns whether `offset..offset + count` lies within `0..len`.
#[inline(always)]
fn within(offset: usize, count: usize, len: usize) -> bool {
    offset <= len && count <= len.wrapping_sub(offset)
}

/// Where a fetch goes. Bytes that would fall outside are dropped, whatever the core asks.
///
/// # Invariants
///
/// `to` is valid for writes of `len` bytes, and is no part of any cache. If `pinnable`, nothing
/// else writes to a page that the fetch fills while there is a reference to it.
pub(crate) struct Destination {
    pub(crate) to: *mut c_void,
    pub(crate) len: usize,
    pub(crate) pinnable: bool,
    pub(crate) tag: Tag,
}

impl Transfer<Kernel> for Destination {
    #[inline(always)]
    fn read(&mut self, addr: u64, into: &mut [u8]) -> usize {
        // SAFETY: The helper takes any user address, and writes only within `into`.
        unsafe { abi::safefetch_read_user(into.as_mut_ptr().cast(), addr, into.len()) }
    }

    #[inline(always)]
    fn deliver(&mut self, offset: usize, bytes: &[u8]) {
        if self.len != 0 && within(offset, bytes.len(), self.len) {
            let to = self.to.wrapping_byte_add(offset);
            // SAFETY: By the check and the type invariant `to` has room, and it cannot overlap
            // `bytes`, which the core takes from the cache.
            unsafe { abi::safefetch_copy(to, bytes.as_ptr().cast(), bytes.len()) };
        }
    }

    fn stream(&mut self, addr: u64, offset: usize, len: usize) -> usize {
        if !within(offset, len, self.len) {
            return 0;
        }
        let to = self.to.wrapping_byte_add(offset);
        // SAFETY: The helper takes any user address, and writes only `len` bytes at `to`. By the
        // check and the type invariant there is room for them.
        unsafe { abi::safefetch_read_user(to, addr, len) }
    }

    fn pin(&mut self) -> Option<PinnedPage> {
        if !self.pinnable || self.len != PAGE_SIZE {
            return None;
        }
        // SAFETY: By the type invariant `to` is a live buffer of a page's length.
        let backing = unsafe { abi::safefetch_pin(self.to) };
        // INVARIANT: A folio comes with a reference, and only if `to` is a page of it.
        (!backing.folio.is_null()).then(|| PinnedPage {
            page: self.to.cast(),
            backing,
        })
    }

    #[inline(always)]
    fn replayed(&mut self, addr: u64, bytes: &[u8], tag: Tag) {
        self.tag.replayed(addr, bytes, tag);
    }
}

/// What the kernel has just written to user memory.
///
/// # Invariants
///
/// `from` is null, which stands for zeros, or is valid for reads of `len` bytes and is no part of
/// any cache's own buffers.
pub(crate) struct Written {
    pub(crate) from: *const c_void,
    pub(crate) len: usize,
}

impl Source for Written {
    #[inline(always)]
    fn copy(&self, offset: usize, into: &mut [u8]) {
        if self.from.is_null() {
            into.fill(0);
        } else if within(offset, into.len(), self.len) {
            let from = self.from.wrapping_byte_add(offset);
            // SAFETY: By the check and the type invariant the bytes are readable, and they cannot
            // overlap `into`, which the core takes from the cache.
            unsafe { abi::safefetch_copy(into.as_mut_ptr().cast(), from, into.len()) };
        }
    }
}
