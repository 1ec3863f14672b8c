// SPDX-License-Identifier: GPL-2.0

//! The bounds and the tunables of a cache.

/// The unit in which user memory faults, and the size of a pin.
pub const PAGE_SIZE: usize = 4096;

/// The largest buffer that a region adds. Offsets and lengths within one fit in a `u16`.
pub const MAX_BUFFER: usize = 32768;

/// The most ranges that the linear index holds, unless a [`Cache`] is given another capacity.
///
/// [`Cache`]: crate::Cache
pub const LIST_CAPACITY: usize = 63;

/// A kind of data with a budget of its own, so that one kind cannot crowd out another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Strings, zero checks, iovec arrays and other fetches under a page. Recorded or refused.
    Control,
    /// Other fetches of a page or more. Streamed once the budget is spent.
    Bulk,
    /// Iterator data. Streamed whenever it cannot be recorded.
    Iter,
}

/// The tunables, which stay fixed for a scope.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most ranges in the linear index. One more converts it to a tree.
    pub threshold: usize,
    /// The size of each buffer that the data region adds.
    pub data_buffer: usize,
    /// The size of each buffer that the metadata region adds.
    pub meta_buffer: usize,
    /// The bytes that each [`Class`] may allocate or pin in a scope, metadata included.
    pub budgets: [usize; 3],
    /// The smallest iterator segment whose pages are pinned. `usize::MAX` turns pinning off.
    pub pin_min: usize,
    /// Whether an iterator that nothing can fetch again may go unrecorded.
    pub elide: bool,
    /// Whether to refuse what would otherwise be streamed.
    pub strict: bool,
    /// The byte with which to overwrite the head buffers on release, if any.
    pub wipe: Option<u8>,
    /// For benchmarks: whether to allocate a buffer for each range.
    #[cfg(feature = "ablations")]
    pub per_range: bool,
}

impl Limits {
    /// Limits under which a cache allocates nothing.
    pub const NONE: Self = Self {
        threshold: 0,
        data_buffer: 0,
        meta_buffer: 0,
        budgets: [0; 3],
        pin_min: usize::MAX,
        elide: false,
        strict: false,
        wipe: None,
        #[cfg(feature = "ablations")]
        per_range: false,
    };

    /// Returns whether each range gets a buffer of its own, which only a benchmark can ask for.
    #[inline(always)]
    pub(crate) fn per_range(&self) -> bool {
        #[cfg(feature = "ablations")]
        return self.per_range;
        #[cfg(not(feature = "ablations"))]
        false
    }
}
