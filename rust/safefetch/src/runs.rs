// SPDX-License-Identifier: GPL-2.0

//! Runs: small fetches that each adjoin the last, upwards or downwards, in a few arrays by turns.
//!
//! An open run has claimed a range of addresses and as much storage, in the same order. So its next
//! fetch needs no search, and changes one number. The index has the whole range as one extent that
//! is [lost](Store::Lost). Whatever else would record there *closes* the run first, which cuts that
//! extent down to the bytes that were fetched.

use crate::{
    defrag::{self, Join},
    index::{
        extent::{Extent, Found, Store},
        run::Slot,
        RangeIndex,
    },
    prelude::*,
    region::{place::Place, Next, Region},
};
use core::mem::{replace, swap};

/// # Invariants
///
/// `size` bytes are committed at `place`. Those from `low` to `high` have been fetched.
#[derive(Clone, Copy)]
struct Run {
    floor: u64,
    place: Place,
    low: u16,
    high: u16,
    size: u16,
}

impl Run {
    const CLOSED: Self = Self {
        floor: 0,
        place: Place::ZERO,
        low: 0,
        high: 0,
        size: 0,
    };

    fn claim(&self) -> Span {
        Span::at(self.floor, self.size.into())
    }

    fn is_spent(&self) -> bool {
        self.low == 0 && self.high == self.size
    }

    /// Returns the bytes that have been fetched, which may be none.
    fn extent(&self) -> Extent {
        let (low, len) = (usize::from(self.low), self.high.wrapping_sub(self.low));
        let store = Store::Kept(self.place.plus(low));
        Extent::new(self.floor.wrapping_add(low as u64), len.into(), store, 0)
    }

    /// Reads the `len` bytes at `offset`, which adjoin those that have been fetched, and returns
    /// what arrives.
    #[inline(always)]
    fn extend<'a, P: Platform>(
        &mut self,
        region: &'a mut Region<P>,
        user: P::User<'_>,
        offset: usize,
        len: usize,
    ) -> Option<&'a [u8]> {
        let space = region.bytes_mut(self.place.plus(offset), len)?;
        let (mut count, up) = (
            P::read(user, self.floor.wrapping_add(offset as u64), space),
            offset == self.high.into(),
        );
        if count != len {
            // A run that goes down lies within one page, so a fault leaves nothing of a fetch.
            count = if up { count } else { 0 };
            space.get_mut(count..)?.fill(0);
        }
        match up {
            true => self.high = self.high.wrapping_add(count as u16),
            false => self.low = self.low.wrapping_sub(count as u16),
        }
        space.get(..count)
    }

    #[inline(never)]
    fn close<P: Platform>(&mut self, index: &mut RangeIndex<P>, region: &mut Region<P>) -> Result {
        let run = replace(self, Self::CLOSED);
        if run.size == 0 {
            return Ok(());
        }
        region.give_back(
            run.place.plus(run.high.into()),
            run.size.wrapping_sub(run.high).into(),
        );
        index.seek(run.floor)?.remove()?;
        defrag::record(index.seek(run.floor)?, run.extent(), Join::Either)
    }
}

/// The open runs of a cache, newest first.
pub(crate) struct Runs([Run; RUNS]);

impl Runs {
    pub(crate) const NONE: Self = Self([Run::CLOSED; RUNS]);

    /// Returns what has been fetched of `extent`, which is less than all if that is a run's claim.
    #[inline]
    pub(crate) fn fetched(&self, extent: Extent) -> Extent {
        let run = self.0.iter().find(|run| run.claim() == extent.span());
        run.map_or(extent, Run::extent)
    }

    /// Fetches the `len` bytes at `addr`, if they carry on a run.
    #[inline(always)]
    pub(crate) fn fetch<'a, P: Platform>(
        &mut self,
        region: &'a mut Region<P>,
        user: P::User<'_>,
        addr: u64,
        len: usize,
    ) -> Option<&'a [u8]> {
        let offset = |run: &Run| addr.wrapping_sub(run.floor) as usize;
        let run = self
            .0
            .iter_mut()
            .find(|run| offset(run) < run.size.into())?;
        let (offset, end) = (offset(run), offset(run).wrapping_add(len));
        match offset == run.high.into() && end <= run.size.into() || end == run.low.into() {
            true => run.extend(region, user, offset, len),
            false => None,
        }
    }

    /// Returns how far a run that goes on with `len` bytes at `slot` has come, if there seems to be
    /// one.
    #[inline(always)]
    pub(crate) fn sign(slot: &mut Slot<'_>, len: usize) -> Option<usize> {
        let span = Span::at(slot.addr(), len);
        let alike = |other: &mut Extent| {
            let adjoins = other.end() == span.start || other.start() == span.end;
            (adjoins && (other.len() == len || other.len() / 8 >= len)).then_some(other.len())
        };
        (len <= RUN_MAX).then(|| {
            slot.current()
                .and_then(alike)
                .or_else(|| slot.next().and_then(alike))
        })?
    }

    /// Opens a run for the gap at `span`, twice as long as it has `come`, if there is room at hand.
    #[inline(never)]
    pub(crate) fn open<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &mut Region<P>,
        class: Class,
        span: Span,
        come: usize,
    ) -> Result {
        // It takes over from a run that has used up its claim, or else from the oldest.
        let [newest, older, oldest] = &mut self.0;
        if !newest.is_spent() {
            if !older.is_spent() {
                swap(older, oldest);
            }
            swap(newest, older);
        }
        newest.close(index, region)?;
        let mut slot = index.seek(span.start)?;
        let (Found::Gap(ceiling), Next::At(place, room)) =
            (slot.found()?, region.reserve(class, span.len()))
        else {
            return Ok(());
        };
        let most = come
            .saturating_mul(2)
            .clamp(RUN_LEAST, RUN_MOST)
            .min(room as usize);
        let floor = slot.floor();
        let up = slot.next().map_or(true, |above| above.start() != span.end);
        let gap = match up {
            true => Span::new(span.start, ceiling),
            false => Span::new(floor.max(span.start & !IN_PAGE), span.end),
        };
        let size = most.min(gap.len());
        let size = size.wrapping_sub(size.checked_rem(span.len()).unwrap_or(0));
        if size == 0 || slot.is_full() || !up && rest_of_page(span.start as usize) < span.len() {
            return Ok(());
        }
        let mark = if up { 0 } else { size as u16 };
        let floor = if up {
            span.start
        } else {
            span.end.wrapping_sub(size as u64)
        };
        region.space(place, size).ok_or(Error::Broken)?;
        region.commit(class, place, size);
        *newest = Run {
            floor,
            place,
            low: mark,
            high: mark,
            size: size as u16,
        };
        slot.insert(Extent::new(floor, size, Store::Lost, 0))
    }

    /// Closes the runs that have claimed any of `span`.
    #[inline(always)]
    pub(crate) fn close<P: Platform>(
        &mut self,
        index: &mut RangeIndex<P>,
        region: &mut Region<P>,
        span: Span,
    ) -> Result {
        let mut runs = self.0.iter_mut().filter(|run| run.claim().overlaps(span));
        runs.try_for_each(|run| run.close(index, region))
    }
}
