// SPDX-License-Identifier: GPL-2.0

//! The call's own writes.

use super::{Scope, Task, HEAD};
use crate::{
    cache::seams::Observer,
    gates::Phase,
    index::extent::Found,
    prelude::*,
    workspace::{Kept, Workspace},
};

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Runs `work` on the workspace of an open scope that has one. A failure refuses the scope.
    #[inline(always)]
    pub(super) fn amend(self, work: impl FnOnce(&mut Workspace<P>) -> Result) {
        if let Some(mut home) = self.enter() {
            if let Some(Err(error)) = self.spill(home.as_mut()).map(work) {
                self.refuse(Some(error));
            }
        }
    }

    /// Announces a write of `len` bytes at `addr`, as the gates ask in [`Phase::General`].
    pub fn will_write(self, user: P::User<'_>, addr: u64, len: usize) {
        let span = Span::at(addr, len);
        self.amend(
            |own| match own.cache.windows.count() != 0 && span.len() != 0 {
                true => own.cache.prepare_write(user, span),
                false => Ok(()),
            },
        );
    }

    /// Applies the call's own write at `addr` to whatever is cached there.
    #[inline(always)]
    pub fn wrote(self, addr: u64, source: impl Source) {
        if self.wrote_head(addr, &source).is_none() {
            self.wrote_anywhere(addr, source);
        }
    }

    /// Most writes touch no extent, and most of the others lie inside one.
    #[inline(always)]
    fn wrote_head(self, addr: u64, source: &impl Source) -> Option<()> {
        let span = Span::new(addr, addr.checked_add(source.written() as u64)?);
        let mut home = (self.gates().get() == HEAD).then(|| self.0.enter().ok())??;
        let (head, clear) = Self::head::<false>(home.as_mut())?;
        match head.meet(span) {
            Found::Extent(extent) if span.start != span.end => {
                source.get(0, head.bytes(&extent, span)?);
                P::count(Counter::Wrote);
            }
            Found::Extent(_) => {}
            // Writes come in runs, so spare the next ones the call.
            Found::Gap(end) if clear.covers(span) => self
                .gates()
                .watch_around(Span::new(addr, end.min(clear.end))),
            Found::Gap(_) => return None,
        }
        Some(())
    }

    #[inline(never)]
    fn wrote_anywhere(self, addr: u64, source: impl Source) {
        self.amend(|workspace| {
            let mut gap = workspace.cache.write(&mut workspace.pages, addr, &source)?;
            if let Some(Kept { cache, pages, .. }) = workspace.kept.as_deref_mut() {
                gap = cache.write(pages, addr, &source).map(|_| None)?;
            }
            workspace.observers.wrote(addr, &source);
            if let Some(gap) = gap.filter(|_| self.gates().phase() == Phase::Spilled) {
                self.gates().watch_around(gap);
            }
            Ok(())
        });
    }
}
