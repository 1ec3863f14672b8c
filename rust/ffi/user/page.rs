// SPDX-License-Identifier: GPL-2.0

//! Copying out of a page that something else owns. No Rust reference ever covers one.

use crate::{bindings, space::Space};
use core::ffi::c_void;

pub(super) const PAGE_SIZE: usize = bindings::SAFEFETCH_PAGE_SIZE as usize;

/// The kernel's address of a page.
///
/// # Invariants
///
/// The page stays alive while this value does, and every byte of it has been written.
pub(super) struct Page(pub(super) *const c_void);

impl Page {
    /// Fills `into` from `offset` on. Fails if the page is too short, or has a memory error.
    pub(super) fn read(self, offset: usize, into: Space<'_>) -> bool {
        if offset >= PAGE_SIZE || into.len() > PAGE_SIZE.wrapping_sub(offset) {
            return false;
        }
        let (to, from) = (into.start(), self.0.wrapping_byte_add(offset));
        // SAFETY: By the checks and the invariants of both types, the bytes lie in a live page, and
        // `into` has room for them.
        to.is_null() || unsafe { bindings::safefetch_read_page(to, from, into.len()) }
    }
}
