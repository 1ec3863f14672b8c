// SPDX-License-Identifier: GPL-2.0

//! The entry points. Each makes any moves with what it is given, and returns any value.
//!
//! This directory replaces the files of the same names in rust/ffi/tests/hostile/.

use crate::{
    any::{any, bytes},
    moves::{deliver, meddle, scribble},
    Corruption, Counter, Gates, Kind, Marks, Outer, PerClass, Pinned, Platform, Source, Summary,
    Task, Untaken, UserAccess,
};
use prover::{check, cover, is_live};

type Promise<'a, P> = <<P as Platform>::Pinned as Pinned<P>>::Promise<'a>;
type Answer<'a, P> = (<P as UserAccess>::Receipt<'a>, Result<(), Untaken>);

#[derive(Clone, Copy)]
pub struct Scope<T>(pub T);

/// Defines methods that are lent no memory.
macro_rules! idle {
    ($($name:ident($($type:ty),*) $(-> $output:ty = $value:expr)?;)+) => {$(
        pub fn $name(self, $(_: $type),*) $(-> $output)? {
            meddle(self.0);
            $($value)?
        }
    )+};
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    pub fn fetch<'a>(self, to: P::Destination<'a>, _: u64, _: Kind) -> P::Receipt<'a> {
        meddle(self.0);
        deliver::<P>(to)
    }

    pub fn fetch_pinnable<'a>(
        self,
        to: P::Destination<'a>,
        addr: u64,
        kind: Kind,
        _: Promise<'a, P>,
        _: usize,
    ) -> P::Receipt<'a> {
        self.fetch(to, addr, kind)
    }

    pub fn fetch_word(
        self,
        user: P::User<'_>,
        _: u64,
        _: usize,
        as_bytes: impl Fn(P::User<'_>, u64, usize, T) -> Option<u64>,
    ) -> Option<u64> {
        let size = any();
        let word = as_bytes(user, any(), size, self.0);
        cover!(word.is_some() && size == 8, "a word as bytes");
        any()
    }

    pub fn approve<'a>(
        self,
        to: P::Destination<'a>,
        addr: u64,
        kind: Kind,
        live: &[u8],
    ) -> Answer<'a, P> {
        check!(is_live(live.as_ptr(), live.len()));
        self.peek(to, addr, kind, any(), any())
    }

    pub fn peek<'a>(
        self,
        to: P::Destination<'a>,
        addr: u64,
        kind: Kind,
        _: bool,
        _: bool,
    ) -> Answer<'a, P> {
        let taken = match any() {
            None => Ok(()),
            Some(true) => Err(Untaken::NoScope),
            Some(false) => Err(Untaken::NoRoom),
        };
        (self.fetch(to, addr, kind), taken)
    }

    /// The second call shows that the first has left the closure's state valid.
    pub fn overlay(self, _: u64, _: usize, mut put: impl FnMut(usize, &[u8])) -> bool {
        put(any(), bytes());
        put(any(), bytes());
        cover!(true, "an overlay");
        any()
    }

    pub fn elide<S>(self, segments: &[S], place: impl Fn(&S) -> (u64, usize), _: Marks) -> Marks {
        check!(is_live(segments.as_ptr().cast(), size_of_val(segments)));
        let segment = segments.get(any::<usize>()).map(place);
        cover!(matches!(segment, Some((1, 1))), "a segment");
        Marks(any())
    }

    pub fn wrote(self, _: u64, source: impl Source) {
        let (offset, into) = (any(), bytes());
        source.get(offset, into);
        cover!(
            offset < source.written() && !into.is_empty(),
            "a copy of a write"
        );
    }

    pub fn rewrite(self, to: u64, source: impl Source) {
        self.wrote(to, source);
    }

    pub fn check(self, _: Option<(u64, Corruption)>) -> Option<Summary> {
        meddle(self.0);
        any::<bool>().then(|| Summary {
            ranges: any(),
            bytes: any(),
            hashed: any(),
            pins: any(),
            height: any(),
            spent: PerClass(any()),
        })
    }

    idle! {
        elide_one(u64, usize) -> bool = any();
        fill(u64, u64, u64, usize) -> bool = any();
        will_write(P::User<'_>, u64, usize);
        take_pages(P::User<'_>, u64, usize);
        write_unseen(u64, usize);
        expect(u64, usize);
        refuse_pages();
        keep();
        restart();
        close();
        exit();
        begin_request() -> Outer = Outer(any());
        end_request(Outer);
    }
}

impl Gates<'_> {
    pub fn pause(self, _: bool, count: impl Fn(Counter)) -> bool {
        count(Counter::Hit);
        self.set_once(any())
    }

    pub fn resume(self) {
        scribble(self);
    }

    pub fn set_once(self, _: bool) -> bool {
        scribble(self);
        any()
    }
}

impl Marks {
    pub fn has(self, _: u64, _: usize) -> bool {
        any()
    }
}
