// SPDX-License-Identifier: GPL-2.0

//! Replaying for someone who may change nothing, in any context.

use super::{seams::Pages, Cache};
use crate::{delivery::Delivery, index::extent::Found, prelude::*};

/// What a look has found at the next address of a fetch.
pub(crate) enum Looked {
    /// Bytes, some of which have been delivered.
    Replayed,
    /// This many bytes have been fetched, but are not at hand.
    Unkept(usize),
    /// This many bytes have not been fetched.
    Gap(usize),
}

impl<P: Platform> Cache<P> {
    /// Replays up to `most` bytes of a fetch that has not ended, or says why it cannot.
    pub(crate) fn look(
        &self,
        pages: &impl Pages<P>,
        delivery: &mut Delivery<'_, P>,
        most: usize,
    ) -> Result<Looked> {
        let (addr, gap) = (delivery.addr(), |end| {
            Ok(Looked::Gap(most.min(delivery.left_before(end))))
        });
        let (place, len) = match self.index.meet(Span::at(addr, 1))? {
            Found::Gap(end) => return gap(end),
            Found::Extent(claim) => match self.runs.fetched(claim) {
                extent if addr < extent.start() => return gap(extent.start()),
                extent if addr >= extent.end() => return gap(claim.end()),
                extent => extent.tail::<P>(addr),
            },
        };
        let len = len.min(most);
        if let Some(bytes) = self.region.bytes(place, len) {
            delivery.replay(bytes);
        } else if pages
            .lend(place, len, |bytes| _ = delivery.replay(bytes))
            .is_err()
        {
            return Ok(Looked::Unkept(len));
        }
        Ok(Looked::Replayed)
    }
}
