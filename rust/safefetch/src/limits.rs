// SPDX-License-Identifier: GPL-2.0

//! The bounds of a cache, the parameters, and what a scope makes of them.

use crate::{Platform, HEAD_SIZE};

/// The unit in which user memory faults, the size of a pin, and the most that a fingerprint covers.
///
/// Kbuild supplies the architecture's. The host's tests model the smallest.
pub const PAGE_SIZE: usize = match option_env!("SAFEFETCH_PAGE_SHIFT") {
    Some(shift) => match shift.as_bytes() {
        [b'1', units] => 1024 << (*units & 0xf),
        _ => 0,
    },
    None => 1 << 12,
};

/// The largest buffer that a region adds. Offsets within one fit in a `u16`.
pub const MAX_BUFFER: usize = 32768;

/// The most extents that the linear index holds.
pub const LIST_CAPACITY: usize = match cfg!(feature = "long-list") {
    true => 4095,
    false => 63,
};

/// What the head is filled with in place of zeros, when a test asks for that.
const POISON: u8 = 0x6b;

/// A kind of data with a budget of its own, so that one kind cannot crowd out another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Strings, zero checks, iovec arrays and other fetches under a page.
    Control,
    /// Other fetches of a page or more.
    Bulk,
    /// Iterator data.
    Iter,
}

/// One value for each [`Class`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct PerClass<T> {
    pub control: T,
    pub bulk: T,
    pub iter: T,
}

impl<T: Copy> PerClass<T> {
    pub(crate) const fn all(value: T) -> Self {
        Self {
            control: value,
            bulk: value,
            iter: value,
        }
    }

    /// Returns the value for `class`.
    #[inline(always)]
    pub fn of(&mut self, class: Class) -> &mut T {
        match class {
            Class::Control => &mut self.control,
            Class::Bulk => &mut self.bulk,
            Class::Iter => &mut self.iter,
        }
    }
}

/// A number that the administrator or a tool sets. A flag is zero or one.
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
    /// The most extents in the linear index.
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
    /// Whether a tracer that reads user memory is loaded.
    Monitor,
    /// Whether the profile records.
    Profile,
    /// Whether to wipe the head with a pattern.
    Poison,
    /// Whether to free a task's workspace after every scope.
    AblateHeads,
    /// Whether to allocate a buffer for each extent.
    AblateRegions,
}

impl Param {
    #[inline(always)]
    pub(crate) fn get<P: Platform>(self) -> usize {
        P::param(self) as usize
    }

    #[inline(always)]
    pub(crate) fn is_set<P: Platform>(self) -> bool {
        P::param(self) != 0
    }
}

/// The parameters as they stood at a scope's first fetch.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) threshold: usize,
    /// How much of the head may be used.
    pub(crate) head: usize,
    pub(crate) data_buffer: usize,
    pub(crate) meta_buffer: usize,
    pub(crate) budgets: PerClass<usize>,
    pub(crate) copy_budget: usize,
    /// `usize::MAX` turns pinning off.
    pub(crate) pin_min: usize,
    /// `usize::MAX` turns snapshots off.
    pub(crate) snapshot_min: usize,
    pub(crate) strict: bool,
    pub(crate) elide: bool,
    pub(crate) any_exempt: bool,
    pub(crate) observe: bool,
    pub(crate) detect: bool,
    pub(crate) profile: bool,
    pub(crate) keep_workspace: bool,
    pub(crate) wipe_with: u8,
}

impl Limits {
    /// Limits under which a cache takes nothing.
    pub(crate) const NONE: Self = Self {
        threshold: 0,
        head: 0,
        data_buffer: 0,
        meta_buffer: 0,
        budgets: PerClass::all(0),
        copy_budget: 0,
        pin_min: usize::MAX,
        snapshot_min: usize::MAX,
        strict: true,
        elide: false,
        any_exempt: false,
        observe: false,
        detect: false,
        profile: false,
        keep_workspace: true,
        wipe_with: 0,
    };

    pub(crate) fn current<P: Platform>() -> Self {
        let strict = Param::Strict.is_set::<P>();
        let detect = Param::Detect.is_set::<P>();
        let (head, data_buffer) = match Param::AblateRegions.is_set::<P>() {
            true => (0, 0),
            false => (HEAD_SIZE, Param::DataBuffer.get::<P>()),
        };
        Self {
            // The write that turns `strict` off must not need a budget, as a tree does.
            threshold: Param::TreeThreshold.get::<P>().max(strict.into()),
            head,
            data_buffer,
            meta_buffer: Param::MetaBuffer.get::<P>(),
            budgets: PerClass {
                control: Param::ControlBudget.get::<P>(),
                bulk: Param::BulkBudget.get::<P>(),
                iter: Param::IterBudget.get::<P>(),
            },
            copy_budget: Param::CopyBudget.get::<P>(),
            pin_min: match Param::Pin.is_set::<P>() {
                true => Param::PinMin.get::<P>(),
                false => usize::MAX,
            },
            snapshot_min: match Param::Snapshot.is_set::<P>() {
                true => Param::SnapshotMin.get::<P>(),
                false => usize::MAX,
            },
            strict,
            // The detector checks the sinks' promise to read each byte once.
            elide: Param::Elide.is_set::<P>() && !detect,
            any_exempt: Param::AnyExempt.is_set::<P>(),
            observe: Param::Observe.is_set::<P>(),
            detect,
            profile: Param::Profile.is_set::<P>(),
            keep_workspace: !Param::AblateHeads.is_set::<P>(),
            wipe_with: match Param::Poison.is_set::<P>() {
                true => POISON,
                false => 0,
            },
        }
    }

    /// Returns whether the quick paths, which look at none of these, do the right thing.
    pub(crate) fn are_plain(&self) -> bool {
        let special = self.observe || self.detect || self.profile || self.wipe_with != 0;
        let copies = self.head == HEAD_SIZE && self.snapshot_min > HEAD_SIZE;
        !special && copies && self.keep_workspace && self.threshold != 0
    }
}
