// SPDX-License-Identifier: GPL-2.0

//! The cache, and the five ways to use it.

pub(crate) mod head;
pub(crate) mod look;
pub(crate) mod quick;
pub(crate) mod seams;
pub(crate) mod walk;
pub(crate) mod write;

use crate::{
    budget::Budget, index::RangeIndex, prelude::*, region::Region, runs::Runs, window::Windows,
};

/// The user bytes that one scope has fetched.
///
/// The head and the list are part of the value, so a scope that fits in them allocates nothing.
///
/// # Invariants
///
/// - No extent is empty. One that is kept is committed in `region`, or lies in a page of the seam.
/// - Each open run has its claim in `index`, as one extent.
/// - A cached byte changes only by the call's own write, and is forgotten only with its scope.
#[repr(C)]
pub(crate) struct Cache<P: Platform> {
    pub(crate) region: Region<P>,
    pub(crate) index: RangeIndex<P>,
    pub(crate) runs: Runs,
    pub(crate) windows: Windows,
    pub(crate) budget: Budget<P>,
}

impl<P: Platform> Cache<P> {
    /// A cache that takes nothing until it is [configured](Self::configure).
    pub(crate) const EMPTY: Self = Self {
        region: Region::EMPTY,
        index: RangeIndex::EMPTY,
        runs: Runs::NONE,
        windows: Windows::NONE,
        budget: Budget::EMPTY,
    };

    pub(crate) fn config(&self) -> &Config {
        &self.budget.config
    }

    /// Sets the parameters of an empty cache.
    pub(crate) fn configure(&mut self, config: Config) {
        // A tree needs memory from a budget. A strict cache always has a list of one, so that the
        // administrator's own write to a parameter works however low the budgets have been set.
        let least = config.is_set(Param::Strict).into();
        self.index
            .set_threshold(config.get(Param::TreeThreshold).max(least));
        self.budget.config = config;
    }

    /// Closes the runs that have claimed any of `span`, so that the index is exact there.
    #[inline(always)]
    pub(crate) fn close_runs(&mut self, span: Span) -> Result {
        self.runs.close(&mut self.index, &mut self.region, span)
    }

    /// Forgets every byte, and frees what the scope has taken.
    pub(crate) fn release(&mut self) {
        self.index.clear_list();
        self.region.wipe_head();
        self.region.free_buffers();
        self.runs = Runs::NONE;
        if self.budget.held() == 0 {
            return;
        }
        P::count_scope(self.budget.held());
        self.index.free_tree();
        if self.windows.count() != 0 {
            // A fingerprint says something of its bytes.
            self.index.wipe_list();
            self.windows = Windows::NONE;
        }
        self.budget.refund();
    }
}
