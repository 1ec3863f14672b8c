// SPDX-License-Identifier: GPL-2.0

//! Every operation that the boundary offers, with any arguments and in any order.

use crate::{
    any::{self, worked},
    Counter, Destination, Frozen, Gates, Kind, Metric, Notice, Obstacle, Overlap, Pinned, Platform,
    Task, PAGE_SIZE,
};
use core::{cell::Cell, hint::black_box, mem, sync::atomic::Ordering::Relaxed};
use harness::{consume, draw, reached};

/// Owned values. They are in cells, so that a shared view is enough to replace and drop them.
pub struct Workspace<P: Platform> {
    buffer: Cell<Option<P::Buffer>>,
    array: Cell<Option<P::Boxed<[Option<P::Buffer>]>>>,
    inner: Cell<Option<P::Boxed<Workspace<P>>>>,
    pinned: Cell<Option<P::Pinned>>,
    frozen: Cell<Option<P::Frozen>>,
    /// Carries a move from one context to another.
    helper: Cell<Option<fn(&Workspace<P>)>>,
}

/// What one entry point has been given.
pub(crate) struct Hand<'h, 'a, P: Platform> {
    pub(crate) user: Option<P::User<'a>>,
    pub(crate) to: Option<&'h mut P::Destination<'a>>,
    pub(crate) promise: Option<<P::Pinned as Pinned<P>>::Promise<'a>>,
    /// Uses the arguments that only this entry point has.
    pub(crate) other: &'h mut dyn FnMut(),
}

/// Lets `work` use or replace the value in `cell`, and then keeps, drops or leaks it.
fn with<T>(cell: &Cell<Option<T>>, work: impl FnOnce(&mut Option<T>)) {
    let mut value = cell.take();
    work(&mut value);
    match any::one_in(8) {
        true => any::end(value),
        false => cell.set(value),
    }
}

pub(crate) fn scribble(gates: &Gates<'_>) {
    match draw(4) {
        0 => gates.state.store(draw(16) as u32, Relaxed),
        1 => gates.state.store(any::number() as u32, Relaxed),
        2 => {
            gates.stage.store(any::number() as u32, Relaxed);
            gates.detached.store(any::flag(), Relaxed);
        }
        _ => {
            gates.watch_start.store(any::addr(), Relaxed);
            gates.watch_len.store(any::number() as u64, Relaxed);
        }
    }
    reached(c"Gates");
}

impl<P: Platform> Hand<'_, '_, P> {
    /// Makes a few moves, whose owned values go to `own`.
    pub(crate) fn play(&mut self, task: impl Task<Platform = P>, own: &Workspace<P>, depth: usize) {
        for _ in 0..draw(8 >> depth) {
            match draw(14) {
                0..=2 => self.enter(task, depth),
                3 | 4 => task.view(|home| {
                    worked(home.is_none(), c"Task::view while busy");
                    if let Some(Some(workspace)) = home {
                        reached(c"Task::view");
                        self.play(task, workspace, depth + 1);
                    }
                }),
                5 => scribble(&task.gates()),
                6 | 7 => own.any_helper()(own),
                8 => self.read(own),
                9 | 10 => self.deliver(own),
                11 | 12 => self.pin(own),
                _ => (self.other)(),
            }
        }
    }

    fn enter(&mut self, task: impl Task<Platform = P>, depth: usize) {
        let mut guard = match task.enter() {
            Ok(guard) => guard,
            Err(Obstacle::Interrupt) => return reached(c"Task::enter in an interrupt"),
            Err(Obstacle::Probe) => return reached(c"Task::enter in a probe"),
            Err(Obstacle::Busy) => return reached(c"Task::enter while busy"),
        };
        let home = guard.as_mut();
        if home.is_none() || any::one_in(32) {
            any::end(mem::replace(home, P::boxed(any::need(), Workspace::new)));
        }
        if let Some(workspace) = home {
            reached(c"Task::enter");
            self.play(task, workspace, depth + 1);
        }
        if any::one_in(256) {
            reached(c"a forgotten guard");
            mem::forget(guard);
        }
    }

    fn read(&mut self, own: &Workspace<P>) {
        let Some(user) = self.user else { return };
        let addr = any::addr();
        match draw(4) {
            0 => any::bytes(&mut |into| worked(P::read(user, addr, into) != 0, c"read")),
            1 => any::bytes(&mut |b| worked(P::differs(user, addr, b).is_some(), c"differs")),
            2 => with(&own.buffer, |buffer| {
                *buffer = (buffer.take()).or_else(|| P::buffer(any::need(), any::len()));
                if let Some(buffer) = buffer {
                    worked(P::append(user, addr, any::number(), buffer) != 0, c"append");
                    consume(buffer);
                }
            }),
            _ => any::bytes(&mut |bytes| {
                let overlap = Overlap {
                    addr,
                    len: any::number(),
                    offset: any::number(),
                    tags: (any::number() as u32, any::number() as u32),
                    kind: any::of(&[None, Some(Kind::Iter), Some(Kind::String)]),
                };
                P::fetched_again(user, overlap, any::flag().then_some(bytes));
                reached(c"fetched_again");
            }),
        }
    }

    fn deliver(&mut self, own: &Workspace<P>) {
        let Some(to) = &mut self.to else { return };
        let addr = any::addr();
        let len = any::of(&[to.left(), to.left().wrapping_add(1), any::number()]);
        match draw(6) {
            0 => any::bytes(&mut |bytes| {
                worked(to.left() != 0 && !bytes.is_empty(), c"put");
                to.put(bytes);
            }),
            1 => worked(to.stream(addr, len) != 0, c"stream"),
            2 => any::bytes(&mut |into| worked(to.read_through(addr, into) != 0, c"read_through")),
            3 => any::bytes(&mut |into| worked(to.read_string(addr, into) != 0, c"read_string")),
            _ => with(&own.frozen, |frozen| {
                *frozen = frozen.take().or_else(Workspace::<P>::freeze);
                if let Some(frozen) = frozen {
                    worked(frozen.deliver(any::number(), len, to), c"Frozen::deliver");
                }
            }),
        }
    }

    fn pin(&mut self, own: &Workspace<P>) {
        let (Some(to), Some(promise)) = (&mut self.to, self.promise) else {
            return;
        };
        let admit = |_, _| {
            own.any_helper()(own);
            !any::one_in(4)
        };
        match P::Pinned::new(to, promise, any::addr(), admit) {
            Some(Ok(pinned)) => {
                reached(c"Pinned::new");
                own.pinned.set(Some(pinned));
                own.use_pin();
            }
            Some(Err(_)) => reached(c"Pinned::new of a page that is not filled"),
            None => reached(c"Pinned::new that is declined"),
        }
    }
}

/// These moves need nothing that an entry point is given.
impl<P: Platform> Workspace<P> {
    pub(crate) fn new() -> Self {
        Self {
            buffer: Cell::new(None),
            array: Cell::new(None),
            inner: Cell::new(None),
            pinned: Cell::new(None),
            frozen: Cell::new(None),
            helper: Cell::new(None),
        }
    }

    fn any_helper(&self) -> fn(&Self) {
        let helper = any::of::<fn(&Self)>(&[
            Self::use_buffer,
            Self::use_array,
            Self::use_inner,
            Self::use_pin,
            Self::use_frozen,
            Self::use_frozen,
            Self::use_host,
            Self::use_host,
            Self::clear,
        ]);
        let kept = any::one_in(4).then(|| self.helper.replace(Some(helper)));
        worked(matches!(kept, Some(Some(_))), c"a kept function pointer");
        kept.flatten().unwrap_or(helper)
    }

    fn clear(&self) {
        drop((self.buffer.take(), self.array.take(), self.inner.take()));
        drop((self.pinned.take(), self.frozen.take()));
    }

    fn use_buffer(&self) {
        with(&self.buffer, |buffer| match buffer {
            None => *buffer = P::buffer(any::need(), any::number()),
            Some(buffer) => {
                P::append_zeros(buffer, any::number());
                worked(!buffer.is_empty(), c"append_zeros");
                consume(buffer);
                any::bytes(&mut |bytes| match any::flag() {
                    true => P::copy(buffer, bytes),
                    false => P::copy(bytes, buffer),
                });
                reached(c"copy");
            }
        });
    }

    fn use_array(&self) {
        #[repr(align(64))]
        struct Wide(u8);

        let (need, len) = (any::need(), any::number());
        match draw(4) {
            0 => with(&self.array, |array| {
                *array = P::array(need, draw(4), || self.buffer.take());
                let buffers = array.iter().flat_map(|array| array.iter().flatten());
                buffers.for_each(|buffer| consume(buffer));
                worked(array.is_some(), c"array of owned values");
            }),
            1 => {
                let words = P::array(need, len, || [1_u8; 8]);
                let last = words.as_ref().and_then(|words| words.last());
                worked(last.inspect(|word| consume(*word)).is_some(), c"array");
            }
            2 => any::end(P::array(need, len, || ())),
            _ => assert!(P::boxed(need, || Wide(0)).map_or(true, |wide| {
                black_box(&*wide as *const Wide as usize) % mem::align_of::<Wide>() == 0
            })),
        }
    }

    fn use_inner(&self) {
        with(&self.inner, |inner| match inner {
            None => *inner = P::boxed(any::need(), Self::new),
            Some(inner) => {
                reached(c"boxed");
                inner.buffer.swap(&self.buffer);
                inner.pinned.swap(&self.pinned);
                inner.frozen.swap(&self.frozen);
            }
        });
    }

    fn use_pin(&self) {
        with(&self.pinned, |pinned| {
            if let Some(pinned) = pinned {
                any::bytes(&mut |into| {
                    let last = PAGE_SIZE.wrapping_sub(into.len());
                    let offset = any::of(&[last, last.wrapping_add(1), any::number()]);
                    worked(pinned.read(offset, into), c"Pinned::read");
                });
            }
        });
    }

    fn freeze() -> Option<P::Frozen> {
        let count = any::of(&[1, 2, 3, any::number()]);
        P::Frozen::new(any::addr(), count).map(|(frozen, _)| frozen)
    }

    fn use_frozen(&self) {
        with(&self.frozen, |frozen| {
            *frozen = frozen.take().or_else(Self::freeze);
            let Some(frozen) = frozen else { return };
            for _ in 0..draw(4) {
                let offset = any::number();
                let number = any::of(&[offset / PAGE_SIZE, offset]);
                match draw(4) {
                    0 => worked(frozen.has(number), c"Frozen::has"),
                    1 => worked(frozen.is_mapped(number), c"Frozen::is_mapped"),
                    2 => any::bytes(&mut |into| worked(frozen.read(offset, into), c"Frozen::read")),
                    _ => any::bytes(&mut |bytes| {
                        let had = frozen.has(offset / PAGE_SIZE);
                        frozen.write(offset, bytes);
                        let has = frozen.has(offset / PAGE_SIZE);
                        worked(has, c"Frozen::write");
                        worked(had && !has, c"Frozen::write that loses its page");
                    }),
                }
            }
        });
    }

    fn use_host(&self) {
        let number = any::number();
        match draw(8) {
            0 | 1 => {
                let bytes = any::of(&[1, -1, 0, number as i64, i64::MIN]);
                worked(P::charge(bytes).total != 0, c"charge");
            }
            2 => worked(P::param(number) != 0, c"param"),
            3 => worked(P::call_is_exempt(), c"call_is_exempt"),
            4 => worked(P::key().is_some_and(|key| !key.contains(&0)), c"key"),
            5 => {
                P::count(any::of(&[Counter::Hit, Counter::DeclinedChanged]));
                P::count_fetch(P::hide(number as u64) as usize);
                P::count_scope(number);
                P::profile(Metric::PinnedBytes, number);
                worked(P::tag() != 0, c"the counters, hide, profile and tag");
            }
            _ => {
                let prevented = Notice::Prevented(any::addr(), number);
                P::notice(any::of(&[
                    prevented,
                    Notice::Refused(c"%s%n"),
                    Notice::Broken,
                ]));
                reached(c"notice");
            }
        }
    }
}
