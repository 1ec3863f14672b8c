// SPDX-License-Identifier: GPL-2.0

//! What a task keeps from its first fetch until it exits.

use crate::{
    cache::{
        look::Looked,
        seams::{Empty, Observer, Pages},
        Cache,
    },
    delivery::Delivery,
    gates::Phase,
    prelude::*,
};
use core::mem::swap;

/// What this build has plugged into each seam.
#[cfg(any(feature = "pin", feature = "snapshot"))]
pub(crate) type AllPages<P> = crate::pages::AllPages<P>;
#[cfg(not(any(feature = "pin", feature = "snapshot")))]
pub(crate) type AllPages<P> = crate::cache::seams::Absent<P>;
#[cfg(any(feature = "detect", feature = "monitor", feature = "testing"))]
pub(crate) type Observers<P> = crate::observers::Observers<P>;
#[cfg(not(any(feature = "detect", feature = "monitor", feature = "testing")))]
pub(crate) type Observers<P> = crate::cache::seams::Absent<P>;

/// How much is forgotten. Each includes the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Forget {
    /// What the current item has fetched.
    Item,
    /// What the call has kept, and what tracers have read.
    Scope,
    /// What a supervisor has approved.
    Call,
}

/// What a call has fetched before its items.
pub(crate) struct Kept<P: Platform> {
    /// The addresses that this cache serves, of which the item's has none.
    spans: Spans,
    pub(crate) cache: Cache<P>,
    pub(crate) pages: AllPages<P>,
}

impl<P: Platform> Empty for Kept<P> {
    const EMPTY: Self = Self {
        spans: Spans::EMPTY,
        cache: Cache::EMPTY,
        pages: Empty::EMPTY,
    };
}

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
    pub(crate) kept: Option<P::Boxed<Kept<P>>>,
    /// Addresses of which the call has kept none. The head path records only there.
    pub(crate) clear: Span,
    /// The names of the bytes, of those that programs can map, which iterator data has gone to.
    pub(crate) filled: Spans,
    pub(crate) pages: AllPages<P>,
    pub(crate) observers: Observers<P>,
}

impl<P: Platform> Empty for Workspace<P> {
    const EMPTY: Self = Self {
        head_generation: 0,
        cache: Cache::EMPTY,
        kept: None,
        clear: Span::ALL,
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

    /// Brings the parameters of an empty workspace up to date, and returns the phase to begin in.
    pub(crate) fn configure(&mut self) -> Phase {
        self.observers.dismiss();
        let generation = P::param(Param::Generation as usize) as usize;
        if generation != self.cache.config().get(Param::Generation) {
            let mut config = Config::new(P::param);
            let general = Observers::<P>::configure(&mut config)
                || AllPages::<P>::needs_general_path(&config)
                || config.is_set(Param::Observe)
                || !config.is_set(Param::Enabled)
                || !config.is_set(Param::TreeThreshold) && !config.is_set(Param::Strict);
            let generation = config.get(Param::Generation);
            self.head_generation = if general { 0 } else { generation };
            self.cache.configure(config);
            self.release(Forget::Call);
        }
        self.first_phase()
    }

    /// Returns the phase for an empty cache. The head path looks at no parameter and no observer.
    fn first_phase(&self) -> Phase {
        match self.head_generation == 0 || self.observers.are_present() {
            true => Phase::General,
            false => Phase::Head,
        }
    }

    /// Returns whether the call has kept `addr`, and addresses for which the answer holds.
    #[inline(always)]
    fn is_kept(&self, addr: u64) -> (bool, Span) {
        (self.kept.as_ref()).map_or((false, Span::ALL), |kept| kept.spans.at(addr))
    }

    /// Returns the cache that serves `addr` with its pages, the address up to which it does, and
    /// the rest.
    ///
    /// If that is the item's, [`clear`](Self::clear) moves there, since the next item is seldom
    /// far.
    #[inline(always)]
    pub(crate) fn at(
        &mut self,
        addr: u64,
    ) -> (&mut Cache<P>, &mut AllPages<P>, u64, &mut Observers<P>) {
        let (is_kept, around) = self.is_kept(addr);
        let (cache, pages) = match self.kept.as_deref_mut().filter(|_| is_kept) {
            Some(kept) => (&mut kept.cache, &mut kept.pages),
            None => {
                self.clear = around;
                (&mut self.cache, &mut self.pages)
            }
        };
        (cache, pages, around.end, &mut self.observers)
    }

    /// Replays up to `most` bytes of a fetch that has not ended, or says why it cannot.
    pub(crate) fn look(&self, delivery: &mut Delivery<'_, P>, most: usize) -> Result<Looked> {
        let (is_kept, around) = self.is_kept(delivery.addr());
        let (cache, pages) = match self.kept.as_deref().filter(|_| is_kept) {
            Some(kept) => (&kept.cache, &kept.pages),
            None => (&self.cache, &self.pages),
        };
        cache.look(pages, delivery, most.min(delivery.left_before(around.end)))
    }

    /// Returns whether any byte of `span` is cached, or may be.
    #[inline(always)]
    pub(crate) fn overlaps(&self, span: Span) -> bool {
        self.cache.index.overlaps(span)
            || self
                .kept
                .as_ref()
                .is_some_and(|kept| kept.spans.overlaps(span))
    }

    /// Sets all that is cached aside for the rest of the call, and returns the phase to go on in.
    pub(crate) fn keep(&mut self) -> Result<Phase> {
        let kept = P::boxed(Need::Essential, || Kept::<P>::EMPTY).ok_or(Error::Memory)?;
        let Kept {
            spans,
            cache,
            pages,
        } = &mut **self.kept.insert(kept);
        self.clear = Span::NONE;
        cache.configure(*self.cache.config());
        swap(cache, &mut self.cache);
        swap(pages, &mut self.pages);
        cache.close_runs(Span::ALL)?;
        (cache.index).for_each(Span::ALL, |_, extent| {
            spans.add(extent.span());
            Ok(())
        })?;
        Ok(self.first_phase())
    }

    /// Forgets `what` has ended, and returns the phase in which the call goes on.
    #[inline(never)]
    pub(crate) fn release(&mut self, what: Forget) -> Phase {
        self.pages.clear();
        Observers::<P>::release(&mut self.cache);
        if what >= Forget::Scope {
            if let Some(mut kept) = self.kept.take() {
                Observers::<P>::release(&mut kept.cache);
            }
            self.clear = Span::ALL;
            self.observers.dismiss();
        }
        if self.kept.is_none() {
            self.observers.end(what == Forget::Call);
        }
        self.filled.clear();
        match self.kept.is_some() || self.observers.are_present() {
            true => self.first_phase(),
            false => Phase::Empty,
        }
    }
}
