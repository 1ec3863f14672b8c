// SPDX-License-Identifier: GPL-2.0

//! A scope's own fetches and writes.
//!
//! Each tries the cache's quick path, which serves most arguments, and otherwise takes the general
//! one. A quick path declines before it touches user memory, never after.

use super::{Denied, Scope};
use crate::{
    cache::{Cache, Quick},
    delivery::Delivery,
    fetch::{bypass, Gaps},
    phase::State,
    spans::span,
    write, Class, Counter, Destination, Elision, Fetched, Kind, Metric, Need, Param, Phase,
    Platform, Source, Task, Workspace,
};

const FIRST: State = State::open(Phase::Empty);
const LATER: State = State::open(Phase::Plain);

/// What else there is to know of a fetch that takes the general path.
enum More {
    Nothing,
    /// The quick path has delivered this many bytes.
    Begun(usize),
    /// Its sink allows pins, and its segment has this length.
    Pinnable(usize),
}

/// What the quick path does with the bytes of a fetch.
trait Consumer {
    type Output;

    /// Takes cached bytes, or declines them.
    fn hit(&mut self, bytes: &[u8]) -> Option<Self::Output>;

    /// Reads into `space`, and returns how much of it to keep. `None` is a broken invariant.
    fn miss(&mut self, addr: u64, space: &mut [u8]) -> Option<(usize, Self::Output)>;
}

struct Bytes<'a, 'b, P: Platform>(&'a mut P::Destination<'b>, Kind);

impl<P: Platform> Consumer for Bytes<'_, '_, P> {
    type Output = usize;

    #[inline(always)]
    fn hit(&mut self, bytes: &[u8]) -> Option<usize> {
        self.0.put(0, bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn miss(&mut self, addr: u64, space: &mut [u8]) -> Option<(usize, usize)> {
        let arrived = self.0.read_through(addr, space)?;
        if self.1.class(0) == Class::Iter && arrived != 0 {
            P::count(Counter::Copied);
        }
        Some((arrived, arrived))
    }
}

/// A little-endian word of `SIZE` bytes, which is `None` after a fault.
struct Word<P, const SIZE: usize>(core::marker::PhantomData<P>);

impl<P: Platform, const SIZE: usize> Consumer for Word<P, SIZE> {
    type Output = Option<u64>;

    #[inline(always)]
    fn hit(&mut self, bytes: &[u8]) -> Option<Option<u64>> {
        let mut word = [0; 8];
        *word.first_chunk_mut::<SIZE>()? = *bytes.first_chunk()?;
        Some(Some(u64::from_le_bytes(word)))
    }

    #[inline(always)]
    fn miss(&mut self, addr: u64, space: &mut [u8]) -> Option<(usize, Option<u64>)> {
        match P::read(addr, space) {
            arrived if arrived == SIZE => Some((SIZE, self.hit(space)?)),
            arrived => Some((arrived, None)),
        }
    }
}

/// The first step of a scan.
struct Scan<'a, 'b, P: Platform>(&'a mut P::Destination<'b>, Kind);

impl<P: Platform> Consumer for Scan<'_, '_, P> {
    type Output = Fetched;

    #[inline(always)]
    fn hit(&mut self, _: &[u8]) -> Option<Fetched> {
        None
    }

    #[inline(always)]
    fn miss(&mut self, addr: u64, space: &mut [u8]) -> Option<(usize, Fetched)> {
        let arrived = P::read(addr, space);
        let arrived = space.get(..arrived)?;
        let ending = self.1.ending(arrived);
        let bytes = ending.unwrap_or(arrived);
        self.0.put(0, bytes)?;
        let (done, found) = (bytes.len(), ending.is_some());
        Some((done, Fetched { done, found }))
    }
}

impl<P: Platform, T: Task<Platform = P>> Scope<T> {
    /// Gives `consumer` the `len` bytes at `addr`, unless that takes the general path.
    ///
    /// The inner `None` is a broken invariant.
    #[inline(always)]
    fn quickly<C: Consumer>(
        self,
        addr: u64,
        len: usize,
        mut consumer: C,
    ) -> Option<Option<C::Output>> {
        let state = self.gates().get();
        let mut home = self.0.enter().ok()?;
        let workspace = home.as_deref_mut()?;
        if state == FIRST {
            if !workspace.is_ready() || workspace.limits().any_exempt && P::call_is_exempt() {
                return None;
            }
            let Quick::Miss(space) = workspace.cache.quick::<true>(addr, len)? else {
                return None;
            };
            self.gates().set(LATER);
            self.gates().watch_only(addr, len);
            let filled = consumer.miss(addr, space);
            Some(Self::settle(&mut workspace.cache, len, filled))
        } else if state == LATER {
            match workspace.cache.quick::<false>(addr, len)? {
                Quick::Hit(bytes) => {
                    let output = consumer.hit(bytes)?;
                    P::count(Counter::Hit);
                    Some(Some(output))
                }
                Quick::Miss(space) => {
                    self.gates().watch_everything();
                    let filled = consumer.miss(addr, space);
                    Some(Self::settle(&mut workspace.cache, len, filled))
                }
            }
        } else {
            None
        }
    }

    /// Keeps what a consumer has `filled` of a miss of `len` bytes.
    #[inline(always)]
    fn settle<O>(cache: &mut Cache<P>, len: usize, filled: Option<(usize, O)>) -> Option<O> {
        let kept = filled.as_ref().map_or(0, |filled| filled.0);
        if kept < len {
            cache.trim(len.wrapping_sub(kept))?;
        }
        filled.map(|filled| filled.1)
    }

    #[inline(always)]
    fn or_broken<O: Default>(self, output: Option<O>) -> O {
        output.unwrap_or_else(|| {
            self.refuse(Counter::Broken);
            O::default()
        })
    }

    /// Fetches plain bytes at `addr`, and returns how many came before a fault or a refusal.
    #[inline(always)]
    pub fn fetch(self, mut to: P::Destination<'_>, addr: u64, kind: Kind) -> usize {
        let len = to.wanted();
        let done = match self.pass_quickly(&mut to, addr, kind) {
            None => self.quickly(addr, len, Bytes::<P>(&mut to, kind)),
            passed => passed,
        };
        let Some(done) = done else {
            return self.fetch_slowly(to, addr, kind, More::Nothing).done;
        };
        let done = self.or_broken(done);
        P::count_fetch(done);
        done
    }

    /// Delivers bytes that need no recording straight from live memory, if none of them is cached.
    #[inline(always)]
    fn pass_quickly(
        self,
        to: &mut P::Destination<'_>,
        addr: u64,
        kind: Kind,
    ) -> Option<Option<usize>> {
        let state = self.gates().get();
        let once = state == LATER.with_once(true);
        if !once && (state != LATER || kind != Kind::Sparing) {
            return None;
        }
        let mut home = self.0.enter().ok()?;
        let workspace = home.as_deref_mut()?;
        let (index, len) = (&workspace.cache.index, to.wanted());
        let span @ (start, end) = span(addr, len);
        if start == end {
            return None;
        } else if once && index.is_list() && index.list_overlap(start, end).is_none() {
            P::count(Counter::SkippedOnce);
        } else if once || !workspace.spares(span) {
            return None;
        }
        Some(to.stream(addr, 0, end.wrapping_sub(start) as usize))
    }

    /// Like [`fetch`](Self::fetch), for iterator data whose sink allows its pages to be pinned.
    ///
    /// `segment` is the length of the iterator segment that the bytes come from.
    #[inline(always)]
    pub fn fetch_pinnable(self, to: P::Destination<'_>, addr: u64, segment: usize) -> usize {
        self.fetch_slowly(to, addr, Kind::Iter, More::Pinnable(segment))
            .done
    }

    /// Fetches a little-endian word of `size` bytes, which are at most eight.
    #[inline(always)]
    pub fn fetch_word(self, addr: u64, size: usize) -> Option<u64> {
        let word = match size {
            4 => self.quickly(addr, 4, Word::<P, 4>(core::marker::PhantomData)),
            8 => self.quickly(addr, 8, Word::<P, 8>(core::marker::PhantomData)),
            _ => None,
        };
        let Some(word) = word else {
            return self.fetch_word_slowly(addr, size);
        };
        let word = self.or_broken(word);
        P::count_fetch(word.map_or(0, |_| size));
        word
    }

    #[inline(never)]
    fn fetch_word_slowly(self, addr: u64, size: usize) -> Option<u64> {
        let mut word = [0; 8];
        let done = self.fetch(word.get_mut(..size)?.into(), addr, Kind::Control);
        (done == size).then(|| u64::from_le_bytes(word))
    }

    /// Fetches a [`Kind::String`] or [`Kind::Zeros`] at `addr`.
    #[inline(always)]
    pub fn scan(self, mut to: P::Destination<'_>, addr: u64, kind: Kind) -> Fetched {
        let step = kind.step(addr, to.wanted(), 0);
        let Some(first) = self.quickly(addr, step, Scan::<P>(&mut to, kind)) else {
            return self.fetch_slowly(to, addr, kind, More::Nothing);
        };
        let first = self.or_broken(first);
        if first.found || first.done < step || step == to.wanted() {
            P::count_fetch(first.done);
            return first;
        }
        self.fetch_slowly(to, addr, kind, More::Begun(step))
    }

    #[inline(never)]
    fn fetch_slowly(self, to: P::Destination<'_>, addr: u64, kind: Kind, more: More) -> Fetched {
        let mut delivery = Delivery::new(to, addr, kind);
        let mut pinnable = 0;
        match more {
            More::Nothing => {}
            More::Begun(done) => delivery.advance(done, done),
            More::Pinnable(segment) => pinnable = segment,
        }
        if !self.gates().get().is_open() {
            return bypass::<P>(delivery);
        }
        let denied = match self.0.enter() {
            Ok(mut home) => match self.begin(&mut home, Need::Essential) {
                Ok(workspace) => return self.walk(workspace, delivery, pinnable),
                Err(denied) => denied,
            },
            Err(obstacle) => obstacle.into(),
        };
        match denied {
            Denied::Bypass(why) => {
                P::count(why);
                bypass::<P>(delivery)
            }
            Denied::Refusal(why) => {
                self.refuse(why);
                Fetched::default()
            }
        }
    }

    #[inline(always)]
    fn walk(
        self,
        workspace: &mut Workspace<P>,
        delivery: Delivery<'_, P>,
        pinnable: usize,
    ) -> Fetched {
        let state = self.gates().get();
        let gaps = match state.phase() {
            Phase::Refused => Gaps::Refuse,
            _ if state.is_once() && !delivery.kind().is_scan() => Gaps::Pass,
            _ => Gaps::Record,
        };
        let walked = workspace.fetch(delivery, gaps, pinnable);
        if let Some(why) = walked.refusal {
            self.refuse(why);
        } else if workspace.cache.windows.in_use() && state.phase() == Phase::Plain {
            self.move_to(Phase::Careful);
        }
        walked.fetched
    }

    /// Like [`elide`](Self::elide), for one segment.
    #[inline(always)]
    pub fn elide_one(self, addr: u64, len: usize) -> Elision {
        // If nothing has been fetched and nobody is looking, there is no need for a workspace.
        let watched = Param::Detect.is_set::<P>() || Param::Profile.is_set::<P>();
        if self.gates().get() == FIRST && Param::Elide.is_set::<P>() && !watched {
            P::count(Counter::Elided);
            return Elision::Whole;
        }
        self.elide([(addr, len)].into_iter())
    }

    /// Decides how much goes unrecorded of an iterator that will be read once, and after which the
    /// scope fetches nothing. The segments are pairs of address and length.
    #[inline(never)]
    pub fn elide(self, segments: impl ExactSizeIterator<Item = (u64, usize)> + Clone) -> Elision {
        let state = self.gates().get();
        if !state.is_open() || state.phase() == Phase::Refused {
            return Elision::None;
        }
        let Ok(mut home) = self.0.enter() else {
            return Elision::None;
        };
        let Ok(workspace) = self.begin(&mut home, Need::Optional) else {
            return Elision::None;
        };
        let count = segments.len();
        let spans = segments.map(|(addr, len)| span(addr, len));
        let spans = spans.filter(|(start, end)| start != end);
        let elision = workspace.elide(spans.clone(), count);
        if elision != Elision::None {
            P::count(Counter::Elided);
            if cfg!(feature = "testing") && workspace.limits().profile {
                let add =
                    |sum: usize, (a, b): (u64, u64)| sum.wrapping_add(b.wrapping_sub(a) as usize);
                P::profile(Metric::ElidedBytes, spans.fold(0, add));
            }
        }
        elision
    }

    /// Runs `work` on the workspace of an open scope that has one. A failure refuses the scope.
    #[inline(always)]
    pub(super) fn amend(self, work: impl FnOnce(&mut Workspace<P>) -> crate::Result) {
        let open = self.gates().get().is_open();
        if let Some(mut home) = self.0.enter().ok().filter(|_| open) {
            if let Some(Err(_)) = self.own(&mut home).map(work) {
                self.refuse(Counter::Broken);
            }
        }
    }

    /// Announces a write of `len` bytes at `addr`, as [`gate::CAREFUL`](crate::gate::CAREFUL) asks.
    pub fn will_write(self, addr: u64, len: usize) {
        let span = span(addr, len);
        self.amend(
            |workspace| match workspace.cache.windows.in_use() && span.0 != span.1 {
                true => write::prepare(&mut workspace.cache, span),
                false => Ok(()),
            },
        );
    }

    /// Applies the call's own write at `addr` to whatever is cached there.
    #[inline(always)]
    pub fn wrote(self, addr: u64, source: impl Source) {
        if self.wrote_quickly(addr, &source).is_none() {
            self.wrote_slowly(addr, source);
        }
    }

    /// Most writes touch no extent, and most of the others lie inside one.
    #[inline(always)]
    fn wrote_quickly(self, addr: u64, source: &impl Source) -> Option<()> {
        let (start, end) = span(addr, source.written());
        let mut home = self
            .0
            .enter()
            .ok()
            .filter(|_| self.gates().get() == LATER)?;
        let Cache { index, region, .. } = &mut home.as_deref_mut()?.cache;
        if !index.is_list() || start == end {
            return None;
        }
        if let Some(extent) = index.list_overlap(start, end) {
            source.get(0, Cache::in_head(region, extent, start, end)?)?;
            P::count(Counter::Wrote);
        } else if source.written() <= 8 {
            // Words come in runs, so spare the next ones the call.
            self.gates().watch_around((start, index.list_next(start)));
        }
        Some(())
    }

    #[inline(never)]
    fn wrote_slowly(self, addr: u64, source: impl Source) {
        self.amend(|workspace| workspace.write(span(addr, source.written()), &source));
    }
}
