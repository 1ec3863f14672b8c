// SPDX-License-Identifier: GPL-2.0

//! Write-through: the call's own writes change what is cached.
//!
//! A write records nothing new and never sleeps, so it can be made under any lock.

use super::{seams::Pages, Cache};
use crate::{
    hash::Fingerprint,
    index::extent::{Found, Store},
    prelude::*,
};

/// Applies a write of `source` at `addr` to a copy of the `bytes` at `start`, as far as they meet.
pub(crate) fn patch(bytes: &mut [u8], start: u64, addr: u64, source: &impl Source) {
    let bytes = bytes.get_mut(addr.saturating_sub(start) as usize..);
    source.get(
        start.saturating_sub(addr) as usize,
        bytes.unwrap_or_default(),
    );
}

impl<P: Platform> Cache<P> {
    /// Loads the hashed extents that a write to `span` is about to change in part.
    ///
    /// Afterwards their other bytes could not be checked. If this fails, the write loses them.
    pub(crate) fn prepare_write(&mut self, user: P::User<'_>, span: Span) -> Result {
        let mut spare = None;
        for addr in [span.start, span.end.wrapping_sub(1)] {
            let Found::Extent(extent) = self.index.seek(addr)?.found()? else {
                continue;
            };
            if !span.covers(extent.span()) && matches!(extent.store(), Store::Hashed(_)) {
                match (self.windows).load(&mut self.index, &mut self.region, user, &extent, spare) {
                    Ok(_) | Err(Error::Changed) => {}
                    Err(error) => return Err(error),
                }
            }
            if span.end <= extent.end() {
                break;
            }
            // The window of the first end must not be reused for the second.
            spare = self.index.seek(addr)?.current().map(|first| first.place());
        }
        Ok(())
    }

    /// Applies a write of `source` at `addr` to whatever is cached there.
    ///
    /// If nothing is, returns the gap from `addr` on.
    #[inline(always)]
    pub(crate) fn write(
        &mut self,
        pages: &mut impl Pages<P>,
        addr: u64,
        source: &impl Source,
    ) -> Result<Option<Span>> {
        let span = Span::at(addr, source.written());
        let (region, key) = (&mut self.region, self.windows.key());
        let (mut met, mut wrote) = (false, false);
        let end = self.index.for_each(span, |mut slot, extent| {
            let extent = self.runs.fetched(extent);
            let at = slot.addr().max(extent.start());
            met = true;
            if at >= extent.end().min(span.end) {
                return Ok(());
            }
            wrote = true;
            let (place, len) = extent.tail::<P>(at);
            if let Some(bytes) = region.bytes_mut(place, len) {
                patch(bytes, at, addr, source);
                return Ok(());
            }
            slot.set_store(match (extent.store(), key) {
                (Store::Kept(_), key) => pages.write(&extent, addr, source, key)?,
                (_, Ok(key)) if span.covers(extent.span()) => {
                    let fill = |offset, piece: &mut [u8]| {
                        patch(piece, at.wrapping_add(offset as u64), addr, source);
                    };
                    Store::Hashed(Fingerprint::of_pieces(key, len, fill))
                }
                _ => Store::Lost,
            })
        })?;
        if wrote {
            P::count(Counter::Wrote);
        }
        Ok((!met).then_some(Span::new(addr, end)))
    }
}
