// SPDX-License-Identifier: GPL-2.0

//! Plain fetches beyond the head: the next of a run, the quick path, and words that the call has
//! kept.
//!
//! As on the head path, each stage ends in a jump to the next.

use super::{
    head::{hit, word},
    Home, Scope, Task,
};
use crate::{cache::quick::Quick, prelude::*};

/// Counts a fetch that has recorded `bytes`.
#[inline(always)]
fn recorded<P: Platform>(bytes: &[u8], kind: Kind) -> &[u8] {
    if kind.class(0) == Class::Iter && !bytes.is_empty() {
        P::count(Counter::Copied);
    }
    P::count_fetch(bytes.len());
    bytes
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Returns what a fetch gets of the `len` bytes at `addr`, from a run or else after a `SEARCH`.
    #[inline(always)]
    fn spilled<'a, const SEARCH: bool>(
        self,
        home: &'a mut Home<P>,
        user: P::User<'_>,
        (addr, len): (u64, usize),
        kind: Kind,
    ) -> Option<&'a [u8]> {
        let own = home.as_deref_mut().filter(|_| len as isize > 0)?;
        if !SEARCH {
            let bytes = (own.cache.runs).fetch(&mut own.cache.region, user, addr, len)?;
            return Some(recorded::<P>(bytes, kind));
        }
        own.kept.is_none().then_some(())?;
        self.gates().watch_everything();
        Some(match own.cache.quick(user, addr, len, kind.class(0))? {
            Quick::Hit(bytes) => hit::<P>(user, addr, bytes, kind),
            Quick::Read(bytes) => recorded::<P>(bytes, kind),
            Quick::Broken => {
                self.refuse(Some(Error::Broken));
                &[]
            }
        })
    }

    #[inline(always)]
    fn serve<const SEARCH: bool>(
        self,
        home: &mut Home<P>,
        to: &mut P::Destination<'_>,
        (addr, len): (u64, usize),
        kind: Kind,
    ) -> Option<()> {
        to.put(self.spilled::<SEARCH>(home, to.user(), (addr, len), kind)?);
        Some(())
    }

    #[inline(never)]
    pub(super) fn bytes_spilled<const SEARCH: bool>(
        mut to: P::Destination<'_>,
        addr: u64,
        scope: Self,
        kind: Kind,
    ) -> P::Receipt<'_> {
        if let Ok(mut home) = scope.0.enter() {
            // With its size known, a word is a load and two stores.
            let served = match to.left() {
                4 if !SEARCH => scope.serve::<false>(home.as_mut(), &mut to, (addr, 4), kind),
                8 if !SEARCH => scope.serve::<false>(home.as_mut(), &mut to, (addr, 8), kind),
                len => scope.serve::<SEARCH>(home.as_mut(), &mut to, (addr, len), kind),
            };
            if served.is_some() {
                return to.finish(false);
            }
        }
        match SEARCH {
            false => Self::bytes_spilled::<true>(to, addr, scope, kind),
            true => Self::fetch_any(to, addr, scope, kind),
        }
    }

    /// Fetches the next word of a run, or else returns what `as_bytes` does.
    #[inline(never)]
    pub(super) fn word_spilled<const SIZE: usize>(
        user: P::User<'_>,
        addr: u64,
        scope: Self,
        as_bytes: impl FnOnce(P::User<'_>, u64, usize, T) -> Option<u64>,
    ) -> Option<u64> {
        if let Ok(mut home) = scope.0.enter() {
            if let Some(bytes) =
                scope.spilled::<false>(home.as_mut(), user, (addr, SIZE), Kind::Control)
            {
                return word::<SIZE>(bytes);
            }
        }
        as_bytes(user, addr, SIZE, scope.0)
    }

    /// Like that, for a word that the call has kept. The item stays on the head path.
    #[inline(never)]
    pub(super) fn word_kept<const SIZE: usize>(
        user: P::User<'_>,
        addr: u64,
        scope: Self,
        as_bytes: impl FnOnce(P::User<'_>, u64, usize, T) -> Option<u64>,
    ) -> Option<u64> {
        if let Ok(mut home) = scope.0.enter() {
            let kept = (home.as_mut().as_deref_mut()).and_then(|own| own.kept.as_deref_mut());
            if let Some(bytes) = kept.and_then(
                #[inline(always)]
                |kept| kept.cache.hit(addr, SIZE),
            ) {
                return word::<SIZE>(hit::<P>(user, addr, bytes, Kind::Control));
            }
        }
        as_bytes(user, addr, SIZE, scope.0)
    }
}
