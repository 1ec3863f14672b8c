// SPDX-License-Identifier: GPL-2.0

//! The way in for fetches, and the quick path: a whole hit or a whole miss in the head.
//!
//! The quick path declines before it touches user memory, never after. Each step is a function of
//! its own that ends in a jump to the next, so that it saves only the registers it needs. Those take
//! their arguments in the order of the exports, so that none has to move.

use super::{access::More, Scope, FIRST, LATER};
use crate::{
    cache::{Cache, Quick},
    replay, Class, Counter, Destination, Fetched, Kind, Platform, Task, HEAD_SIZE, PAGE_SIZE,
};

/// Makes the compiler test for the other branches first.
#[cold]
#[inline(always)]
fn unlikely() {}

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
        (!IS_FIRST || workspace.is_ready()).then_some(&mut workspace.cache)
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
        let state = self.gates().get();
        if state == FIRST && kind != Kind::Sparing {
            self.fetch_quickly::<true>(to, addr, kind)
        } else if state == LATER && kind == Kind::Sparing {
            self.fetch_sparing(to, addr)
        } else if state == LATER {
            unlikely();
            Self::fetch_later(to, addr, self, kind)
        } else if state == LATER.with_once(true) {
            unlikely();
            Self::fetch_once(to, addr, self, kind)
        } else {
            unlikely();
            Self::fetch_generally(to, addr, self, kind)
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
        if let Ok(home) = self.0.enter() {
            if let Some(left) = self.serve::<IS_FIRST>(home, &mut to, addr, kind) {
                return left;
            }
        }
        Self::fetch_generally(to, addr, self, kind)
    }

    /// Returns how many bytes are left, unless it declines.
    #[inline(always)]
    fn serve<const IS_FIRST: bool>(
        self,
        mut home: T::Guard,
        to: &mut P::Destination<'_>,
        addr: u64,
        kind: Kind,
    ) -> Option<usize> {
        let len = to.wanted();
        match self.look_up::<IS_FIRST>(&mut home, addr, len)? {
            Quick::Hit(bytes) => {
                let bytes = replay::hit::<P>(addr, bytes);
                return to.put(0, bytes).map(|()| len.wrapping_sub(bytes.len()));
            }
            Quick::Miss(space) => {
                if kind.class(0) == Class::Iter {
                    P::count(Counter::Copied);
                }
                let arrived = to.read_through(addr, space);
                if arrived != Some(len) {
                    return Some(self.cut_short(home, len, arrived));
                }
            }
        }
        P::count_fetch(len);
        Some(0)
    }

    /// Passes on bytes of an iterator that is elided in part, if none of them is shared.
    #[inline(always)]
    fn fetch_sparing(self, mut to: P::Destination<'_>, addr: u64) -> usize {
        let len = to.wanted();
        if let Ok(home) = self.0.enter() {
            if !home.as_ref().is_some_and(|w| w.spares(addr, len)) {
                if let Some(left) = self.serve::<false>(home, &mut to, addr, Kind::Sparing) {
                    return left;
                }
            } else if let Some(arrived) = to.stream(addr, 0, len) {
                P::count_fetch(arrived);
                return len.wrapping_sub(arrived);
            }
        }
        Self::fetch_generally(to, addr, self, Kind::Sparing)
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

    #[inline(never)]
    fn fetch_generally(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> usize {
        let len = to.wanted();
        // A large piece is seldom whole in one buffer.
        if len <= HEAD_SIZE {
            return Self::fetch_small(to, addr, scope, kind);
        }
        len.wrapping_sub(scope.fetch_slowly(to, addr, kind, More::Nothing).done)
    }

    #[inline(never)]
    fn fetch_small(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> usize {
        let len = to.wanted();
        let fetched = match kind {
            Kind::Copy | Kind::Control | Kind::Iter => scope.fetch_spilled(to, addr, kind),
            _ => scope.fetch_slowly(to, addr, kind, More::Nothing),
        };
        len.wrapping_sub(fetched.done)
    }

    /// Like [`fetch_left`](Self::fetch_left), for iterator data whose sink allows pins.
    ///
    /// `segment` is the length of the iterator segment that the bytes come from.
    #[inline(always)]
    pub fn fetch_pinnable(
        self,
        to: P::Destination<'_>,
        addr: u64,
        promise: P::Promise,
        segment: usize,
    ) -> usize {
        if to.wanted() != PAGE_SIZE {
            return self.fetch_left(to, addr, Kind::Iter);
        }
        let more = More::Pinnable(promise, segment);
        PAGE_SIZE.wrapping_sub(self.fetch_slowly(to, addr, Kind::Iter, more).done)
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
                Some(Quick::Hit(bytes)) => return word::<SIZE>(replay::hit::<P>(addr, bytes)),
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
        Self::word_spilled::<SIZE>(addr, self)
    }

    #[inline(never)]
    fn word_spilled<const SIZE: usize>(addr: u64, scope: Self) -> Option<u64> {
        let mut bytes = [0; SIZE];
        let fetched = scope.fetch_spilled(bytes.as_mut_slice().into(), addr, Kind::Control);
        word::<SIZE>(&bytes).filter(|_| fetched.done == SIZE)
    }

    #[inline(never)]
    fn word_as_bytes(addr: u64, size: usize, scope: Self) -> Option<u64> {
        let mut word = [0; 8];
        let to = word.get_mut(..size)?.into();
        let left = scope.fetch_left(to, addr, Kind::Control);
        (left == 0).then(|| u64::from_le_bytes(word))
    }

    /// Fetches a [`Kind::String`] or [`Kind::Zeros`] at `addr`.
    #[inline(always)]
    pub fn scan(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> Fetched {
        match (self.gates().get(), kind) {
            (FIRST, Kind::String) => self.string_quickly::<true>(to, addr),
            (LATER, Kind::String) => Self::string_later(to, addr, self),
            (_, Kind::String) => Self::scan_on(to, addr, self, 0),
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
            if let Some((bytes, len)) = cache.and_then(|c| c.string::<IS_FIRST>(&mut to, addr)) {
                done = bytes.len();
                self.publish::<IS_FIRST>(addr, done);
                let found = bytes.last() == Some(&0);
                if found || done < len || done == to.wanted() {
                    P::count_fetch(done);
                    return Fetched { done, found };
                }
            }
        }
        match done {
            0 => Self::string_generally(to, addr, self),
            _ => Self::scan_on(to, addr, self, done),
        }
    }

    #[inline(never)]
    fn string_generally(to: P::Destination<'_>, addr: u64, scope: Self) -> Fetched {
        scope.fetch_spilled(to, addr, Kind::String)
    }

    #[inline(never)]
    fn scan_on(to: P::Destination<'_>, addr: u64, scope: Self, done: usize) -> Fetched {
        scope.fetch_slowly(to, addr, Kind::String, More::Begun(done))
    }
}
