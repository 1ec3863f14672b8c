// SPDX-License-Identifier: GPL-2.0

//! The kernel as the core's platform.
//!
//! This only passes calls on to safe functions, so a mistake here cannot corrupt memory.

#![forbid(unsafe_code)]

use crate::{
    bindings, host,
    memory::{Block, Buffer},
    space::{Bytes, Space},
    task::{self, Guard},
    user::{Destination, Receipt, User, UserAddress},
};
use core::mem::size_of;
use safefetch::{
    gate, Counter, Gates, Home, Marks, Need, Notice, Obstacle, Stage, Usage, Workspace,
};

const _: () = {
    assert!(gate::OPEN == bindings::SAFEFETCH_OPEN && gate::FILLED == bindings::SAFEFETCH_FILLED);
    assert!(gate::ANNOUNCE == bindings::SAFEFETCH_ANNOUNCE);
    assert!(gate::REFUSED == bindings::SAFEFETCH_REFUSED);
    assert!(gate::OBSERVED == bindings::SAFEFETCH_OBSERVED);
    assert!(Stage::Running as u32 == bindings::SAFEFETCH_RUNNING);
    assert!(Stage::Entering as u32 == bindings::SAFEFETCH_ENTERING);
    assert!(Marks::NONE.0 == bindings::SAFEFETCH_NO_MARKS);
    assert!(safefetch::MAX_BUFFER == bindings::SAFEFETCH_MAX_BUFFER as usize);
    assert!(safefetch::PAGE_SIZE == bindings::SAFEFETCH_PAGE_SIZE as usize);
    assert!(safefetch::LIST_CAPACITY >= bindings::SAFEFETCH_LIST_CAPACITY as usize);
    assert!(safefetch::PARAMS == host::PARAMS);
    assert!(Counter::NAMES.len() == bindings::SAFEFETCH_NR_COUNTERS as usize);
    // This is all the memory that a thread keeps between system calls.
    let long_list = safefetch::LIST_CAPACITY > 63;
    assert!(long_list || size_of::<Workspace<Kernel>>() <= safefetch::PAGE_SIZE);
};

/// The machine that the kernel runs on.
pub(crate) struct Kernel;

/// The current task. Every export takes it as this one type.
pub(crate) type Current<'a> = task::Current<'a, Workspace<Kernel>>;

fn c_need(need: Need) -> bindings::safefetch_need {
    match need {
        Need::Optional => bindings::SAFEFETCH_OPTIONAL,
        Need::Wanted => bindings::SAFEFETCH_WANTED,
        Need::Essential => bindings::SAFEFETCH_ESSENTIAL,
    }
}

impl safefetch::Memory for Kernel {
    type Boxed<T: ?Sized> = Block<T>;
    type Buffer = Buffer;

    #[inline(always)]
    fn boxed<T>(need: Need, init: impl FnOnce() -> T) -> Option<Block<T>> {
        Block::new(c_need(need), init)
    }

    #[inline(always)]
    fn array<T>(need: Need, len: usize, init: impl FnMut() -> T) -> Option<Block<[T]>> {
        Block::array(c_need(need), len, init)
    }

    fn buffer(need: Need, capacity: usize) -> Option<Buffer> {
        Buffer::new(c_need(need), capacity)
    }

    fn append_zeros(buffer: &mut Buffer, len: usize) {
        buffer.append(len, None);
    }

    fn charge(bytes: i64) -> Usage {
        let bindings::safefetch_usage {
            user,
            total,
            ram,
            spare,
        } = host::charge(bytes);
        Usage {
            user,
            total,
            ram,
            spare,
        }
    }

    #[inline(always)]
    fn copy(to: &mut [u8], from: &[u8]) {
        Space::new(to).put(from);
    }
}

impl safefetch::UserAccess for Kernel {
    type User<'a> = User<'a>;
    type Destination<'a> = Destination<'a>;
    type Receipt<'a> = Receipt<'a>;

    fn read(user: User<'_>, addr: u64, into: &mut [u8]) -> usize {
        user.read(addr, Space::new(into), Space::NOWHERE)
    }

    #[inline(always)]
    fn append(user: User<'_>, addr: u64, len: usize, buffer: &mut Buffer) -> usize {
        buffer.append(len, Some(UserAddress { user, addr }))
    }

    fn differs(user: User<'_>, addr: u64, bytes: &[u8]) -> Option<bool> {
        user.differs(addr, bytes)
    }
}

impl<'a> safefetch::Destination<'a, Kernel> for Destination<'a> {
    fn user(&self) -> User<'a> {
        Self::user(self)
    }

    fn left(&self) -> usize {
        Self::left(self)
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        Self::put(self, bytes);
    }

    #[inline(always)]
    fn stream(&mut self, addr: u64, len: usize) -> usize {
        Self::stream(self, addr, len)
    }

    #[inline(always)]
    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> usize {
        Self::read_through(self, addr, into)
    }

    #[inline(always)]
    fn read_string(&mut self, addr: u64, into: &mut [u8]) -> usize {
        Self::read_string(self, addr, into)
    }

    fn finish(self, found: bool) -> Receipt<'a> {
        Self::finish(self, found)
    }
}

impl safefetch::Source for Bytes<'_> {
    fn written(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn get(&self, offset: usize, into: &mut [u8]) {
        Self::get(*self, offset, into);
    }
}

impl safefetch::Host for Kernel {
    fn param(index: usize) -> u32 {
        host::param(index)
    }

    fn call_is_exempt() -> bool {
        host::call_is_exempt()
    }

    fn key() -> Option<&'static host::Key> {
        host::key()
    }

    fn hide(value: u64) -> u64 {
        host::hide(value)
    }

    fn count(counter: Counter) {
        host::count(counter as u32, 1);
    }

    fn count_fetch(bytes: usize) {
        host::count(bindings::SAFEFETCH_BYTES, bytes);
    }

    fn count_scope(bytes: usize) {
        host::count(bindings::SAFEFETCH_PEAK, bytes);
    }

    #[cold]
    fn notice(notice: Notice) {
        match notice {
            Notice::Refused(why) => host::notice(Some(why), 0, 0),
            Notice::Prevented(addr, len) => host::notice(None, addr, len),
            Notice::Broken => host::notice(None, 0, 0),
        }
    }
}

impl safefetch::Platform for Kernel {
    #[cfg(CONFIG_SAFEFETCH_PIN)]
    type Pinned = crate::user::pin::Pinned;
    #[cfg(CONFIG_SAFEFETCH_SNAPSHOT)]
    type Frozen = crate::user::frozen::Frozen;

    #[cfg(CONFIG_SAFEFETCH_DETECT)]
    fn tag() -> u32 {
        host::detect_tag()
    }

    #[cfg(CONFIG_SAFEFETCH_DETECT)]
    fn fetched_again(user: User<'_>, overlap: safefetch::Overlap, bytes: Option<&[u8]>) {
        let overlap = bindings::safefetch_overlap {
            addr: overlap.addr,
            len: overlap.len,
            offset: overlap.offset,
            first: overlap.tags.0,
            second: overlap.tags.1,
            iterator: overlap.kind.map(|kind| kind.class(0)) == Some(safefetch::Class::Iter),
            string: overlap.kind == Some(safefetch::Kind::String),
            pinned: overlap.kind.is_none(),
        };
        host::fetched_again(user, overlap, bytes);
    }

    #[cfg(CONFIG_SAFEFETCH_TEST)]
    fn profile(_metric: safefetch::Metric, _value: usize) {
        #[cfg(CONFIG_SAFEFETCH_PROFILE)]
        host::profile(_metric as u32, _value);
    }
}

impl<'a> safefetch::Task for Current<'a> {
    type Platform = Kernel;
    type Guard = Guard<'a, Workspace<Kernel>>;

    fn gates(&self) -> Gates<'_> {
        let shared = self.shared();
        Gates {
            state: &shared.state,
            stage: &shared.stage,
            detached: &shared.detached,
            watch_start: &shared.watch_start,
            watch_len: &shared.watch_len,
        }
    }

    #[inline(always)]
    fn enter(&self) -> Result<Self::Guard, Obstacle> {
        Self::enter(*self).ok_or(match self.context() {
            0 => Obstacle::Busy,
            context if context == bindings::SAFEFETCH_PROBE as usize => Obstacle::Probe,
            _ => Obstacle::Interrupt,
        })
    }

    #[inline(always)]
    fn view<R>(&self, look: impl FnOnce(Option<&Home<Kernel>>) -> R) -> R {
        Self::view(*self, look)
    }
}
