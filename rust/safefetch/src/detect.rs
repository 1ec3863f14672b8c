// SPDX-License-Identifier: GPL-2.0

//! The detector's part of a fetch: it is told whenever tagged bytes are fetched again.

use crate::{delivery::Delivery, index::extent::Extent, prelude::*};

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
        kind: delivery.kind,
    };
    if extent.tag() != 0 && overlap.len != 0 {
        P::fetched_again(delivery.to.user(), overlap, bytes);
    }
}
