// SPDX-License-Identifier: GPL-2.0

//! Pins and snapshots, as one implementation of [`Pages`].
//!
//! Each numbers its buffers from a base of its own, far above those of the region.

#[cfg(feature = "pin")]
pub(crate) mod pin;
#[cfg(feature = "snapshot")]
pub(crate) mod snapshot;

use crate::{
    cache::{
        seams::{Empty, Pages},
        Cache,
    },
    delivery::Delivery,
    index::extent::{Extent, Store},
    prelude::*,
    region::place::Place,
};

/// How much is copied out of a page at a time, to be replayed.
const PIECE: usize = 512;

pub(crate) struct AllPages<P: Platform> {
    #[cfg(feature = "pin")]
    pins: pin::Pins<P>,
    #[cfg(feature = "snapshot")]
    pub(crate) snapshots: snapshot::Snapshots<P>,
}

impl<P: Platform> Empty for AllPages<P> {
    const EMPTY: Self = Self {
        #[cfg(feature = "pin")]
        pins: pin::Pins::NONE,
        #[cfg(feature = "snapshot")]
        snapshots: snapshot::Snapshots::NONE,
    };
}

impl<P: Platform> Pages<P> for AllPages<P> {
    #[cfg(feature = "snapshot")]
    fn needs_general_path(config: &Config) -> bool {
        snapshot::least(config) <= HEAD_SIZE
    }

    #[inline(always)]
    fn leaves(&self, config: &Config, delivery: &Delivery<'_, P>, len: usize) -> usize {
        #[cfg(feature = "snapshot")]
        let len = self.snapshots.leaves(config, delivery, len);
        #[cfg(feature = "pin")]
        let len = pin::leaves(config, delivery, len);
        len
    }

    #[inline(never)]
    fn record(
        &mut self,
        cache: &mut Cache<P>,
        delivery: &mut Delivery<'_, P>,
        _gap: usize,
    ) -> Result {
        #[cfg(feature = "snapshot")]
        if self.snapshots.leaves(cache.config(), delivery, _gap) == 0 {
            return self.snapshots.record(cache, delivery, _gap);
        }
        #[cfg(feature = "pin")]
        if let Some((promise, _)) = delivery.pinnable.take() {
            return self.pins.record(cache, delivery, promise);
        }
        Err(Error::Broken)
    }

    #[inline(never)]
    fn lend(&self, place: Place, len: usize, show: impl FnOnce(&[u8])) -> Result {
        let mut scratch = Scratch::<PIECE>::new();
        let piece = scratch.first(len.min(rest_of_page(place.offset())));
        let read = None;
        #[cfg(feature = "pin")]
        let read = read.or_else(|| self.pins.read(place, piece));
        #[cfg(feature = "snapshot")]
        let read = read.or_else(|| self.snapshots.read(place, piece));
        read.ok_or(Error::Broken)?.map(|()| show(piece))
    }

    #[cold]
    fn write(
        &mut self,
        extent: &Extent,
        addr: u64,
        source: &impl Source,
        _key: Result<&Key>,
    ) -> Result<Store> {
        let store = None;
        #[cfg(feature = "pin")]
        let store = store.or_else(|| self.pins.write(extent, addr, source, _key.ok()?));
        #[cfg(feature = "snapshot")]
        let store = store.or_else(|| self.snapshots.write(extent, addr, source));
        store.ok_or(Error::Broken)
    }

    #[inline(always)]
    fn clear(&mut self) {
        *self = Self::EMPTY;
    }
}
