// SPDX-License-Identifier: GPL-2.0

//! Fingerprints, which stand in for the bytes that a scope has no budget to keep.
//!
//! Such bytes are read into a *window*, a buffer of one page that holds one extent, and are kept
//! like any others until the window is needed again. Only then is the extent *folded* into its
//! fingerprint. A later fetch *loads* it: reads it into a window again, and goes on only if the
//! fingerprint is the same. So the bytes that are checked are the bytes that are delivered, and a
//! run of small fetches costs one hash for each page.

use crate::{
    budget::Budget,
    index::{Extent, RangeIndex, Store},
    region::{Place, Region},
    spans::rest_of_page,
    Class, Error, Platform, Result, PAGE_SIZE,
};
use core::num::NonZeroU64;

/// The windows of a scope: enough for a few interleaved passes, and for both ends of a write.
const WINDOWS: usize = 4;

/// The bytes that NH takes at a time.
const PAIR: usize = 16;

/// The words of a [`Key`]: six for the last step, and then one for each word of a page.
pub const KEY_WORDS: usize = 6 + PAGE_SIZE / 8;

/// Uniformly random words, which user space never learns.
pub type Key = [u64; KEY_WORDS];

/// A keyed hash of at most a page.
///
/// It is NH with 64-bit words (Black, Halevi, Krawczyk, Krovetz and Rogaway, 1999), whose 128 bits
/// are cut down by Dietzfelbinger's multiply-add-shift (1996). Two different inputs of one length
/// that are chosen without the key collide with a probability of at most 2<sup>-64</sup> in the
/// first step and 2<sup>-63</sup> in the second.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fingerprint(pub(crate) u64);

impl Fingerprint {
    pub(crate) const BITS: u32 = 63;

    fn of(key: &Key, bytes: &[u8]) -> Self {
        let mut hasher = Hasher::new(key);
        hasher.update(bytes);
        hasher.finish()
    }
}

/// A [`Fingerprint`] in the making.
pub(crate) struct Hasher<'a> {
    key: &'a Key,
    /// The words of the key that NH has yet to use.
    unused: &'a [u64],
    sum: u128,
}

impl<'a> Hasher<'a> {
    pub(crate) fn new(key: &'a Key) -> Self {
        let [_, _, _, _, _, _, unused @ ..] = key;
        Self {
            key,
            unused,
            sum: 0,
        }
    }

    /// Adds `bytes`. Every piece but the last must be a multiple of 16 bytes.
    pub(crate) fn update(&mut self, mut bytes: &[u8]) {
        while let Some((line, rest)) = bytes.split_first_chunk::<{ 8 * PAIR }>() {
            self.add::<16>(line);
            bytes = rest;
        }
        for piece in bytes.chunks(PAIR) {
            let mut pair = [0; PAIR];
            pair.iter_mut()
                .zip(piece)
                .for_each(|(to, from)| *to = *from);
            self.add::<2>(&pair);
        }
    }

    /// Adds the `WORDS` words of `bytes`. With a constant count, the loop is unrolled.
    #[inline(always)]
    fn add<const WORDS: usize>(&mut self, bytes: &[u8]) {
        let Some((keys, unused)) = self.unused.split_first_chunk::<WORDS>() else {
            return;
        };
        self.unused = unused;
        for (pair, keys) in bytes.chunks_exact(PAIR).zip(keys.chunks_exact(2)) {
            if let (Some(low), Some(high), [a, b]) = (pair.first_chunk(), pair.last_chunk(), keys) {
                let low = u64::from_le_bytes(*low).wrapping_add(*a);
                let high = u64::from_le_bytes(*high).wrapping_add(*b);
                let product = u128::from(low).wrapping_mul(high.into());
                self.sum = self.sum.wrapping_add(product);
            }
        }
    }

    pub(crate) fn finish(self) -> Fingerprint {
        let wide = |low: u64, high: u64| u128::from(high) << 64 | u128::from(low);
        let [a0, a1, b0, b1, c0, c1, ..] = *self.key;
        let low = wide(a0, a1).wrapping_mul((self.sum as u64).into());
        let high = wide(b0, b1).wrapping_mul(self.sum >> 64);
        let mixed = low.wrapping_add(high).wrapping_add(wide(c0, c1));
        Fingerprint((mixed >> (u128::BITS - Fingerprint::BITS)) as u64)
    }
}

#[derive(Clone, Copy)]
struct Window {
    /// Never the head, whose place is zero.
    place: NonZeroU64,
    /// The start of the extent that was last put here.
    start: u64,
}

impl Window {
    fn place(self) -> Place {
        Place(self.place.get())
    }
}

/// The windows of a scope.
///
/// # Invariants
///
/// - An extent that is kept in a window starts at its place, and has its `start`.
/// - `key` is set with the first window, and then stays. Getting it can take a lock, which a write
///   may not.
pub(crate) struct Windows {
    windows: [Option<Window>; WINDOWS],
    /// The one to reuse next.
    turn: usize,
    /// One that holds no extent.
    vacant: Option<Place>,
    key: Option<&'static Key>,
}

impl Windows {
    pub(crate) const NONE: Self = Self {
        windows: [None; WINDOWS],
        turn: 0,
        vacant: None,
        key: None,
    };

    /// Returns whether there can be a fingerprint.
    #[inline]
    pub(crate) fn in_use(&self) -> bool {
        self.windows.first().is_some_and(Option::is_some)
    }

    pub(crate) fn key(&self) -> Result<&'static Key> {
        self.key.ok_or(Error::Broken)
    }

    /// Returns a place for up to `len` bytes of a gap at `addr`, and how many of them fit there.
    ///
    /// `before` is the extent before the gap. Unless the bytes can join it they need a window of
    /// their own, and if none is vacant the result is `None`.
    #[inline]
    pub(crate) fn reserve(
        &self,
        before: Option<Extent>,
        addr: u64,
        len: usize,
        tag: u32,
    ) -> Option<(Place, usize)> {
        // An extent stays within a page, so that loading it touches no other.
        let offset = addr as usize % PAGE_SIZE;
        let len = len.min(rest_of_page(offset));
        let joined = before
            .filter(|extent| extent.len() <= offset)
            .and_then(|extent| {
                let place = extent.place().plus(extent.len());
                let mut windows = self.windows.iter().flatten();
                let windowed = windows.any(|window| window.place() == extent.place());
                (windowed && extent.continues(addr, place, tag)).then_some(place)
            });
        Some((joined.or(self.vacant)?, len))
    }

    /// Notes that an extent that starts at `start` is now kept at `place`, if that was vacant.
    #[inline]
    pub(crate) fn occupy(&mut self, place: Place, start: u64) {
        if self.vacant == Some(place) {
            self.vacant = None;
            let mut windows = self.windows.iter_mut().flatten();
            if let Some(window) = windows.find(|window| window.place() == place) {
                window.start = start;
            }
        }
    }

    /// Adds a window if there are not enough. That may fail, unless it is the first.
    pub(crate) fn grow<P: Platform>(
        &mut self,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
    ) -> Result {
        if self.vacant.is_some() {
            return Ok(());
        }
        match self.add_up_to(WINDOWS, region, budget, class) {
            Err(Error::Budget | Error::Memory) if self.in_use() => Ok(()),
            added => added.map(drop),
        }
    }

    /// Returns whether there are windows for both ends of a write, which cannot allocate them.
    pub(crate) fn prepare_for_writes<P: Platform>(
        &mut self,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
    ) -> bool {
        loop {
            match self.add_up_to(2, region, budget, Class::Iter) {
                Ok(true) => {}
                added => return added.is_ok(),
            }
        }
    }

    /// Adds a window if there are fewer than `most`, and returns whether there were.
    fn add_up_to<P: Platform>(
        &mut self,
        most: usize,
        region: &mut Region<P>,
        budget: &mut Budget<P>,
        class: Class,
    ) -> Result<bool> {
        let Some(unused) = self.windows.iter_mut().take(most).find(|w| w.is_none()) else {
            return Ok(false);
        };
        let place = region.add_window(budget, class)?;
        *unused = NonZeroU64::new(place.0).map(|place| Window { place, start: 0 });
        self.vacant = Some(place);
        self.key.get_or_insert_with(P::key);
        Ok(true)
    }

    /// Makes a window vacant, other than the one at `spare`, and returns it if there is one.
    pub(crate) fn vacate<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &Region<P>,
        spare: Option<Place>,
    ) -> Result<Option<Place>> {
        for _ in 0..WINDOWS {
            if self.vacant.is_some() {
                break;
            }
            let window = self.windows.get(self.turn % WINDOWS).copied().flatten();
            self.turn = self.turn.wrapping_add(1);
            let Some(window) = window.filter(|window| Some(window.place()) != spare) else {
                continue;
            };
            // The extent is gone if it was tiny, and has been moved.
            let mut slot = index.seek(window.start)?;
            if let Some(extent) = slot.covering().filter(|e| e.place() == window.place()) {
                let bytes = region.bytes(window.place(), extent.len());
                let fingerprint = Fingerprint::of(self.key()?, bytes.ok_or(Error::Broken)?);
                slot.set_store(Store::Hashed(fingerprint))?;
            }
            self.vacant = Some(window.place());
        }
        Ok(self.vacant)
    }

    /// Reads the folded `extent` again into a window other than `spare`, and keeps it there.
    ///
    /// Returns `false` after a fault or without a window. If the bytes are not the same, the
    /// extent is lost.
    pub(crate) fn load<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &mut Region<P>,
        extent: &Extent,
        spare: Option<Place>,
    ) -> Result<bool> {
        let Some(place) = self.vacate(index, region, spare)? else {
            return Ok(false);
        };
        let bytes = region.read(place, extent.start(), extent.len());
        let bytes = bytes.ok_or(Error::Broken)?;
        if bytes.len() < extent.len() {
            return Ok(false);
        }
        let mut slot = index.seek(extent.start())?;
        if extent.store() != Store::Hashed(Fingerprint::of(self.key()?, bytes)) {
            slot.set_store(Store::Lost)?;
            return Err(Error::Changed);
        }
        // INVARIANT: The window learns of the extent.
        self.occupy(place, extent.start());
        slot.set_store(Store::Kept(place)).map(|()| true)
    }
}
