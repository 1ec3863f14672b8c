// SPDX-License-Identifier: GPL-2.0

//! An entry of the index: a range of user addresses, and what is known of its bytes.

use crate::{hash::Fingerprint, prelude::*, region::place::Place};

const HASHED: u64 = 1 << Fingerprint::BITS;
const LOST: u64 = HASHED - 1;

/// What is known of an extent's bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Store {
    /// They lie side by side from this place on.
    Kept(Place),
    /// They have this fingerprint.
    Hashed(Fingerprint),
    /// Nothing, so they can never be fetched again.
    Lost,
}

impl Store {
    const fn pack(self) -> u64 {
        match self {
            Self::Kept(place) => place.0,
            Self::Hashed(fingerprint) => HASHED | fingerprint.0,
            Self::Lost => LOST,
        }
    }
}

/// What an index has at an address.
#[derive(Clone, Copy)]
pub(crate) enum Found {
    Extent(Extent),
    /// Nothing, up to this address.
    Gap(u64),
}

/// User bytes that a scope has fetched.
///
/// # Invariants
///
/// `start + len` does not overflow.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    start: u64,
    /// A packed [`Store`]. As an enum it would make a fingerprint cost over 1% of its page.
    store: u64,
    len: u32,
    /// An observer's mark. Extents are joined only if their tags are equal.
    tag: u32,
}

impl Extent {
    /// An entry that sorts after every extent.
    pub(crate) const VACANT: Self = Self::new(u64::MAX, 0, Store::Kept(Place::ZERO), 0);

    pub(crate) const fn new(start: u64, len: usize, store: Store, tag: u32) -> Self {
        Self {
            start,
            store: store.pack(),
            len: len as u32,
            tag,
        }
    }

    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    pub(crate) fn end(&self) -> u64 {
        self.start.wrapping_add(self.len.into())
    }

    pub(crate) fn span(&self) -> Span {
        Span::new(self.start, self.end())
    }

    pub(crate) fn tag(&self) -> u32 {
        self.tag
    }

    pub(crate) fn store(&self) -> Store {
        match self.store {
            ..=0x3fff_ffff_ffff_ffff => Store::Kept(Place(self.store)),
            HASHED.. => Store::Hashed(Fingerprint(self.store & !HASHED)),
            _ => Store::Lost,
        }
    }

    pub(crate) fn set_store(&mut self, store: Store) {
        self.store = store.pack();
    }

    /// Returns where the bytes are. Unless they are kept, no buffer has that place.
    pub(crate) fn place(&self) -> Place {
        Place(self.store)
    }

    /// Returns whether the kept extent `next` can become part of this one.
    pub(crate) fn continues(&self, next: &Self) -> bool {
        self.end() == next.start
            && self.store.saturating_add(self.len.into()) == next.store
            && self.tag == next.tag
    }

    /// Changes the length, when bytes that [continue](Self::continues) the extent come or go.
    pub(crate) fn set_len(&mut self, len: usize) {
        self.len = len as u32;
    }

    /// Returns the place and the number of the bytes from `addr`, which must be inside, to the end.
    ///
    /// User space chooses `addr`, and the CPU may get here having guessed that it is inside. So an
    /// offset outside is masked to zero, with no branch. Hiding the values keeps the compiler,
    /// which has seen the real check, from dropping the mask.
    #[inline(always)]
    pub(crate) fn tail<P: Host>(&self, addr: u64) -> (Place, usize) {
        let offset = P::hide(addr.wrapping_sub(self.start));
        let last = u64::from(self.len).wrapping_sub(1);
        let inside = !((offset | last.wrapping_sub(offset)) as i64) >> 63;
        let offset = (offset & P::hide(inside as u64)) as usize;
        let place = Place(self.store.saturating_add(offset as u64));
        (place, self.len().wrapping_sub(offset))
    }
}
