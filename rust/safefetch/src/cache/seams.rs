// SPDX-License-Identifier: GPL-2.0

//! The two seams through which options reach a cache.
//!
//! Each method says what happens when no option is built, and then compiles to nothing.

use super::Cache;
use crate::{
    delivery::Delivery,
    index::extent::{Extent, Store},
    prelude::*,
    region::place::Place,
};
use core::marker::PhantomData;

/// A value that starts as a constant, and so can be put in place without passing through the stack.
pub(crate) trait Empty {
    const EMPTY: Self;
}

/// Either seam, with nothing plugged in.
pub(crate) type Absent<P> = PhantomData<P>;

impl<P> Empty for Absent<P> {
    const EMPTY: Self = PhantomData;
}

/// Whatever stands in for a copy: pages that something else owns, at places outside the region.
pub(crate) trait Pages<P: Platform> {
    /// Returns whether it wants a say in fetches that are small enough for the head.
    fn needs_general_path(_config: &Config) -> bool {
        false
    }

    /// Returns how much of a gap of `len` bytes it leaves to be copied. Zero claims the start.
    fn leaves(&self, _config: &Config, _delivery: &Delivery<'_, P>, len: usize) -> usize {
        len
    }

    /// Records some of a `gap` that it has claimed, or else leaves that from now on.
    ///
    /// The slot of the gap is not full.
    fn record(&mut self, _: &mut Cache<P>, _: &mut Delivery<'_, P>, _gap: usize) -> Result {
        Err(Error::Broken)
    }

    /// Shows `show` a copy of the first few of the `len` bytes at `place`.
    fn lend(&self, _place: Place, _len: usize, _show: impl FnOnce(&[u8])) -> Result {
        Err(Error::Broken)
    }

    /// Applies a write of `source` at `addr` to `extent`, and returns what is then known of that.
    fn write(&mut self, _: &Extent, _addr: u64, _: &impl Source, _: Result<&Key>) -> Result<Store> {
        Err(Error::Broken)
    }

    /// Gives up every page.
    fn clear(&mut self) {}
}

impl<P: Platform> Pages<P> for Absent<P> {}

/// Whatever watches a call, or has read some of its bytes ahead of it.
pub(crate) trait Observer<P: Platform> {
    /// Adjusts new parameters, and returns whether every fetch must take the general path.
    fn configure(_config: &mut Config) -> bool {
        false
    }

    /// Returns whether it has to be told even of an elision in a scope that has fetched nothing.
    fn sees_every_elision() -> bool {
        false
    }

    /// Returns the tag of a fetch that is about to be made.
    fn tag(&self, _config: &Config) -> u32 {
        0
    }

    /// Sees that a fetch has met `extent` at `addr`, and has replayed `bytes` or found them
    /// changed.
    fn met(&self, _: &Delivery<'_, P>, _: &Extent, _addr: u64, _bytes: Option<&[u8]>) {}

    /// Delivers some of a gap of `len` bytes that will not be recorded.
    ///
    /// Returns `false` if it has recorded those itself.
    #[inline(always)]
    fn pass(&self, delivery: &mut Delivery<'_, P>, len: usize) -> Result<bool> {
        delivery.pass(len);
        Ok(true)
    }

    /// Returns how many more bytes a probe may look for in the cache.
    ///
    /// Zero means that it has delivered some that the call has overwritten behind the hooks.
    fn pass_overwritten(&self, delivery: &mut Delivery<'_, P>) -> usize {
        delivery.left()
    }

    /// Returns how much to record of a gap of `len` bytes, and the bytes if they are not to be
    /// read.
    ///
    /// Zero means that it has delivered some itself.
    fn supply(&mut self, _: &mut Delivery<'_, P>, len: usize) -> Result<(usize, Option<&[u8]>)> {
        Ok((len, None))
    }

    /// Returns whether it has anything that the call's fetches or writes must not go past.
    fn are_present(&self) -> bool {
        false
    }

    /// Returns whether it has fixed any byte of `span` for the call.
    fn holds(&self, _span: Span) -> bool {
        false
    }

    /// Returns whether the call may read `span` past the cache, as being its own write.
    fn allows_live(&self, _span: Span) -> bool {
        true
    }

    /// Sees a fetch end.
    fn fetched(&self, _config: &Config, _delivery: &Delivery<'_, P>) {}

    /// Sees that an iterator with these segments is elided, at least in part.
    fn elided(&self, _config: &Config, _segments: impl Iterator<Item = Span>) {}

    /// Sees the call's own write of `source` at `addr`.
    fn wrote(&mut self, _addr: u64, _source: &impl Source) {}

    /// Empties the cache of an item or a scope that has ended.
    fn release(cache: &mut Cache<P>) {
        cache.release();
    }

    /// Forgets what tracers have read.
    ///
    /// That is also done where a scope leaves a phase in which there can be none: a tracer that has
    /// preempted the task during a change of phase may have had its own change undone.
    fn dismiss(&mut self) {}

    /// Sees that nothing is cached any more, and that the call ends if this is the `last` time.
    fn end(&mut self, _last: bool) {}

    /// Returns whether a task keeps its workspace between calls.
    fn keeps_workspace(_config: &Config) -> bool {
        true
    }
}

impl<P: Platform> Observer<P> for Absent<P> {}
