// SPDX-License-Identifier: GPL-2.0

//! What can go wrong, what is counted, and what the administrator is told.

use crate::kind::Class;
use core::ffi::CStr;

/// Why a step could not be taken. In a call's own fetch, each of these refuses the scope.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Error {
    /// This class has spent its budget.
    Budget(Class),
    /// The platform has no memory, or a cap has been reached.
    Memory,
    /// The bytes that a fingerprint stands for can no longer be had.
    Changed,
    /// A page that stands in for a copy has a memory error.
    #[cfg(any(feature = "pin", feature = "snapshot"))]
    Poisoned,
    /// An invariant does not hold.
    Broken,
}

pub(crate) type Result<T = (), E = Error> = core::result::Result<T, E>;

impl Error {
    /// Returns how a refusal for this reason is counted, and what the administrator is told.
    pub(crate) fn report(self) -> (Counter, Notice) {
        use {Class::*, Counter::*};
        let (counter, why) = match self {
            Self::Budget(Control) => (RefusedControl, c"safefetch.control_budget is spent"),
            Self::Budget(Bulk) => (
                RefusedBulk,
                c"safefetch.bulk_budget is spent and safefetch.strict is set",
            ),
            Self::Budget(Iter) => (
                RefusedIter,
                c"safefetch.iter_budget is spent and safefetch.strict is set",
            ),
            Self::Memory => (
                RefusedNomem,
                c"out of memory, or safefetch.user_percent or total_percent is spent",
            ),
            Self::Changed => (
                RefusedChanged,
                c"bytes beyond safefetch.copy_budget have changed",
            ),
            #[cfg(any(feature = "pin", feature = "snapshot"))]
            Self::Poisoned => (RefusedPoisoned, c"a frozen page has a memory error"),
            Self::Broken => return (Broken, Notice::Broken),
        };
        (counter, Notice::Refused(why))
    }
}

/// What the administrator is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// An access was refused, for this reason.
    Refused(&'static CStr),
    /// This many bytes were replayed at this address, which now holds others.
    Prevented(u64, usize),
    /// An invariant does not hold.
    Broken,
}

macro_rules! counters {
    ($($(#[$doc:meta])* $counter:ident = $name:literal,)+) => {
        /// Something that is counted. No result depends on one. A fetch adds at most one to each,
        /// except to those of snapshots.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Counter {
            $($(#[$doc])* $counter,)+
        }

        impl Counter {
            /// The name that users know each counter by, at the index of its discriminant.
            pub const NAMES: &'static [&'static CStr] = &[$($name),+];
        }
    };
}

counters! {
    /// Every byte of a fetch was replayed.
    Hit = c"hits",
    /// Some bytes of a fetch were replayed, and some read.
    PartialHit = c"partial_hits",
    /// An index became a tree.
    Converted = c"conversions",
    /// Iterator data was copied into the cache.
    Copied = c"iter_copied",
    /// Iterator data was recorded by pinning its destination.
    Pinned = c"iter_pinned",
    /// All or part of an iterator needs no recording.
    Elided = c"iter_elided",
    /// A write changed cached bytes.
    Wrote = c"write_throughs",
    /// A write turned a pin into a fingerprint.
    PinEnded = c"pins_ended",
    /// Bytes were fingerprinted because a budget allowed no more copies.
    StreamedBudget = c"streamed_budget",
    /// Bytes were fingerprinted for lack of memory for a copy.
    StreamedNomem = c"streamed_nomem",
    /// Bytes went unrecorded under the opt-out for single reads.
    SkippedOnce = c"skipped_once",
    /// The opt-out for live reads was used.
    SkippedFresh = c"skipped_fresh",
    /// A scope was suspended.
    SkippedSuspended = c"skipped_suspended",
    /// An interrupt fetched.
    SkippedInterrupt = c"skipped_interrupt",
    /// Something fetched from under another fetch.
    SkippedBusy = c"skipped_busy",
    /// An exempt call fetched.
    SkippedExempt = c"skipped_exempt",
    /// A probe fetched, or code that has interrupts off.
    SkippedProbe = c"skipped_probe",
    /// A scope was refused because the control budget was spent.
    RefusedControl = c"refused_control",
    /// A scope was refused because the bulk budget was spent.
    RefusedBulk = c"refused_bulk",
    /// A scope was refused because the iterator budget was spent.
    RefusedIter = c"refused_iter",
    /// A scope was refused for lack of memory.
    RefusedNomem = c"refused_nomem",
    /// A scope was refused because fingerprinted bytes had changed.
    RefusedChanged = c"refused_changed",
    /// A scope was refused because a pinned or frozen page has a memory error.
    RefusedPoisoned = c"refused_poisoned",
    /// A driver was denied the pages of approved bytes. The scope goes on.
    RefusedApproved = c"refused_approved",
    /// A fetch failed because its scope had been refused before.
    RefusedAgain = c"refused_again",
    /// An invariant does not hold.
    Broken = c"broken",
    /// The cap on one user denied memory.
    UserCapped = c"user_capped",
    /// The cap on the machine denied memory.
    TotalCapped = c"total_capped",
    /// The memory cgroup had too little left for a copy.
    CgroupCapped = c"cgroup_capped",
    /// A tracer read bytes that are fixed for the call.
    Tied = c"bpf_tied",
    /// A tracer's read did not fit in its room, or the call has none.
    UntiedNoRoom = c"bpf_untied_no_room",
    /// A tracer's read faulted.
    UntiedFault = c"bpf_untied_fault",
    /// A tracer read bytes of which the call may have used another version, and kept no copy.
    UntiedUnrecorded = c"bpf_untied_unrecorded",
    /// A tracer read bytes that have been overwritten since they were fixed.
    UntiedChanged = c"bpf_untied_changed",
    /// A tracer interrupted the cache.
    UntiedBusy = c"bpf_untied_busy",
    /// A tracer read outside a protected scope.
    UntiedNoScope = c"bpf_untied_no_scope",
    /// A fetch was given bytes that user memory no longer holds.
    Prevented = c"prevented",
    /// A run of pages was frozen.
    Snapshot = c"snapshots",
    /// Pages were not frozen because the fetch could not sleep.
    DeclinedAtomic = c"snapshot_declined_atomic",
    /// Pages were not frozen because their mapping was being changed, or there is none.
    DeclinedLocked = c"snapshot_declined_locked",
    /// Pages were not frozen because they are huge, or not private anonymous memory.
    DeclinedMapping = c"snapshot_declined_mapping",
    /// Pages were not frozen because they were unreadable, or had no memory of their own.
    DeclinedAbsent = c"snapshot_declined_absent",
    /// Pages were not frozen because they were pinned.
    DeclinedPinned = c"snapshot_declined_pinned",
    /// Pages were not frozen because something else had a reference to them.
    DeclinedShared = c"snapshot_declined_shared",
    /// Pages were not frozen because they lie where memory must stay movable.
    DeclinedMovable = c"snapshot_declined_movable",
    /// Pages were not frozen because of a budget, a cap or lack of memory.
    DeclinedNoRoom = c"snapshot_declined_no_room",
    /// A page that was frozen ahead of its fetch was no longer mapped by then.
    DeclinedChanged = c"snapshot_declined_changed",
}
