// SPDX-License-Identifier: GPL-2.0

//! For tests: a check of the cache's invariants, ways to break them, the profile and the ablations.

use crate::{
    cache::Cache,
    delivery::Delivery,
    index::extent::{Extent, Store},
    prelude::*,
    region::place::Place,
};

/// What the head is filled with in place of zeros, when a test asks for that.
const POISON: u8 = 0x6b;

/// What a sound cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The number of extents.
    pub ranges: usize,
    /// The number of bytes in them.
    pub bytes: usize,
    /// The bytes that open runs have claimed beyond those.
    pub claimed: usize,
    /// How many of the first are not kept: they have a fingerprint, or are lost.
    pub hashed: usize,
    /// The number of extents that are pinned pages.
    pub pins: usize,
    /// The levels of the tree, or zero if the index is a list.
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

/// Returns whether `place` is in a pin, and whether it is in a snapshot.
fn is_in_pages(_place: Place) -> (bool, bool) {
    let found = (false, false);
    #[cfg(feature = "pin")]
    let found = (_place.buffer() / crate::pages::pin::BASE == 1, found.1);
    #[cfg(feature = "snapshot")]
    let found = (found.0, _place.buffer() / crate::pages::snapshot::BASE == 1);
    found
}

pub(crate) fn check<P: Platform>(cache: &Cache<P>) -> Option<Summary> {
    let mut summary = Summary {
        height: cache.index.height(),
        spent: cache.budget.spent(),
        ..Summary::default()
    };
    let sound = cache.index.check(&mut |claim| {
        let extent = cache.runs.fetched(*claim);
        summary.ranges = summary.ranges.wrapping_add(1);
        summary.bytes = summary.bytes.wrapping_add(extent.len());
        summary.claimed = summary
            .claimed
            .wrapping_add(claim.len().wrapping_sub(extent.len()));
        let stored = match extent.store() {
            Store::Kept(place) => {
                let (pinned, frozen) = is_in_pages(place);
                summary.pins = summary.pins.wrapping_add(pinned.into());
                pinned || frozen || cache.region.holds(place, extent.len())
            }
            Store::Hashed(_) | Store::Lost => {
                summary.hashed = summary.hashed.wrapping_add(extent.len());
                extent.len() <= PAGE_SIZE
            }
        };
        claim.start() < claim.end() && stored
    });
    sound.then_some(summary)
}

pub(crate) fn corrupt<P: Platform>(cache: &mut Cache<P>, addr: u64, how: Corruption) -> Option<()> {
    let mut slot = cache.index.seek(addr).ok()?;
    let old = *slot
        .current()
        .filter(|extent| extent.span().contains(addr))?;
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

/// Applies the ablations to `config`, and returns whether it asks for anything of this module.
pub(crate) fn configure(config: &mut Config) -> bool {
    use Param::*;

    if config.is_set(AblateRegions) {
        config.set(DataBuffer, 0);
    }
    [Profile, Poison, AblateHeads, AblateRegions]
        .into_iter()
        .any(|flag| config.is_set(flag))
}

/// Adds a fetch that is ending to the profile, if that is on.
#[inline(always)]
pub(crate) fn fetched<P: Platform>(config: &Config, delivery: &Delivery<'_, P>) {
    if config.is_set(Param::Profile) {
        P::profile(Metric::FetchBytes, delivery.done());
        if delivery.replayed != 0 {
            P::profile(Metric::DoubleFetchBytes, delivery.done());
        }
    }
}

/// Adds an elided iterator to the profile, if that is on.
#[inline(always)]
pub(crate) fn elided<P: Platform>(config: &Config, segments: impl Iterator<Item = Span>) {
    if config.is_set(Param::Profile) {
        P::profile(
            Metric::ElidedBytes,
            segments.map(Span::len).fold(0, usize::wrapping_add),
        );
    }
}

#[cold]
fn profile_scope<P: Platform>(cache: &Cache<P>) {
    match check(cache) {
        None => report::<P>(Error::Broken),
        Some(summary) if summary.ranges == 0 => {}
        Some(summary) => {
            P::profile(Metric::Ranges, summary.ranges);
            P::profile(Metric::CachedBytes, summary.bytes);
            P::profile(Metric::AllocatedBytes, cache.budget.held());
            P::profile(Metric::PinnedBytes, summary.pins.wrapping_mul(PAGE_SIZE));
        }
    }
}

/// Releases `cache`, with what the parameters ask for before and after.
#[inline(always)]
pub(crate) fn release<P: Platform>(cache: &mut Cache<P>) {
    if cache.config().is_set(Param::Profile) {
        profile_scope(cache);
    }
    cache.release();
    if cache.config().is_set(Param::Poison) {
        cache
            .region
            .in_head(Place::ZERO)
            .unwrap_or_default()
            .fill(POISON);
    }
    if cache.config().is_set(Param::AblateRegions) {
        // The next scope finds the head full.
        cache.region.claim(Place::ZERO, HEAD_SIZE);
    }
}
