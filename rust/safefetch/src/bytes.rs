// SPDX-License-Identifier: GPL-2.0

//! Two things that are done to user bytes throughout.

use core::hint::black_box;

/// Returns the first `len` of `bytes`, or as many as there are.
#[inline(always)]
pub(crate) fn prefix(bytes: &[u8], len: usize) -> &[u8] {
    bytes.get(..len).unwrap_or(bytes)
}

/// Lends `work` up to `N` of `len` bytes on the stack, and wipes them afterwards.
#[inline(always)]
pub(crate) fn scratch<const N: usize, R>(len: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    let mut bytes = [0; N];
    let result = work(bytes.get_mut(..len.min(N)).unwrap_or_default());
    bytes.fill(0);
    black_box(&bytes);
    result
}
