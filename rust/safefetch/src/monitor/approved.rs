// SPDX-License-Identifier: GPL-2.0

//! The bytes that a supervisor has approved for a call.

use crate::{
    cache::{
        look::Looked,
        seams::{Absent, Observer},
        walk::{Policy, Walk},
        Cache,
    },
    delivery::{Delivery, Touch},
    prelude::*,
};

/// Supplies all of a fetch, so that it reads no user memory.
struct Supplied<'a>(&'a [u8]);

impl<P: Platform> Observer<P> for Supplied<'_> {
    fn supply(
        &mut self,
        delivery: &mut Delivery<'_, P>,
        len: usize,
    ) -> Result<(usize, Option<&[u8]>)> {
        let bytes = self
            .0
            .get(delivery.done()..)
            .and_then(|rest| rest.get(..len));
        Ok((len, Some(bytes.ok_or(Error::Broken)?)))
    }
}

pub(crate) struct Approved<P: Platform> {
    /// It is strict and has no pages, so every byte of it is a copy.
    cache: Cache<P>,
    /// Where user memory may hold other bytes without any race, after a write by either side.
    diverged: Spans,
}

impl<P: Platform> Approved<P> {
    const EMPTY: Self = Self {
        cache: Cache::EMPTY,
        diverged: Spans::EMPTY,
    };

    pub(super) fn new(config: &Config) -> Option<P::Boxed<Self>> {
        let (mut approved, mut config) = (P::boxed(Need::Wanted, || Self::EMPTY)?, *config);
        config.set(Param::Strict, 1);
        approved.cache.configure(config);
        Some(approved)
    }

    /// Approves the bytes of a fetch. Those that are new come from `live`, which stands for all of
    /// it.
    pub(super) fn fetch(&mut self, delivery: &mut Delivery<'_, P>, live: &[u8]) -> Result {
        delivery.touch = Touch::Nothing;
        let walk = Walk {
            delivery,
            policy: Policy::Record,
            until: u64::MAX,
            pages: &mut Absent::default(),
            observer: &mut Supplied(live),
        };
        let outcome = walk.run(&mut self.cache);
        delivery.count();
        outcome
    }

    pub(super) fn overlaps(&self, span: Span) -> bool {
        span.len() != 0 && self.cache.index.overlaps(span)
    }

    /// Replays approved bytes and returns zero, or returns how many of `len` bytes are not
    /// approved.
    pub(super) fn replay(&self, delivery: &mut Delivery<'_, P>, len: usize) -> Result<usize> {
        let (diverged, Span { end, .. }) = self.diverged.at(delivery.addr());
        let (len, touch) = (len.min(delivery.left_before(end)), delivery.touch);
        if diverged {
            delivery.touch = touch.min(Touch::Pages);
        }
        let looked = self.cache.look(&Absent::default(), delivery, len);
        if diverged {
            delivery.touch = touch;
        }
        match looked? {
            Looked::Replayed => Ok(0),
            Looked::Gap(len) => Ok(len),
            Looked::Unkept(_) => Err(Error::Broken),
        }
    }

    /// Notes that the call writes `span` in user memory, and returns whether any of it is approved.
    pub(super) fn overwrite(&mut self, span: Span) -> bool {
        self.overlaps(span)
            .then(|| self.diverged.add(span))
            .is_some()
    }

    /// Replaces whatever has been approved of the bytes at `addr`.
    pub(crate) fn rewrite(&mut self, addr: u64, source: &impl Source) -> Result {
        self.diverged.add(Span::at(addr, source.written()));
        (self.cache.write(&mut Absent::default(), addr, source)).map(drop)
    }

    /// Shows `put` each approved run of `span` with its offset, and returns whether there is one.
    pub(crate) fn overlay(
        &mut self,
        span: Span,
        mut put: impl FnMut(usize, &[u8]),
    ) -> Result<bool> {
        let (region, mut any) = (&self.cache.region, false);
        self.cache.index.for_each(span, |slot, extent| {
            let (place, len) = extent.tail::<P>(slot.addr());
            let bytes = region.bytes(place, len).ok_or(Error::Broken)?;
            let (before, most) = (
                Span::new(span.start, slot.addr()),
                Span::new(slot.addr(), span.end),
            );
            put(before.len(), prefix(bytes, most.len()));
            any = true;
            Ok(())
        })?;
        Ok(any)
    }
}
