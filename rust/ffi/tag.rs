// SPDX-License-Identifier: GPL-2.0

//! What a range remembers of its fetch: a stack for the detector, and nothing without it.

/// A stack depot handle, or zero while the detector is not reporting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(#[cfg(CONFIG_SAFEFETCH_DETECT)] u32);

#[cfg(CONFIG_SAFEFETCH_DETECT)]
impl Tag {
    pub(crate) const fn new(handle: u32) -> Self {
        Self(handle)
    }

    /// Tells the detector that the fetch with this tag has replayed what `first` recorded.
    #[inline(always)]
    pub(crate) fn replayed(self, addr: u64, bytes: &[u8], first: Self) {
        if self.0 != 0 && first.0 != 0 {
            let (start, len) = (bytes.as_ptr().cast(), bytes.len());
            // SAFETY: The helper only reads `bytes`, and only during the call.
            unsafe { crate::abi::safefetch_replayed(addr, start, len, first.0, self.0) };
        }
    }
}

#[cfg(not(CONFIG_SAFEFETCH_DETECT))]
impl Tag {
    pub(crate) const fn new(_handle: u32) -> Self {
        Self()
    }

    pub(crate) fn replayed(self, _addr: u64, _bytes: &[u8], _first: Self) {}
}
