// SPDX-License-Identifier: GPL-2.0

//! The way in for fetches, and the head path.
//!
//! Each stage is a function of its own that ends in a jump to the next, so that it saves only the
//! registers it needs. They take their arguments in the order of the exports, so that none has to
//! move.

use super::{Home, Scope, Task, EMPTY, HEAD, SPILLED};
use crate::{
    cache::head::{Head, Lookup},
    delivery::{touch, Touch},
    gates::ONCE,
    prelude::*,
};

/// Returns the little-endian word of `SIZE` bytes at the start of `bytes`.
#[inline(always)]
pub(super) fn word<const SIZE: usize>(bytes: &[u8]) -> Option<u64> {
    let mut word = [0; 8];
    *word.first_chunk_mut::<SIZE>()? = *bytes.first_chunk()?;
    Some(u64::from_le_bytes(word))
}

/// Touches and counts a fetch that is replayed whole, and returns those of its `bytes` that it
/// gets.
#[inline(always)]
pub(super) fn hit<'a, P: Platform>(
    user: P::User<'_>,
    addr: u64,
    bytes: &'a [u8],
    kind: Kind,
) -> &'a [u8] {
    // Most are short, and then comparing them costs no more than asking whether to.
    let short = bytes.len() <= SAMPLE.min(rest_of_page(addr as usize));
    let readable = match short.then(|| P::differs(user, addr, bytes)) {
        Some(Some(false)) => bytes.len(),
        Some(None) => 0,
        _ => touch_any::<P>(user, addr, bytes, kind),
    };
    if readable != 0 {
        P::count(Counter::Hit);
    }
    P::count_fetch(readable);
    prefix(bytes, readable)
}

#[inline(never)]
fn touch_any<P: Platform>(user: P::User<'_>, addr: u64, bytes: &[u8], kind: Kind) -> usize {
    touch::<P>(user, addr, bytes, &mut Touch::of(kind))
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Fetches the bytes at `addr` into `to`. It falls short after a fault or a refusal.
    #[inline(always)]
    pub fn fetch(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> P::Receipt<'_> {
        match (self.gates().get(), kind) {
            (_, Kind::Zeros) => Self::fetch_any(to, addr, self, kind),
            (EMPTY, _) if is_set::<P>(Param::AnyExempt) => {
                Self::unless_exempt(to, addr, self, kind)
            }
            (EMPTY, _) => self.first(to, addr, kind),
            (HEAD, Kind::String) => Self::string_later(to, addr, self),
            (_, Kind::String) => Self::fetch_any(to, addr, self, kind),
            _ => self.later(to, addr, kind),
        }
    }

    #[cold]
    #[inline(never)]
    fn unless_exempt(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> P::Receipt<'_> {
        match P::call_is_exempt() {
            true => Self::fetch_any(to, addr, scope, kind),
            false => scope.first(to, addr, kind),
        }
    }

    /// Makes the first fetch of a call that is not exempt.
    #[inline(always)]
    fn first(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> P::Receipt<'_> {
        match kind {
            Kind::String => self.string::<true>(to, addr),
            _ => self.bytes::<true>(to, addr, kind),
        }
    }

    /// Fetches plain bytes in any state. It reads that again so that a first fetch is tested for
    /// first.
    #[inline(always)]
    fn later(self, to: P::Destination<'_>, addr: u64, kind: Kind) -> P::Receipt<'_> {
        match self.gates().get() {
            HEAD => Self::bytes_later(to, addr, self, kind),
            SPILLED => Self::bytes_spilled::<false>(to, addr, self, kind),
            _ => Self::bytes_elsewhere(to, addr, self, kind),
        }
    }

    /// Fetches plain bytes in a state that has no path of its own.
    #[inline(always)]
    fn bytes_elsewhere(
        to: P::Destination<'_>,
        addr: u64,
        scope: Self,
        kind: Kind,
    ) -> P::Receipt<'_> {
        match scope.gates().get() ^ ONCE {
            HEAD | SPILLED => Self::pass(to, addr, scope, kind),
            _ => Self::fetch_any(to, addr, scope, kind),
        }
    }

    /// Passes on a single read if none of its bytes is cached, or else fetches them.
    #[inline(never)]
    fn pass(mut to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> P::Receipt<'_> {
        let span = Span::at(addr, to.left());
        if let Ok(mut home) = scope.0.enter() {
            if span.len() != 0 && (home.as_mut().as_deref()).is_some_and(|own| !own.overlaps(span))
            {
                P::count(Counter::SkippedOnce);
                P::count_fetch(to.stream(addr, span.len()));
                return to.finish(false);
            }
        }
        Self::fetch_any(to, addr, scope, kind)
    }

    #[inline(never)]
    fn bytes_later(to: P::Destination<'_>, addr: u64, scope: Self, kind: Kind) -> P::Receipt<'_> {
        scope.bytes::<false>(to, addr, kind)
    }

    #[inline(never)]
    fn string_later(to: P::Destination<'_>, addr: u64, scope: Self) -> P::Receipt<'_> {
        scope.string::<false>(to, addr)
    }

    #[inline(always)]
    fn look_up<const FIRST: bool>(home: &mut Home<P>, addr: u64, len: usize) -> Option<Lookup<'_>> {
        let (head, clear) = Self::head::<FIRST>(home)?;
        head.look_up::<FIRST>(addr, len, clear)
    }

    /// Tells the gates that the `len` bytes at `addr` are now cached.
    fn publish<const FIRST: bool>(self, addr: u64, len: usize) {
        if FIRST {
            self.gates().set(HEAD);
            self.gates().watch_only(addr, len);
        } else {
            self.gates().watch_everything();
        }
    }

    /// Ends a miss of `len` bytes of which too few have `arrived`.
    #[cold]
    #[inline(never)]
    fn trim(self, mut home: T::Guard, len: usize, arrived: usize) {
        let head = (home.as_mut().as_deref_mut()).map(|own| Head::of(&mut own.cache));
        if head
            .and_then(|head| head.trim(len.wrapping_sub(arrived)))
            .is_none()
        {
            self.refuse(Some(Error::Broken));
        }
        P::count_fetch(arrived);
    }

    #[cold]
    #[inline(never)]
    fn cut_short(
        to: P::Destination<'_>,
        len: usize,
        scope: Self,
        home: T::Guard,
    ) -> P::Receipt<'_> {
        scope.trim(home, len, len.wrapping_sub(to.left()));
        to.finish(false)
    }

    #[inline(always)]
    fn bytes<const FIRST: bool>(
        self,
        mut to: P::Destination<'_>,
        addr: u64,
        kind: Kind,
    ) -> P::Receipt<'_> {
        let len = to.left();
        if let Ok(mut home) = self.0.enter() {
            match Self::look_up::<FIRST>(home.as_mut(), addr, len) {
                Some(Lookup::Hit(bytes)) => {
                    to.put(hit::<P>(to.user(), addr, bytes, kind));
                    return to.finish(false);
                }
                Some(Lookup::Miss(space)) => {
                    self.publish::<FIRST>(addr, len);
                    if kind.class(0) == Class::Iter {
                        P::count(Counter::Copied);
                    }
                    to.read_through(addr, space);
                    if to.left() != 0 {
                        return Self::cut_short(to, len, self, home);
                    }
                    P::count_fetch(len);
                    return to.finish(false);
                }
                None => {}
            }
        }
        Self::fetch_any(to, addr, self, kind)
    }

    #[inline(always)]
    fn string<const FIRST: bool>(self, mut to: P::Destination<'_>, addr: u64) -> P::Receipt<'_> {
        if let Ok(mut home) = self.0.enter() {
            // A string may lie on another side of what the call has kept than the last one did.
            if let Some(own) = home.as_mut().as_deref_mut().filter(|_| !FIRST) {
                own.at(addr);
            }
            let head = Self::head::<FIRST>(home.as_mut());
            let scan = head.and_then(
                #[inline(always)]
                |(head, clear)| head.string::<FIRST>(&mut to, addr, clear),
            );
            if let Some((arrived, found, len)) = scan {
                self.publish::<FIRST>(addr, arrived);
                if found || arrived < len || to.left() == 0 {
                    P::count_fetch(arrived);
                    return to.finish(found);
                }
                drop(home);
                return Self::resume_string(to, addr, self, arrived);
            }
        }
        Self::fetch_any(to, addr, self, Kind::String)
    }

    /// Fetches a little-endian word of `size` bytes from the head, or else returns what `as_bytes`
    /// does.
    #[inline(always)]
    pub fn fetch_word(
        self,
        user: P::User<'_>,
        addr: u64,
        size: usize,
        as_bytes: impl FnOnce(P::User<'_>, u64, usize, T) -> Option<u64>,
    ) -> Option<u64> {
        match (self.gates().get(), size) {
            (EMPTY, _) if is_set::<P>(Param::AnyExempt) => as_bytes(user, addr, size, self.0),
            (EMPTY, 4) => self.word::<true, 4>(user, addr, as_bytes),
            (EMPTY, 8) => self.word::<true, 8>(user, addr, as_bytes),
            (HEAD, 4) => self.word::<false, 4>(user, addr, as_bytes),
            (HEAD, 8) => self.word::<false, 8>(user, addr, as_bytes),
            (SPILLED, 4) => Self::word_spilled::<4>(user, addr, self, as_bytes),
            (SPILLED, 8) => Self::word_spilled::<8>(user, addr, self, as_bytes),
            _ => as_bytes(user, addr, size, self.0),
        }
    }

    #[inline(always)]
    fn word<const FIRST: bool, const SIZE: usize>(
        self,
        user: P::User<'_>,
        addr: u64,
        as_bytes: impl FnOnce(P::User<'_>, u64, usize, T) -> Option<u64>,
    ) -> Option<u64> {
        if let Ok(mut home) = self.0.enter() {
            match Self::look_up::<FIRST>(home.as_mut(), addr, SIZE) {
                Some(Lookup::Hit(bytes)) => {
                    return word::<SIZE>(hit::<P>(user, addr, bytes, Kind::Control))
                }
                Some(Lookup::Miss(space)) => {
                    self.publish::<FIRST>(addr, SIZE);
                    let arrived = P::read(user, addr, space);
                    if arrived != SIZE {
                        self.trim(home, SIZE, arrived);
                        return None;
                    }
                    P::count_fetch(SIZE);
                    return word::<SIZE>(space);
                }
                None => {}
            }
        }
        match FIRST {
            true => as_bytes(user, addr, SIZE, self.0),
            false => Self::word_kept::<SIZE>(user, addr, self, as_bytes),
        }
    }
}
