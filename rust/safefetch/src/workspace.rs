// SPDX-License-Identifier: GPL-2.0

//! What a task keeps from its first fetch until it exits.

use crate::{
    cache::{
        seams::{Empty, Observer, Pages},
        Cache,
    },
    prelude::*,
};

/// What this build has plugged into each seam.
#[cfg(any(feature = "pin", feature = "snapshot"))]
pub(crate) type AllPages<P> = crate::pages::AllPages<P>;
#[cfg(not(any(feature = "pin", feature = "snapshot")))]
pub(crate) type AllPages<P> = crate::cache::seams::Absent<P>;
#[cfg(any(feature = "detect", feature = "monitor", feature = "testing"))]
pub(crate) type Observers<P> = crate::observers::Observers<P>;
#[cfg(not(any(feature = "detect", feature = "monitor", feature = "testing")))]
pub(crate) type Observers<P> = crate::cache::seams::Absent<P>;

/// A cache, and what else a scope has to remember.
///
/// # Invariants
///
/// Between calls it holds nothing but its parameters.
#[repr(C)]
pub struct Workspace<P: Platform> {
    /// The generation of the parameters if they allow the head path, or else zero.
    head_generation: usize,
    pub(crate) cache: Cache<P>,
    /// The bytes that must be recorded of the iterator that is elided in part, if there is one.
    pub(crate) shared: Spans,
    /// The names of the bytes, of those that programs can map, which iterator data has gone to.
    pub(crate) filled: Spans,
    pub(crate) pages: AllPages<P>,
    pub(crate) observers: Observers<P>,
}

impl<P: Platform> Empty for Workspace<P> {
    const EMPTY: Self = Self {
        head_generation: 0,
        cache: Cache::EMPTY,
        shared: Spans::EMPTY,
        filled: Spans::EMPTY,
        pages: Empty::EMPTY,
        observers: Empty::EMPTY,
    };
}

impl<P: Platform> Workspace<P> {
    /// Returns whether a scope can begin on the head path, with nothing to be done first.
    #[inline(always)]
    pub(crate) fn is_current(&self) -> bool {
        self.head_generation == P::param(Param::Generation as usize) as usize
    }

    /// Brings the parameters of an empty workspace up to date.
    ///
    /// Returns whether they allow the head path, which looks at none of them.
    pub(crate) fn configure(&mut self) -> bool {
        let generation = P::param(Param::Generation as usize) as usize;
        if generation != self.cache.config().get(Param::Generation) {
            let mut config = Config::new(P::param);
            let general = self.observers.configure(&mut config)
                || AllPages::<P>::needs_general_path(&config)
                || config.is_set(Param::Observe)
                || !config.is_set(Param::Enabled)
                || !config.is_set(Param::TreeThreshold) && !config.is_set(Param::Strict);
            let generation = config.get(Param::Generation);
            self.head_generation = if general { 0 } else { generation };
            self.cache.configure(config);
            self.release(true);
        }
        self.head_generation != 0
    }

    /// Forgets the scope, and what holds for the whole call if it is the `last`.
    ///
    /// Returns whether an observer goes on watching the call.
    #[inline(never)]
    pub(crate) fn release(&mut self, last: bool) -> bool {
        self.shared.clear();
        self.filled.clear();
        self.pages.clear();
        self.observers.release(&mut self.cache, last)
    }
}
