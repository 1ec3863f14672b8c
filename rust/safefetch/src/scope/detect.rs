// SPDX-License-Identifier: GPL-2.0

//! What a scope is told for the detector's sake alone.

use super::{Scope, Task};
use crate::{detect::taken, gates::ONCE, prelude::*};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Reports what has been fetched of the `len` bytes at `addr`, whose pages the call now takes.
    pub fn take_pages(self, user: P::User<'_>, addr: u64, len: usize) {
        let span = Span::at(addr, len);
        self.amend(|own| {
            let detects = own.cache.config().is_set(Param::Detect) && !self.gates().has(ONCE);
            if !detects || len == 0 || !own.overlaps(span) {
                return Ok(());
            }
            let tag = P::tag();
            taken(&mut own.cache, user, span, tag)?;
            (own.kept.as_deref_mut()).map_or(Ok(()), |kept| taken(&mut kept.cache, user, span, tag))
        });
    }
}
