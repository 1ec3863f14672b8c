// SPDX-License-Identifier: GPL-2.0

//! Two things that are done to user bytes throughout.

use core::hint::black_box;

/// Returns the first `len` of `bytes`, or as many as there are.
pub(crate) fn prefix(bytes: &[u8], len: usize) -> &[u8] {
    bytes.get(..len).unwrap_or(bytes)
}

/// Room on the stack for user bytes, which is wiped when it is dropped.
pub(crate) struct Scratch<const N: usize>([u8; N]);

impl<const N: usize> Scratch<N> {
    pub(crate) fn new() -> Self {
        Self([0; N])
    }

    /// Returns the first `len` bytes, or as many as there are.
    pub(crate) fn first(&mut self, len: usize) -> &mut [u8] {
        self.0.get_mut(..len.min(N)).unwrap_or_default()
    }
}

impl<const N: usize> Drop for Scratch<N> {
    fn drop(&mut self) {
        self.0.fill(0);
        black_box(&self.0);
    }
}
