// SPDX-License-Identifier: GPL-2.0

//! Defragmentation: keeping overlapping and adjacent fetches in few extents.
//!
//! Cached bytes stay where they are and only the gaps between them are read. Copying their union
//! instead would take quadratic time and memory under a sliding window. Pieces coalesce in two ways,
//! both in constant time: a gap joins the extent before it if their bytes are stored side by side,
//! and a tiny extent is moved so as to join the one before it.

use crate::{
    index::{Extent, Slot, Store},
    region::{Place, Region},
    Class, Error, Platform, Result,
};
use core::hint::black_box;

/// The longest extent that is moved to coalesce it. The copy is smaller than the entry it frees.
const ABSORB_MAX: usize = 16;

/// One position in an index, at which extents are made and joined.
///
/// # Invariants
///
/// No operation changes what is known of a cached byte, or leaves an empty extent.
pub(crate) struct Defragmenter<'a> {
    slot: Slot<'a>,
    tag: u32,
}

impl<'a> Defragmenter<'a> {
    /// Works at `slot`, for a fetch that has `tag`.
    #[inline(always)]
    pub(crate) fn new(slot: Slot<'a>, tag: u32) -> Self {
        Self { slot, tag }
    }

    /// Returns whether bytes of the gap that are stored at `place` can be recorded.
    #[inline(always)]
    pub(crate) fn has_room(&mut self, place: Place) -> bool {
        !self.slot.is_full() || self.slot.continued(place, self.tag).is_some()
    }

    /// Records that the first `len` bytes of the gap are at `place`, and have been committed.
    #[inline(always)]
    pub(crate) fn record(mut self, place: Place, len: usize) -> Result {
        if let Some(extent) = self.slot.continued(place, self.tag) {
            extent.set_len(extent.len().wrapping_add(len));
            return Ok(());
        }
        if len == 0 {
            return Ok(());
        }
        let extent = Extent::new(self.slot.addr(), len, Store::Kept(place), self.tag);
        self.slot.insert(extent)
    }

    /// Moves the current extent onto the end of the one before it, if it is tiny, the two are
    /// adjacent, and `class` would put its next bytes there anyway.
    #[inline]
    pub(crate) fn absorb<P: Platform>(mut self, region: &mut Region<P>, class: Class) -> Result {
        let tiny = *self.slot.current().ok_or(Error::Broken)?;
        let mut room = [0; ABSORB_MAX];
        let (Some(previous), Some(bytes)) = (self.slot.previous(), room.get_mut(..tiny.len()))
        else {
            return Ok(());
        };
        let place = previous.place().plus(previous.len());
        if !previous.continues(tiny.start(), place, tiny.tag())
            || !region.is_next(class, place, tiny.len())
        {
            return Ok(());
        }
        // A frozen one stays where it is.
        let Some(kept) = region.bytes(tiny.place(), tiny.len()) else {
            return Ok(());
        };
        P::copy(bytes, kept);
        region.put(place, bytes).ok_or(Error::Broken)?;
        bytes.fill(0);
        black_box(bytes);
        region.commit(class, place, tiny.len());
        // INVARIANT: The same bytes are cached, now as part of `previous`.
        previous.set_len(previous.len().wrapping_add(tiny.len()));
        self.slot.remove()
    }
}
