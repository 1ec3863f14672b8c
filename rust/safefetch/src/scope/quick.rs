// SPDX-License-Identifier: GPL-2.0

//! The way in for fetches, and the quick path: a whole hit or a whole miss in the head.
//!
//! The quick path declines before it touches user memory, never after. Each step is a function of
//! its own that ends in a jump to the next, so that it saves only the registers it needs. Those take
//! their arguments in the order of the exports, so that none has to move.

use super::{access::More, Scope, FIRST, LATER};
use crate::{
    cache::{Cache, Quick},
    spans::span,
    Class, Counter, Destination, Fetched, Kind, Platform, Task,
};

/// Returns the little-endian word of `SIZE` bytes at the start of `bytes`.
#[inline(always)]
fn word<const SIZE: usize>(bytes: &[u8]) -> Option<u64> {
    let mut word = [0; 8];
    *word.first_chunk_mut::<SIZE>()? = *bytes.first_chunk()?;
    Some(u64::from_le_bytes(word))
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Returns the cache, in the state [`FIRST`] if `IS_FIRST` and else [`LATER`].
    #[inline(always)]
    fn cache<'a, const IS_FIRST: bool>(&self, home: &'a mut T::Guard) -> Option<&'a mut Cache<P>> {
        let workspace = home.as_deref_mut()?;
        let exempt = || workspace.limits().any_exempt && P::call_is_exempt();
        (!IS_FIRST || workspace.is_ready() && !exempt()).then_some(&mut workspace.cache)
    }

    /// Tells the gates that the `len` bytes at `addr` are now cached.
    #[inline(always)]
    fn publish<const IS_FIRST: bool>(&self, addr: u64, len: usize) {
        if IS_FIRST {
            self.gates().set(LATER);
            self.gates().watch_only(addr, len);
        } else {
            self.gates().watch_everything();
        }
    }

    #[inline(always)]
    fn look_up<'a, const IS_FIRST: bool>(
        &self,
        home: &'a mut T::Guard,
        addr: u64,
        len: usize,
    ) -> Option<Quick<'a>>
    where
        P: 'a,
    {
        let cache = self.cache::<IS_FIRST>(home)?;
        let found = match IS_FIRST {
            true => Quick::Miss(cache.first(addr, len)?),
            false => cache.quick(addr, len)?,
        };
        if let Quick::Miss(_) = found {
            self.publish::<IS_FIRST>(addr, len);
        }
        Some(found)
    }

    /// Ends a miss of `len` bytes of which too few have `arrived`, and returns how many are left.
    ///
    /// `None` is a broken invariant.
    #[cold]
    #[inline(never)]
    fn cut_short(self, mut home: T::Guard, len: usize, arrived: Option<usize>) -> usize {
        let left = len.wrapping_sub(arrived.unwrap_or(0));
        if home
            .as_mut()
            .and_then(|w| w.cache.trim(left))
            .and(arrived)
            .is_none()
        {
            self.refuse(Counter::Broken);
        }
        P::count_fetch(len.wrapping_sub(left));
        left
    }

    /// Fetches plain bytes at `addr`, and returns how many are left after a fault or a refusal.
    #[inline(always)]
    pub fn fetch_left(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> usize {
        match self.gates().get() == FIRST {
            true => self.fetch_quickly::<true>(to, addr, kind),
            false => Self::fetch_next(to, addr, self, kind),
        }
    }

    #[inline(always)]
    fn fetch_next(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> usize {
        let state = scope.gates().get();
        if state == LATER && kind == Kind::Sparing {
            scope.fetch_sparing(to, addr)
        } else if state == LATER {
            Self::fetch_later(to, addr, scope, kind)
        } else if state == LATER.with_once(true) {
            Self::fetch_once(to, addr, scope, kind)
        } else {
            Self::fetch_generally(to, addr, scope, kind)
        }
    }

    /// Like [`fetch_left`](Self::fetch_left), but returns how many bytes were delivered.
    #[inline(always)]
    pub fn fetch(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> usize {
        to.wanted().wrapping_sub(self.fetch_left(to, addr, kind))
    }

    #[inline(never)]
    fn fetch_later(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> usize {
        scope.fetch_quickly::<false>(to, addr, kind)
    }

    #[inline(always)]
    fn fetch_quickly<const IS_FIRST: bool>(
        self,
        mut to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
    ) -> usize {
        let len = to.wanted();
        if let Ok(mut home) = self.0.enter() {
            match self.look_up::<IS_FIRST>(&mut home, addr, len) {
                Some(Quick::Hit(bytes)) if to.put(0, bytes).is_some() => {
                    P::count(Counter::Hit);
                    P::count_fetch(len);
                    return 0;
                }
                Some(Quick::Miss(space)) => {
                    if kind.class(0) == Class::Iter {
                        P::count(Counter::Copied);
                    }
                    let arrived = to.read_through(addr, space);
                    if arrived != Some(len) {
                        return self.cut_short(home, len, arrived);
                    }
                    P::count_fetch(len);
                    return 0;
                }
                _ => {}
            }
        }
        Self::fetch_generally(to, addr, self, kind)
    }

    /// Passes on bytes under the opt-out for single reads, if none of them is cached.
    #[inline(never)]
    fn fetch_once(mut to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> usize {
        let len = to.wanted();
        if let Ok(home) = scope.0.enter() {
            if home.as_ref().is_some_and(|w| w.cache.lacks(addr, len)) {
                if let Some(arrived) = to.stream(addr, 0, len) {
                    P::count(Counter::SkippedOnce);
                    P::count_fetch(arrived);
                    return len.wrapping_sub(arrived);
                }
            }
        }
        Self::fetch_generally(to, addr, scope, kind)
    }

    /// Passes on bytes of an iterator that is elided in part, if none of them is shared.
    #[inline(always)]
    fn fetch_sparing(self, mut to: P::Destination<'_>, addr: u64) -> usize {
        let (len, span) = (to.wanted(), span(addr, to.wanted()));
        if let Ok(home) = self.0.enter() {
            if home.as_ref().is_some_and(|w| w.spares(span)) {
                if let Some(arrived) = to.stream(addr, 0, span.1.wrapping_sub(addr) as usize) {
                    P::count_fetch(arrived);
                    return len.wrapping_sub(arrived);
                }
            }
        }
        Self::fetch_later(to, addr, self, Kind::Sparing)
    }

    #[inline(never)]
    fn fetch_generally(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> usize {
        let len = to.wanted();
        len.wrapping_sub(scope.fetch_slowly(to, addr, kind, More::Nothing).done)
    }

    /// Like [`fetch`](Self::fetch), for iterator data whose sink allows its pages to be pinned.
    ///
    /// `segment` is the length of the iterator segment that the bytes come from.
    #[inline(always)]
    pub fn fetch_pinnable(self, to: P::Destination<'_>, addr: u64, segment: usize) -> usize {
        let more = More::Pinnable(segment);
        self.fetch_slowly(to, addr, Kind::Iter, more).done
    }

    /// Fetches a little-endian word of `size` bytes, which are at most eight.
    #[inline(always)]
    pub fn fetch_word(self, addr: u64, size: usize) -> Option<u64> {
        match (self.gates().get(), size) {
            (FIRST, 4) => self.word_quickly::<true, 4>(addr),
            (FIRST, 8) => self.word_quickly::<true, 8>(addr),
            (LATER, 4) => self.word_quickly::<false, 4>(addr),
            (LATER, 8) => self.word_quickly::<false, 8>(addr),
            _ => Self::word_as_bytes(addr, size, self),
        }
    }

    #[inline(always)]
    fn word_quickly<const IS_FIRST: bool, const SIZE: usize>(self, addr: u64) -> Option<u64> {
        if let Ok(mut home) = self.0.enter() {
            match self.look_up::<IS_FIRST>(&mut home, addr, SIZE) {
                Some(Quick::Hit(bytes)) => {
                    P::count(Counter::Hit);
                    P::count_fetch(SIZE);
                    return word::<SIZE>(bytes);
                }
                Some(Quick::Miss(space)) => {
                    let arrived = P::read(addr, space);
                    if arrived != SIZE {
                        self.cut_short(home, SIZE, Some(arrived));
                        return None;
                    }
                    P::count_fetch(SIZE);
                    return word::<SIZE>(space);
                }
                None => {}
            }
        }
        Self::word_as_bytes(addr, SIZE, self)
    }

    #[inline(never)]
    fn word_as_bytes(addr: u64, size: usize, scope: Self) -> Option<u64> {
        let mut word = [0; 8];
        let to = word.get_mut(..size)?.into();
        let done = match size < 4 || scope.gates().get().is_once() {
            true => scope.fetch(to, addr, Kind::Control),
            false => (scope.fetch_slowly(to, addr, Kind::Control, More::Nothing)).done,
        };
        (done == size).then(|| u64::from_le_bytes(word))
    }

    /// Fetches a [`Kind::String`] or [`Kind::Zeros`] at `addr`.
    #[inline(always)]
    pub fn scan(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> Fetched {
        match (self.gates().get(), kind) {
            (FIRST, Kind::String) => self.string_quickly::<true>(to, addr),
            (LATER, Kind::String) => Self::string_later(to, addr, self),
            _ => self.fetch_slowly(to, addr, kind, More::Nothing),
        }
    }

    #[inline(never)]
    fn string_later(to: P::Destination<'_>, addr: u64, scope: Self) -> Fetched {
        scope.string_quickly::<false>(to, addr)
    }

    #[inline(always)]
    fn string_quickly<const IS_FIRST: bool>(
        self,
        mut to: P::Destination<'_>,
        addr: u64,
    ) -> Fetched {
        let mut done = 0;
        if let Ok(mut home) = self.0.enter() {
            let cache = self.cache::<IS_FIRST>(&mut home);
            if let Some((bytes, len)) = cache.and_then(|c| c.string::<IS_FIRST>(addr, to.wanted()))
            {
                done = bytes.len();
                self.publish::<IS_FIRST>(addr, done);
                let found = bytes.last() == Some(&0);
                if to.put(0, bytes).is_none() {
                    self.refuse(Counter::Broken);
                    return Fetched::default();
                }
                if found || done < len || done == to.wanted() {
                    P::count_fetch(done);
                    return Fetched { done, found };
                }
            }
        }
        self.fetch_slowly(to, addr, Kind::String, More::Begun(done))
    }
}
