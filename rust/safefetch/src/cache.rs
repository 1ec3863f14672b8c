// SPDX-License-Identifier: GPL-2.0

//! The cache: its life cycle.

use crate::{
    data::Data, heap::Heap, index::Index, range::Range, Events, Limits, Outcome, Platform, Request,
    Transfer, LIST_CAPACITY,
};

/// How far a scope has got. It only moves down this list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Everything is in the head buffers.
    Heads,
    /// Memory has been allocated or pinned, or a peek has recorded.
    Spilled,
    /// Something could not be recorded. Cached bytes still replay, and no others are read.
    Refused,
}

/// The user bytes that one task has fetched in its current scope.
///
/// The head buffers of both regions are part of the value, so a scope that fits in them allocates
/// nothing. `N` is the capacity of the linear index.
///
/// # Invariants
///
/// - The ranges in `index` are not empty, and their bytes are committed in `data`.
/// - A cached byte changes only by [`write`](Self::write), and is forgotten only with its scope or
///   when a write ends its pin.
/// - Each of `recent` is vacant, or is part of a range in `index` that is not pinned.
/// - In [`Stage::Heads`], nothing is allocated and `recent` is vacant.
pub struct Cache<P: Platform, const N: usize = LIST_CAPACITY> {
    pub(crate) stage: Stage,
    pub(crate) heap: Heap<P>,
    /// The identity of the allocation behind the newest pin.
    pub(crate) last_backing: Option<usize>,
    /// Copies of the ranges last recorded and last searched for, which are the likeliest hits.
    pub(crate) recent: [Range<P::Tag>; 2],
    pub(crate) index: Index<P, N>,
    pub(crate) data: Data<P>,
}

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Makes an empty cache with [`Limits::NONE`].
    pub const fn new(platform: P) -> Self {
        Self {
            stage: Stage::Heads,
            heap: Heap {
                platform,
                limits: Limits::NONE,
                spent: [0; 3],
            },
            last_backing: None,
            recent: [Range::vacant(P::NO_TAG); 2],
            index: Index::new(),
            data: Data::new(),
        }
    }

    /// Forgets the last scope. Unless that spilled and was not released, this is two stores.
    #[inline(always)]
    pub fn begin(&mut self) {
        if self.stage != Stage::Heads {
            self.release(None);
        }
        self.index.rewind();
        self.data.rewind();
    }

    /// Forgets the scope, frees all but the heads, and returns how many bytes that was.
    ///
    /// `limits`, if given, apply from now on.
    #[cold]
    #[inline(never)]
    pub fn release(&mut self, limits: Option<Limits>) -> usize {
        let held = self.heap.total();
        let limits = limits.unwrap_or(self.heap.limits);
        self.index.release(limits.threshold, limits.wipe.is_some());
        self.data.release(limits.wipe);
        self.heap.limits = limits;
        self.heap.spent = [0; 3];
        self.last_backing = None;
        self.forget_recent();
        // INVARIANT: Both regions have freed their buffers.
        self.stage = Stage::Heads;
        held
    }

    /// Delivers the requested bytes: from the cache where it has them, and otherwise from user
    /// memory, recording them.
    #[inline(always)]
    pub fn fetch(&mut self, mut io: impl Transfer<P>, request: Request<P::Tag>) -> Outcome {
        if let Some(outcome) = self.try_fetch(&mut io, request) {
            return outcome;
        }
        if let Some(outcome) = self.try_whole(&mut io, request) {
            return outcome;
        }
        self.fetch_in_pieces(io, request)
    }

    #[inline]
    pub(crate) fn forget_recent(&mut self) {
        self.recent = [Range::vacant(P::NO_TAG); 2];
    }

    /// Refuses the rest of the scope, and returns the events to report.
    #[cold]
    pub(crate) fn refuse(&mut self, reason: Events) -> Events {
        self.stage = Stage::Refused;
        reason | Events::SPILLED
    }

    /// Notes the scope's first allocation, and returns the events to report.
    #[inline]
    pub(crate) fn note_spill(&mut self) -> Events {
        if self.stage != Stage::Heads || self.heap.total() == 0 {
            return Events::NONE;
        }
        // INVARIANT: The stage moves on before the fetch that allocated returns.
        self.stage = Stage::Spilled;
        Events::SPILLED
    }
}
