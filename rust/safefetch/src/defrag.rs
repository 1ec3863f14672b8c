// SPDX-License-Identifier: GPL-2.0

//! Defragmentation: keeping overlapping and adjacent fetches in few extents.
//!
//! Cached bytes stay where they are and only the gaps between them are read. Copying their union
//! instead would take quadratic time and memory under a sliding window. Pieces coalesce in constant
//! time. A gap joins an extent beside it if their bytes are stored side by side, and a tiny
//! extent is moved so as to join the one before it.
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

/// Which of its neighbours a new piece may join.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Join {
    Neither,
    Previous,
    Either,
}

/// Returns the extent of `len` bytes from the gap at `slot`, if they are stored at `place`.
#[inline(always)]
pub(crate) fn piece(slot: &Slot<'_>, place: Place, len: usize, tag: u32) -> Extent {
    Extent::new(slot.addr(), len, Store::Kept(place), tag)
}

/// Returns whether `piece` continues the extent before its gap.
#[inline(always)]
pub(crate) fn continues(slot: &mut Slot<'_>, piece: &Extent) -> bool {
    slot.current().is_some_and(|last| last.continues(piece))
}

/// Returns whether the extent after the gap continues `piece`.
#[inline(always)]
pub(crate) fn precedes(slot: &mut Slot<'_>, piece: &Extent) -> bool {
    slot.next().is_some_and(|next| piece.continues(next))
}

/// Returns whether `piece` can be recorded, or any start of it.
#[inline(always)]
pub(crate) fn has_room(slot: &mut Slot<'_>, piece: &Extent, join: Join) -> bool {
    !slot.is_full() || join != Join::Neither && continues(slot, piece)
}

/// Records `piece`, whose bytes have been committed.
#[inline(always)]
pub(crate) fn record(mut slot: Slot<'_>, mut piece: Extent, join: Join) -> Result {
    if join != Join::Neither && continues(&mut slot, &piece) {
        let last = slot.current().ok_or(Error::Broken)?;
        last.set_len(last.len().wrapping_add(piece.len()));
    } else if join == Join::Either && precedes(&mut slot, &piece) {
        let next = slot.next().ok_or(Error::Broken)?;
        piece.set_len(piece.len().wrapping_add(next.len()));
        *next = piece;
    } else if piece.len() != 0 {
        slot.insert(piece)?;
    }
    Ok(())
}

/// Moves the extent at `slot` onto the end of the one before it, if it is tiny, the two are
/// adjacent, and `class` would put its next bytes there anyway.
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
    let moved = Extent::new(tiny.start(), tiny.len(), Store::Kept(place), tiny.tag());
    if !previous.continues(&moved) || !region.is_next(class, place, tiny.len()) {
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
