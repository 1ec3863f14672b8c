// SPDX-License-Identifier: GPL-2.0

//! Fingerprints, which stand in for the bytes that a scope has no budget to keep.

use crate::prelude::*;
use core::iter::zip;

/// The bytes that NH takes at a time.
const PAIR: usize = 16;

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

    pub(crate) fn of(key: &Key, bytes: &[u8]) -> Self {
        let mut hasher = Hasher::new(key);
        hasher.update(bytes);
        hasher.finish()
    }

    /// Returns that of `len` bytes which are not at hand. `fill` supplies a few from each offset.
    #[cold]
    pub(crate) fn of_pieces(key: &Key, len: usize, mut fill: impl FnMut(usize, &mut [u8])) -> Self {
        let (mut hasher, mut offset) = (Hasher::new(key), 0);
        let mut scratch = Scratch::<SCRATCH>::new();
        while offset < len {
            let piece = scratch.first(len.wrapping_sub(offset));
            fill(offset, piece);
            hasher.update(piece);
            offset = offset.saturating_add(SCRATCH);
        }
        hasher.finish()
    }
}

/// A [`Fingerprint`] in the making.
struct Hasher<'a> {
    key: &'a Key,
    /// The words of the key that NH has yet to use.
    unused: &'a [u64],
    sum: u128,
}

impl<'a> Hasher<'a> {
    fn new(key: &'a Key) -> Self {
        let [_, _, _, _, _, _, unused @ ..] = key;
        Self {
            key,
            unused,
            sum: 0,
        }
    }

    /// Adds `bytes`. Every piece but the last must be a multiple of 16 bytes.
    fn update(&mut self, mut bytes: &[u8]) {
        while let Some((line, rest)) = bytes.split_first_chunk::<{ 8 * PAIR }>() {
            self.add::<16>(line);
            bytes = rest;
        }
        for piece in bytes.chunks(PAIR) {
            let mut pair = [0; PAIR];
            zip(&mut pair, piece).for_each(|(to, from)| *to = *from);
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

    fn finish(self) -> Fingerprint {
        let wide = |low: u64, high: u64| (u128::from(high) << 64) | u128::from(low);
        let [a0, a1, b0, b1, c0, c1, ..] = *self.key;
        let low = wide(a0, a1).wrapping_mul((self.sum as u64).into());
        let high = wide(b0, b1).wrapping_mul(self.sum >> 64);
        let mixed = low.wrapping_add(high).wrapping_add(wide(c0, c1));
        Fingerprint((mixed >> (u128::BITS - Fingerprint::BITS)) as u64)
    }
}
