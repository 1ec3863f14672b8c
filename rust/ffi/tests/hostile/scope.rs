// SPDX-License-Identifier: GPL-2.0

//! The entry points. Each makes any moves with what it is given, and returns any value.

use crate::{
    any::{self, worked},
    moves::{scribble, Hand, Workspace},
    Corruption, Counter, Destination, Gates, Kind, Marks, Outer, Pinned, Platform, Source, Summary,
    Task, Untaken,
};
use core::{ffi::CStr, hint::black_box};
use harness::{consume, draw, reached};

type Promise<'a, P> = <<P as Platform>::Pinned as Pinned<P>>::Promise<'a>;
type Answer<'a, P> = (<P as crate::UserAccess>::Receipt<'a>, Result<(), Untaken>);

#[derive(Clone, Copy)]
pub struct Scope<T>(pub T);

fn taken() -> Result<(), Untaken> {
    any::of(&[Ok(()), Ok(()), Err(Untaken::NoScope), Err(Untaken::NoRoom)])
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    fn run(self, name: &'static CStr, user: Option<P::User<'_>>, other: &mut dyn FnMut()) {
        reached(name);
        let (to, promise) = (None, None);
        let mut hand = Hand {
            user,
            to,
            promise,
            other,
        };
        hand.play(self.0, &Workspace::new(), 0);
    }

    fn idle(self, name: &'static CStr) {
        self.run(name, None, &mut || ());
    }

    fn deliver<'a>(
        self,
        name: &'static CStr,
        mut to: P::Destination<'a>,
        promise: Option<Promise<'a, P>>,
        other: &mut dyn FnMut(),
    ) -> P::Receipt<'a> {
        reached(name);
        let mut hand = Hand {
            user: Some(to.user()),
            to: Some(&mut to),
            promise,
            other,
        };
        hand.play(self.0, &Workspace::new(), 0);
        // Most callers look at the bytes only if all of them have come.
        if any::flag() {
            let (fill, left) = (any::of(&[1, 0, 0xff]), to.left().min(crate::MAX_BUFFER));
            harness::lend(left, fill, &mut |bytes| to.put(bytes));
        }
        to.finish(any::flag())
    }

    fn copy_out(self, name: &'static CStr, source: impl Source) {
        self.run(name, None, &mut || {
            any::bytes(&mut |into| {
                let offset = any::of(&[0, source.written(), any::number()]);
                source.get(offset, into);
                worked(offset < source.written(), c"Source::get");
            })
        });
    }

    pub fn fetch<'a>(self, to: P::Destination<'a>, _: u64, _: Kind) -> P::Receipt<'a> {
        self.deliver(c"Scope::fetch", to, None, &mut || ())
    }

    pub fn fetch_pinnable<'a>(
        self,
        to: P::Destination<'a>,
        _: u64,
        _: Kind,
        promise: Promise<'a, P>,
        _: usize,
    ) -> P::Receipt<'a> {
        self.deliver(c"Scope::fetch_pinnable", to, Some(promise), &mut || ())
    }

    /// The core is free to ask more of a closure than the real one does.
    pub fn fetch_word(
        self,
        user: P::User<'_>,
        addr: u64,
        size: usize,
        as_bytes: impl Fn(P::User<'_>, u64, usize, T) -> Option<u64>,
    ) -> Option<u64> {
        let mut word = any::flag().then(|| any::number() as u64);
        self.run(c"Scope::fetch_word", Some(user), &mut || {
            word = as_bytes(user, addr, any::of(&[size, size, any::number()]), self.0);
            worked(word.is_some(), c"a word as bytes");
        });
        word
    }

    pub fn approve<'a>(
        self,
        to: P::Destination<'a>,
        _: u64,
        _: Kind,
        live: &[u8],
    ) -> Answer<'a, P> {
        let receipt = self.deliver(c"Scope::approve", to, None, &mut || consume(live));
        (receipt, taken())
    }

    pub fn peek<'a>(
        self,
        to: P::Destination<'a>,
        _: u64,
        _: Kind,
        _: bool,
        _: bool,
    ) -> Answer<'a, P> {
        (self.deliver(c"Scope::peek", to, None, &mut || ()), taken())
    }

    pub fn overlay(self, _: u64, len: usize, mut put: impl FnMut(usize, &[u8])) -> bool {
        self.run(c"Scope::overlay", None, &mut || {
            any::bytes(&mut |bytes| put(any::of(&[len, any::number()]), bytes));
            reached(c"an overlaid byte");
        });
        any::flag()
    }

    pub fn elide<S>(self, segments: &[S], place: impl Fn(&S) -> (u64, usize), _: Marks) -> Marks {
        self.run(c"Scope::elide", None, &mut || {
            let segment = black_box(segments.get(draw(5)).map(&place));
            worked(segment.is_some_and(|(_, len)| len != 0), c"a segment");
        });
        any::of(&[Marks::NONE, Marks(any::number() as u32)])
    }

    pub fn elide_one(self, _: u64, _: usize) -> bool {
        self.idle(c"Scope::elide_one");
        any::flag()
    }

    pub fn fill(self, _: u64, _: u64, _: u64, _: usize) -> bool {
        self.idle(c"Scope::fill");
        any::flag()
    }

    pub fn will_write(self, user: P::User<'_>, _: u64, _: usize) {
        self.run(c"Scope::will_write", Some(user), &mut || ());
    }

    pub fn take_pages(self, user: P::User<'_>, _: u64, _: usize) {
        self.run(c"Scope::take_pages", Some(user), &mut || ());
    }

    pub fn wrote(self, _: u64, source: impl Source) {
        self.copy_out(c"Scope::wrote", source);
    }

    pub fn rewrite(self, _: u64, source: impl Source) {
        self.copy_out(c"Scope::rewrite", source);
    }

    pub fn write_unseen(self, _: u64, _: usize) {
        self.idle(c"Scope::write_unseen");
    }

    pub fn expect(self, _: u64, _: usize) {
        self.idle(c"Scope::expect");
    }

    pub fn refuse_pages(self) {
        self.idle(c"Scope::refuse_pages");
    }

    pub fn keep(self) {
        self.idle(c"Scope::keep");
    }

    pub fn restart(self) {
        self.idle(c"Scope::restart");
    }

    pub fn close(self) {
        self.idle(c"Scope::close");
    }

    pub fn exit(self) {
        self.idle(c"Scope::exit");
    }

    pub fn begin_request(self) -> Outer {
        self.idle(c"Scope::begin_request");
        Outer(any::number() as u32)
    }

    pub fn end_request(self, _: Outer) {
        self.idle(c"Scope::end_request");
    }

    pub fn check(self, _: Option<(u64, Corruption)>) -> Option<Summary> {
        self.idle(c"Scope::check");
        any::flag().then(Summary::default)
    }
}

impl Gates<'_> {
    pub fn pause(self, _: bool, count: impl Fn(Counter)) -> bool {
        reached(c"Gates::pause");
        count(any::of(&[Counter::Hit, Counter::DeclinedChanged]));
        scribble(&self);
        any::flag()
    }

    pub fn resume(self) {
        reached(c"Gates::resume");
        scribble(&self);
    }

    pub fn set_once(self, _: bool) -> bool {
        reached(c"Gates::set_once");
        scribble(&self);
        any::flag()
    }
}

impl Marks {
    pub fn has(self, _: u64, _: usize) -> bool {
        reached(c"Marks::has");
        any::flag()
    }
}
