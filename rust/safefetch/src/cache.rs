// SPDX-License-Identifier: GPL-2.0

//! The cache, and its quick path. `fetch.rs` has the general one, and `write.rs` the writes.

use crate::{
    budget::Budget,
    fingerprint::Windows,
    index::{Extent, RangeIndex, Store},
    limits::Limits,
    region::{Place, Region},
    snapshot::Snapshots,
    Destination, Error, Platform, Result, HEAD_SIZE, PAGE_SIZE,
};

/// The user bytes that one scope has fetched.
///
/// The head and the linear index are part of the value, so a scope that fits in them allocates
/// nothing.
///
/// # Invariants
///
/// - The extents in `index` are not empty, and those that are kept are committed in `region`.
/// - A cached byte changes only by the call's own write, and is forgotten only with its scope.
#[repr(C)]
pub(crate) struct Cache<P: Platform> {
    pub(crate) region: Region<P>,
    pub(crate) index: RangeIndex<P>,
    pub(crate) windows: Windows,
    pub(crate) snapshots: Snapshots,
    pub(crate) budget: Budget<P>,
}

/// What the quick path has found for a whole fetch.
pub(crate) enum Quick<'a> {
    /// Its bytes.
    Hit(&'a [u8]),
    /// Space that already counts as its bytes. The caller fills it, and [trims](Cache::trim) it.
    Miss(&'a mut [u8]),
}

/// What the cache has at an address.
pub(crate) enum Piece<'a> {
    /// These bytes, and maybe more.
    Kept(&'a [u8]),
    /// No bytes up to this address, although they have been fetched.
    Folded(u64),
    /// Nothing up to this address.
    Gap(u64),
}

/// Returns the end of the `len` bytes at `addr`, if the quick path could take them.
#[inline(always)]
fn end_of_small(addr: u64, len: usize) -> Option<u64> {
    // User space has only the lower half, where the end cannot wrap around.
    (matches!(len, 1..=HEAD_SIZE) && addr as i64 >= 0).then(|| addr.wrapping_add(len as u64))
}

impl<P: Platform> Cache<P> {
    /// A cache that takes nothing until it is [reset](Self::reset).
    pub(crate) const EMPTY: Self = Self {
        region: Region::new(),
        index: RangeIndex::new(),
        windows: Windows::NONE,
        snapshots: Snapshots::NONE,
        budget: Budget::new(),
    };

    /// Forgets a scope that has taken only the quick path.
    #[inline(always)]
    pub(crate) fn wipe(&mut self) {
        self.index.clear_list();
        self.region.wipe_head(0);
    }

    /// Forgets any scope, and frees what it has taken.
    #[inline(always)]
    pub(crate) fn release(&mut self) {
        self.index.clear_list();
        self.region.release(self.budget.limits.wipe_with);
        if cfg!(feature = "snapshot") {
            self.snapshots = Snapshots::NONE;
        }
        if self.budget.held() != 0 {
            self.free();
        }
    }

    #[inline(never)]
    fn free(&mut self) {
        P::count_scope(self.budget.held());
        self.index.reset(self.budget.limits.threshold);
        if self.windows.in_use() {
            self.index.wipe_list();
            self.windows = Windows::NONE;
        }
        self.region.free_buffers();
        self.budget.refund();
    }

    /// Forgets any scope, and sets the limits for those to come.
    pub(crate) fn reset(&mut self, limits: Limits) {
        self.release();
        self.index.reset(limits.threshold);
        self.budget.limits = limits;
    }

    /// Makes the `len` bytes at `addr` a [`Quick::Miss`] and all that is cached, if they fit.
    ///
    /// The cache must have been wiped, and have a list.
    #[inline(always)]
    pub(crate) fn first(&mut self, addr: u64, len: usize) -> Option<&mut [u8]> {
        end_of_small(addr, len)?;
        let space = self.region.claim_first(len)?;
        let extent = Extent::new(addr, len, Store::Kept(Place::ZERO), 0);
        self.index.append(0, extent)?;
        Some(space)
    }

    /// Serves the `len` bytes at `addr` from the head, if they lie in one extent or in none.
    #[inline(always)]
    pub(crate) fn quick(&mut self, addr: u64, len: usize) -> Option<Quick<'_>> {
        let end = end_of_small(addr, len)?;
        if let Some(extent) = self.index.list_overlap(addr, end) {
            return Self::in_head(&mut self.region, extent, addr, end).map(|b| Quick::Hit(b));
        }
        let (count, place) = (self.index.list_len(), self.region.head_next());
        if !self.index.list_has_room(count) {
            return None;
        }
        let space = self.region.claim(len as u32)?;
        let extent = Extent::new(addr, len, Store::Kept(place), 0);
        self.index.append(count, extent)?;
        Some(Quick::Miss(space))
    }

    /// Reads the start of an uncached string into the head, as [`Region::read_string`] does.
    ///
    /// If `IS_FIRST`, the cache must have been wiped, and have a list.
    #[inline(always)]
    pub(crate) fn string<const IS_FIRST: bool>(
        &mut self,
        to: &mut P::Destination<'_>,
        addr: u64,
    ) -> Option<(&[u8], usize)> {
        // Leaving out the last byte of the page keeps the end from wrapping around.
        let mut most = to.wanted().min(!addr as usize % PAGE_SIZE);
        let (mut count, mut place) = (0, Place::ZERO);
        if !IS_FIRST {
            (count, place) = (self.index.list_len(), self.region.head_next());
            let gap_end = self.index.list_meet(addr, addr.wrapping_add(1)).err();
            let gap_end = gap_end.filter(|_| self.index.list_has_room(count))?;
            most = most.min(gap_end.wrapping_sub(addr) as usize);
        }
        let (bytes, len) = self.region.read_string(to, place, addr, most)?;
        if !bytes.is_empty() {
            let extent = Extent::new(addr, bytes.len(), Store::Kept(place), 0);
            self.index.append(count, extent)?;
        }
        Some((bytes, len))
    }

    /// Returns whether it takes no search to see that there are `len` bytes at `addr`, all uncached.
    #[inline(always)]
    pub(crate) fn lacks(&self, addr: u64, len: usize) -> bool {
        let end = addr.checked_add(len as u64).filter(|&end| end != addr);
        self.index.is_list() && end.is_some_and(|end| self.index.list_overlap(addr, end).is_none())
    }

    /// Returns the bytes `addr..end`, if `extent` has them all and is in the head.
    #[inline(always)]
    pub(crate) fn in_head<'a>(
        region: &'a mut Region<P>,
        extent: &Extent,
        addr: u64,
        end: u64,
    ) -> Option<&'a mut [u8]> {
        if addr < extent.start() || end > extent.end() {
            return None;
        }
        region.in_head(extent.tail::<P>(addr).0, end.wrapping_sub(addr) as usize)
    }

    /// Gives back the last `count` bytes of a [`Quick::Miss`], which did not arrive.
    #[inline(always)]
    pub(crate) fn trim(&mut self, count: usize) -> Option<()> {
        self.region.trim_head(count)?;
        self.index.trim(count)
    }

    /// Looks `addr` up for someone who may change nothing.
    pub(crate) fn piece(&mut self, addr: u64) -> Result<Piece<'_>> {
        let slot = self.index.seek(addr)?;
        let Some(extent) = slot.covering() else {
            return slot.gap_end().map(Piece::Gap);
        };
        let Store::Kept(_) = extent.store() else {
            return Ok(Piece::Folded(extent.end()));
        };
        let (place, len) = extent.tail::<P>(addr);
        match self.region.leading(place, len) {
            Err(Error::Memory | Error::Poisoned) => Ok(Piece::Folded(extent.end())),
            found => found.map(Piece::Kept),
        }
    }
}
