// SPDX-License-Identifier: GPL-2.0

//! Frozen user pages.

use super::{
    page::{Page, PAGE_SIZE},
    Destination,
};
use crate::{bindings, memory::Block, space::Space};
use core::{ffi::c_void, ptr};

/// The pages that were mapped from `start` on.
///
/// # Invariants
///
/// Each of `pages` is null, or points into a page that this value has from `safefetch_freeze` or
/// `safefetch_write_frozen`. It points to the start, or to the second byte if the page is lost.
pub(crate) struct Frozen {
    pages: Block<[*mut c_void]>,
    start: u64,
}

impl Frozen {
    /// Freezes what it can of the `count` pages at `start`, unless there is no memory to list them.
    ///
    /// The value is there only if it has a page.
    pub(crate) fn new(
        start: u64,
        count: usize,
    ) -> Option<(Option<Self>, bindings::safefetch_frozen)> {
        let mut pages = Block::array(bindings::SAFEFETCH_OPTIONAL, count, ptr::null_mut)?;
        // SAFETY: The helper takes any address in any context, and writes only to the elements.
        // It needs at least one, and a block is never empty.
        let found = unsafe { bindings::safefetch_freeze(pages.as_mut_ptr(), pages.len(), start) };
        // INVARIANT: The helper has put a frozen page in each element that it has changed.
        Some(((found.held != 0).then(|| Self { pages, start }), found))
    }

    /// Returns a page, unless it was not frozen or is lost.
    fn page(&self, number: usize) -> Option<*mut c_void> {
        // A private copy comes from the slab, which may align it only to a word.
        let usable = |page: &*mut c_void| !page.is_null() && *page as usize % 2 == 0;
        self.pages.get(number).copied().filter(usable)
    }

    pub(crate) fn has(&self, number: usize) -> bool {
        self.page(number).is_some()
    }

    /// Fills `into` from `offset` on, within one page, and returns whether that could be done.
    pub(crate) fn read(&self, offset: usize, into: Space<'_>) -> bool {
        // INVARIANT: By the type invariant the page is alive. It was mapped, so it has been
        // written.
        let page = self.page(offset / PAGE_SIZE).map(|page| Page(page));
        page.is_some_and(|page| page.read(offset % PAGE_SIZE, into))
    }

    /// Like [`read`](Self::read), and appends what fits of `len` bytes to `to`.
    pub(crate) fn deliver(&self, offset: usize, len: usize, to: &mut Destination<'_>) -> bool {
        let whole = self.read(offset, to.rest.first(len));
        if whole {
            // INVARIANT: These have just been written.
            to.rest.skip(len);
        }
        whole
    }

    /// Puts what fits of `bytes` in a private copy of the page at `offset`, or else loses the page.
    pub(crate) fn write(&mut self, offset: usize, bytes: &[u8]) {
        let (number, offset) = (offset / PAGE_SIZE, offset % PAGE_SIZE);
        let (from, len) = (bytes.as_ptr().cast(), PAGE_SIZE.wrapping_sub(offset));
        let (Some(page), Some(entry)) = (self.page(number), self.pages.get_mut(number)) else {
            return;
        };
        // SAFETY: By the type invariant the page is ours to give up. The bytes fit in it, and can
        // be read.
        let copy =
            unsafe { bindings::safefetch_write_frozen(page, offset, from, len.min(bytes.len())) };
        // INVARIANT: The copy takes the place of the page, or else that is kept as lost.
        *entry = match copy.is_null() {
            true => page.wrapping_byte_add(1),
            false => copy,
        };
    }

    /// Returns whether a read of user memory would now reach this very page.
    pub(crate) fn is_mapped(&self, number: usize) -> bool {
        let addr = (number.wrapping_mul(PAGE_SIZE) as u64).wrapping_add(self.start);
        // SAFETY: The helper takes any address in any context, and only compares the pointer.
        let maps = |page| unsafe { bindings::safefetch_maps(addr, page) };
        self.page(number).is_some_and(|page| maps(page))
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        let (pages, count) = (self.pages.as_ptr(), self.pages.len());
        // SAFETY: By the type invariant the pages are ours to give up, which any context may do.
        unsafe { bindings::safefetch_release(pages, count, self.start) };
    }
}
