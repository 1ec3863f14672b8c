// SPDX-License-Identifier: GPL-2.0

//! Write-through: the call's own writes change what is cached.
//!
//! A write records nothing new and never sleeps, so it can come from any context. It allocates only
//! to replace a frozen page, whose charge then pays for the copy.

use crate::{
    cache::Cache,
    fingerprint::{Fingerprint, Hasher},
    index::{Extent, Store},
    spans::{rest_of_page, Span},
    Counter, Error, Frozen, Key, Platform, Result, Source, PAGE_SIZE,
};
use core::hint::black_box;

/// Keeps the folded extents that a write to `span` is about to change in part.
///
/// Afterwards their other bytes could not be checked. If this fails, the write loses them.
pub(crate) fn prepare<P: Platform>(cache: &mut Cache<P>, (start, end): Span) -> Result {
    let mut spare = None;
    for addr in [start, end.wrapping_sub(1)] {
        let Some(extent) = cache.index.seek(addr)?.covering() else {
            continue;
        };
        let partly = extent.start() < start || end < extent.end();
        if partly && matches!(extent.store(), Store::Hashed(_)) {
            match (cache.windows).load(&mut cache.index, &mut cache.region, &extent, spare) {
                Ok(_) | Err(Error::Changed) => {}
                Err(error) => return Err(error),
            }
        }
        if end <= extent.end() {
            break;
        }
        spare = cache.index.seek(addr)?.covering().map(|e| e.place());
    }
    Ok(())
}

/// Applies a write of `source` to `span` to whatever is cached there.
///
/// If nothing is, returns the gap from the start of `span`.
#[inline(always)]
pub(crate) fn apply<P: Platform>(
    cache: &mut Cache<P>,
    span: Span,
    source: &impl Source,
) -> Result<Option<Span>> {
    let (mut at, end) = span;
    let mut wrote = false;
    while at < end {
        let mut slot = cache.index.seek(at)?;
        let Some(extent) = slot.covering() else {
            at = slot.gap_end()?;
            continue;
        };
        let whole = at == extent.start() && extent.end() <= end;
        let (place, len) = extent.tail::<P>(at);
        let len = len.min(end.wrapping_sub(at) as usize);
        let offset = at.wrapping_sub(span.0) as usize;
        if let Some(bytes) = cache.region.bytes_mut(place, len) {
            source.get(offset, bytes).ok_or(Error::Broken)?;
        } else if let Some(snapshot) = cache.region.frozen(place) {
            amend::<P>(&mut snapshot.pages, place.offset(), len, source, offset)
                .ok_or(Error::Broken)?;
        } else if cache.region.is_pinned(place) {
            // The page belongs to its sink, and must not change.
            let old = cache.region.bytes(extent.place(), extent.len());
            let new = rehash::<P>(cache.windows.key()?, &extent, old, span, source)?;
            slot.set_store(Store::Hashed(new))?;
            P::count(Counter::PinEnded);
        } else {
            slot.set_store(match (extent.store(), cache.windows.key()) {
                (Store::Kept(_), _) => return Err(Error::Broken),
                (_, Ok(key)) if whole => {
                    Store::Hashed(rehash::<P>(key, &extent, None, span, source)?)
                }
                _ => Store::Lost,
            })?;
        }
        wrote = true;
        at = extent.end();
    }
    if wrote {
        P::count(Counter::Wrote);
    }
    Ok((!wrote).then_some((span.0, at)))
}

/// Puts `len` bytes of `source` from `offset` on at `start` in a snapshot, where it is not lost.
#[cold]
fn amend<P: Platform>(
    pages: &mut P::Frozen,
    start: usize,
    len: usize,
    source: &impl Source,
    offset: usize,
) -> Option<()> {
    let mut done = 0;
    while done < len {
        let at = start.wrapping_add(done);
        let part = rest_of_page(at).min(len.wrapping_sub(done));
        if let Some(page) = pages.page_mut(at / PAGE_SIZE) {
            let bytes = page.get_mut(at % PAGE_SIZE..)?.get_mut(..part)?;
            source.get(offset.wrapping_add(done), bytes)?;
        }
        done = done.wrapping_add(part);
    }
    Some(())
}

/// Returns the fingerprint of `extent` after the write, which covers all of it unless it has `old`.
#[cold]
fn rehash<P: Platform>(
    key: &Key,
    extent: &Extent,
    old: Option<&[u8]>,
    (start, end): Span,
    source: &impl Source,
) -> Result<Fingerprint> {
    const CHUNK: usize = 128;

    let mut hasher = Hasher::new(key);
    let mut room = [0; CHUNK];
    let hashed = (0..extent.len()).step_by(CHUNK).try_for_each(|offset| {
        let chunk = room.get_mut(..CHUNK.min(extent.len().wrapping_sub(offset)))?;
        if let Some(old) = old {
            P::copy(chunk, old.get(offset..)?);
        }
        let addr = extent.start().wrapping_add(offset as u64);
        let first = start.saturating_sub(addr) as usize;
        let last = chunk.len().min(end.saturating_sub(addr) as usize);
        if first < last {
            let offset = addr.saturating_sub(start) as usize;
            source.get(offset, chunk.get_mut(first..last)?)?;
        }
        hasher.update(chunk);
        Some(())
    });
    room.fill(0);
    black_box(&room);
    hashed.map(|()| hasher.finish()).ok_or(Error::Broken)
}
