// SPDX-License-Identifier: GPL-2.0

//! Defragmentation: keeping overlapping and adjacent fetches in few extents.
//!
//! Cached bytes stay where they are and only the gaps between them are read. Copying their union
//! instead would take quadratic time and memory under a sliding window. Pieces coalesce in two ways,
//! both in constant time: a gap joins the extent before it if their bytes are stored side by side,
//! and a tiny extent is moved so as to join the one before it.
//!
//! Nothing here changes what is known of a cached byte, or leaves an empty extent.

use crate::{
    index::{
        extent::{Extent, Store},
        run::Slot,
    },
    prelude::*,
    region::{place::Place, Region},
};

/// Returns whether bytes of the gap at `slot` can be recorded, if they are stored at `place`.
#[inline(always)]
pub(crate) fn has_room(slot: &mut Slot<'_>, place: Place, tag: u32) -> bool {
    !slot.is_full() || slot.continued(place, tag).is_some()
}

/// Records that the first `len` bytes of the gap at `slot` are at `place`, and have been committed.
#[inline(always)]
pub(crate) fn record(mut slot: Slot<'_>, place: Place, len: usize, tag: u32) -> Result {
    if let Some(extent) = slot.continued(place, tag) {
        extent.set_len(extent.len().wrapping_add(len));
    } else if len != 0 {
        let extent = Extent::new(slot.addr(), len, Store::Kept(place), tag);
        slot.insert(extent)?;
    }
    Ok(())
}

/// Moves the extent at `slot` onto the end of the one before it, if it is tiny, the two are adjacent,
/// and `class` would put its next bytes there anyway.
#[inline]
pub(crate) fn absorb<P: Platform>(
    mut slot: Slot<'_>,
    region: &mut Region<P>,
    class: Class,
) -> Result {
    let tiny = *slot.current().ok_or(Error::Broken)?;
    let Some(previous) = slot.previous().filter(|_| tiny.len() <= ABSORB_MAX) else {
        return Ok(());
    };
    let place = previous.place().plus(previous.len());
    let adjacent = previous.continues(tiny.start(), place, tiny.tag());
    if !adjacent || !region.is_next(class, place, tiny.len()) {
        return Ok(());
    }
    // The two places cannot be borrowed together.
    let mut scratch = Scratch::<ABSORB_MAX>::new();
    let bytes = scratch.first(tiny.len());
    P::copy(
        bytes,
        region
            .bytes(tiny.place(), tiny.len())
            .ok_or(Error::Broken)?,
    );
    P::copy(region.space(place, tiny.len()).ok_or(Error::Broken)?, bytes);
    region.commit(class, place, tiny.len());
    previous.set_len(previous.len().wrapping_add(tiny.len()));
    slot.remove()
}
