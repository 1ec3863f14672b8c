// SPDX-License-Identifier: GPL-2.0

//! Frozen user pages.

use crate::{
    abi::{self, export},
    kernel::Kernel,
    memory::Block,
    task::Current,
    user::{within, Destination},
};
use core::{ffi::c_void, mem::size_of_val, ptr};
use safefetch::{Counter, Need, Platform, Scope, PAGE_SIZE};

type Page = [u8; PAGE_SIZE];

const REASONS: [(abi::safefetch_declined, Counter); 7] = [
    (abi::SAFEFETCH_DECLINED_ATOMIC, Counter::DeclinedAtomic),
    (abi::SAFEFETCH_DECLINED_LOCKED, Counter::DeclinedLocked),
    (abi::SAFEFETCH_DECLINED_MAPPING, Counter::DeclinedMapping),
    (abi::SAFEFETCH_DECLINED_ABSENT, Counter::DeclinedAbsent),
    (abi::SAFEFETCH_DECLINED_PINNED, Counter::DeclinedPinned),
    (abi::SAFEFETCH_DECLINED_SHARED, Counter::DeclinedShared),
    (abi::SAFEFETCH_DECLINED_MOVABLE, Counter::DeclinedMovable),
];

export! {
    fn safefetch_scope_expect(from: u64, len: usize, scope + irq: Scope<Current>) {
        scope.expect(from, len);
    }
}

/// A private copy comes from the slab, which may align it only to a word.
#[inline(always)]
fn is_lost(page: *mut c_void) -> bool {
    page as usize % 2 != 0
}

/// The pages that were mapped from `start` on.
///
/// # Invariants
///
/// Each of `pages` is null, or points into a page that this value has from `safefetch_freeze` or
/// `safefetch_unshare`: to its start, unless it is lost. It is alive, and nothing else writes to it.
pub(crate) struct Frozen {
    pages: Block<[*mut c_void]>,
    start: u64,
}

impl Frozen {
    /// See [`Platform::freeze`].
    pub(crate) fn new(start: u64, count: usize) -> Option<(Self, usize)> {
        let Some(mut pages) = Block::array(Need::Optional, count, ptr::null_mut) else {
            Kernel::count(Counter::DeclinedNoRoom);
            return None;
        };
        // SAFETY: The helper takes any address, and writes only to the slice's elements.
        let found = unsafe { abi::safefetch_freeze(pages.as_mut_ptr(), pages.len(), start) };
        for (_, counter) in REASONS.iter().filter(|(bit, _)| found.declined & bit != 0) {
            Kernel::count(*counter);
        }
        let list = size_of_val(&*pages).checked_next_power_of_two();
        let held = found.held.saturating_add(list.unwrap_or(0));
        // INVARIANT: The helper has put a frozen page in each element that it has changed.
        (found.held != 0).then(|| (Self { pages, start }, held))
    }

    #[inline(always)]
    fn page(&self, number: usize) -> Option<*mut c_void> {
        (self.pages.get(number).copied()).filter(|&page| !page.is_null() && !is_lost(page))
    }
}

impl safefetch::Frozen<Kernel> for Frozen {
    #[inline(always)]
    fn has(&self, number: usize) -> bool {
        self.page(number).is_some()
    }

    #[inline(always)]
    fn read(&self, offset: usize, len: usize, to: &mut Destination<'_>, at: usize) -> Option<bool> {
        let page = self.page(offset / PAGE_SIZE)?;
        let from = within(page, PAGE_SIZE, offset % PAGE_SIZE, len)?;
        let to = to.at(at, len)?;
        // SAFETY: By the checks and the invariants of both types, the bytes lie in a page that is
        // alive, and `to` has room for them elsewhere.
        Some(unsafe { abi::safefetch_read_frozen(to.cast(), from.cast(), len) })
    }

    fn page_mut(&mut self, number: usize) -> Option<&mut Page> {
        self.page(number)?;
        let page = self.pages.get_mut(number)?;
        // SAFETY: By the check and the type invariant the page is ours to give up, and is not borrowed.
        let copy = unsafe { abi::safefetch_unshare(*page) };
        // INVARIANT: The copy takes its place, or else it is kept as lost.
        *page = match copy.is_null() {
            true => page.wrapping_byte_add(1),
            false => copy,
        };
        // SAFETY: The helper returns null, or a page that only this value can reach.
        unsafe { copy.cast::<Page>().as_mut() }
    }

    fn is_mapped(&self, number: usize) -> bool {
        let addr = self
            .start
            .wrapping_add(number.wrapping_mul(PAGE_SIZE) as u64);
        // SAFETY: The helper takes any address, and only compares the pointer.
        (self.pages.get(number)).is_some_and(|&page| unsafe { abi::safefetch_maps(addr, page) })
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        let (pages, count) = (self.pages.as_ptr(), self.pages.len());
        // SAFETY: By the type invariant the pages are ours to give up, and they are not used again.
        unsafe { abi::safefetch_release(pages, count, self.start) };
    }
}
