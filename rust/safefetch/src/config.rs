// SPDX-License-Identifier: GPL-2.0

//! The parameters, and a scope's copy of them.

use core::array;

/// A number that the administrator or a tool sets. A flag is zero or one.
///
/// These are in the order of the list in `c-glue/params.h`, which has their defaults and bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Param {
    /// Never zero, and changes after any other has changed.
    Generation,
    /// Whether scopes are protected.
    Enabled,
    /// Whether fetches get live bytes and never fail, while the counters move as if they did not.
    Observe,
    /// Whether replayed bytes are compared with live memory, to notice the races that are stopped.
    Compare,
    /// Whether any system call is exempt.
    AnyExempt,
    /// The most extents in the list.
    TreeThreshold,
    /// The least size of a buffer of bytes.
    DataBuffer,
    /// The size of a buffer of tree nodes.
    MetaBuffer,
    /// What a scope may allocate for [`Class::Control`].
    ControlBudget,
    /// What a scope may allocate for [`Class::Bulk`] and still copy it.
    BulkBudget,
    /// What a scope may allocate for [`Class::Iter`] and still copy it.
    IterBudget,
    /// What a scope copies in all before it turns to fingerprints.
    CopyBudget,
    /// The share of RAM that one user's scopes may hold.
    UserPercent,
    /// The share of RAM that all scopes may hold.
    TotalPercent,
    /// Whether to refuse what would otherwise be fingerprinted.
    Strict,
    /// Whether iterator data that nothing can fetch again goes unrecorded.
    Elide,
    /// Whether a pin may stand in for a copy.
    Pin,
    /// The smallest iterator segment whose pages are pinned.
    PinMin,
    /// Whether a snapshot may stand in for a copy.
    Snapshot,
    /// The smallest fetch or iterator segment whose pages are frozen.
    SnapshotMin,
    /// Whether the detector reports.
    Detect,
    /// Whether the profile records.
    Profile,
    /// Whether to wipe the head with a pattern.
    Poison,
    /// Whether to free a task's workspace after every scope.
    AblateHeads,
    /// Whether to allocate a buffer for each extent.
    AblateRegions,
}

/// The number of parameters.
pub const PARAMS: usize = Param::AblateRegions as usize + 1;

/// The parameters as they stood at a scope's first fetch.
#[derive(Clone, Copy)]
pub(crate) struct Config([u32; PARAMS]);

impl Config {
    /// Its generation is older than any.
    pub(crate) const NONE: Self = Self([0; PARAMS]);

    /// Reads each parameter by its index. The generation comes first, so no value is older than it.
    pub(crate) fn new(read: impl Fn(usize) -> u32) -> Self {
        Self(array::from_fn(read))
    }

    pub(crate) fn get(&self, param: Param) -> usize {
        self.0
            .get(param as usize)
            .map_or(0, |&value| value as usize)
    }

    #[inline(always)]
    pub(crate) fn is_set(&self, param: Param) -> bool {
        self.get(param) != 0
    }

    /// Overrides a parameter for one cache.
    #[cfg(any(feature = "detect", feature = "monitor", feature = "testing"))]
    pub(crate) fn set(&mut self, param: Param, value: u32) {
        if let Some(own) = self.0.get_mut(param as usize) {
            *own = value;
        }
    }
}
