// SPDX-License-Identifier: GPL-2.0

//! For tests: a check of the cache's invariants, ways to break them, and the profile.

use crate::{
    cache::Cache,
    index::{Extent, Store},
    region::Place,
    Counter, Metric, PerClass, Platform, Scope, Task, PAGE_SIZE,
};

/// What a sound cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The number of extents.
    pub ranges: usize,
    /// The number of bytes in them.
    pub bytes: usize,
    /// How many of those are not kept: they have a fingerprint, or are lost.
    pub folded: usize,
    /// The number of extents that are pinned pages.
    pub pins: usize,
    /// The levels of the tree, or zero if the index is linear.
    pub height: usize,
    /// What each class has allocated and pinned.
    pub spent: PerClass<usize>,
}

/// A way to damage an extent.
#[derive(Clone, Copy, Debug)]
pub enum Corruption {
    /// Move its start past every other extent.
    Order,
    /// Give it no bytes.
    Empty,
    /// Point it at a buffer that does not exist.
    Storage,
    /// Make it one byte longer, into its neighbour or into uncommitted space.
    Length,
}

fn check<P: Platform>(cache: &Cache<P>) -> Option<Summary> {
    let mut summary = Summary {
        height: cache.index.height(),
        spent: cache.budget.spent(),
        ..Summary::default()
    };
    let sound = cache.index.check(&mut |extent| {
        summary.ranges = summary.ranges.wrapping_add(1);
        summary.bytes = summary.bytes.wrapping_add(extent.len());
        let stored = match extent.store() {
            Store::Kept(place) => {
                let pinned = cache.region.is_pinned(place);
                summary.pins = summary.pins.wrapping_add(pinned.into());
                cache.region.holds(place, extent.len())
            }
            Store::Hashed(_) | Store::Lost => {
                summary.folded = summary.folded.wrapping_add(extent.len());
                extent.len() <= PAGE_SIZE
            }
        };
        extent.start() < extent.end() && stored
    });
    sound.then_some(summary)
}

fn corrupt<P: Platform>(cache: &mut Cache<P>, addr: u64, how: Corruption) -> Option<()> {
    let mut slot = cache.index.seek(addr).ok()?;
    let old = slot.covering()?;
    let (mut start, mut len, mut store) = (old.start(), old.len(), old.store());
    match how {
        Corruption::Order => start = 1 << 63,
        Corruption::Empty => len = 0,
        Corruption::Storage => store = Store::Kept(Place(1 << 40)),
        Corruption::Length => len = len.wrapping_add(1),
    }
    *slot.current()? = Extent::new(start, len, store, old.tag());
    Some(())
}

/// Adds a scope that is ending to the profile, if that is on.
#[inline]
pub(crate) fn profile<P: Platform>(cache: &Cache<P>) {
    if !cache.budget.limits.profile {
        return;
    }
    match check(cache) {
        None => P::report(Counter::Broken),
        Some(summary) if summary.ranges == 0 => {}
        Some(summary) => {
            P::profile(Metric::Ranges, summary.ranges);
            P::profile(Metric::CachedBytes, summary.bytes);
            P::profile(Metric::AllocatedBytes, cache.budget.held());
            P::profile(Metric::PinnedBytes, summary.pins.wrapping_mul(PAGE_SIZE));
        }
    }
}

impl<T: Task> Scope<T> {
    /// Damages the extent at an address if asked to, and then returns what the cache holds, or
    /// `None` if an invariant is broken. A scope that has fetched nothing is sound and empty.
    pub fn check(self, damage: Option<(u64, Corruption)>) -> Option<Summary> {
        let mut home = self.0.enter().ok()?;
        let Some(workspace) = self.own(&mut home) else {
            return Some(Summary::default());
        };
        if let Some((addr, how)) = damage {
            corrupt(&mut workspace.cache, addr, how);
        }
        check(&workspace.cache)
    }
}
