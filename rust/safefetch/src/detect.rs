// SPDX-License-Identifier: GPL-2.0

//! The detector's part of a fetch: it is told whenever tagged bytes are fetched again.

use crate::{
    cache::Cache,
    delivery::Delivery,
    index::{extent::Extent, run::Slot},
    prelude::*,
};

/// See [`Observer::met`](crate::cache::seams::Observer::met).
pub(crate) fn met<P: Platform>(
    delivery: &Delivery<'_, P>,
    extent: &Extent,
    addr: u64,
    bytes: Option<&[u8]>,
) {
    // A fingerprint does not say which of its bytes have changed.
    let span = bytes.map_or(extent.span(), |bytes| Span::at(addr, bytes.len()));
    let start = delivery.addr().wrapping_sub(delivery.done() as u64);
    let overlap = Overlap {
        addr: span.start,
        len: span.len(),
        offset: match bytes {
            Some(_) => Span::new(start.min(extent.start()), addr).len(),
            None => delivery.done(),
        },
        tags: (extent.tag(), delivery.tag),
        kind: Some(delivery.kind),
    };
    if extent.tag() != 0 && overlap.len != 0 {
        P::fetched_again(delivery.to.user(), overlap, bytes);
    }
}

/// Tells the detector of each fetch that has had any of `span`, whose pages the site `tag` takes.
pub(crate) fn taken<P: Platform>(
    cache: &mut Cache<P>,
    user: P::User<'_>,
    span: Span,
    tag: u32,
) -> Result {
    let region = &cache.region;
    let report = |slot: Slot<'_>, extent: Extent| {
        let (place, len) = extent.tail::<P>(slot.addr());
        let overlap = Overlap {
            addr: slot.addr(),
            len: len.min(Span::new(slot.addr(), span.end).len()),
            offset: Span::new(span.start.min(extent.start()), slot.addr()).len(),
            tags: (extent.tag(), tag),
            kind: None,
        };
        if extent.tag() != 0 && tag != 0 {
            P::fetched_again(user, overlap, region.bytes(place, overlap.len));
        }
        Ok(())
    };
    cache.index.for_each(span, report).map(drop)
}
