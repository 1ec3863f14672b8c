// SPDX-License-Identifier: GPL-2.0

//! What the core needs from its surroundings.
//!
//! The caller's buffer is reached through a trait, not a slice, because it can be a page that user
//! space has mapped and is writing to.

use crate::{Counter, Gates, Key, Kind, Metric, Param, Workspace, PAGE_SIZE};
use core::{
    convert::Infallible,
    ops::{Deref, DerefMut},
};

/// Where an allocation comes from. User-controlled bytes are kept apart from metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Cached bytes.
    Data,
    /// Workspaces, tree nodes, buffer tables and scratch space.
    Meta,
}

/// How hard an allocation should try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// There is another way, so it is not worth a killed task.
    Optional,
    /// The scope is refused without it, but it may be large.
    Wanted,
    /// The scope is refused without it, and it is small beside the data that it describes.
    Essential,
}

/// The machine: memory, user space, parameters and statistics.
///
/// Whatever it allocates is wiped when it is dropped.
pub trait Platform: Sized {
    /// An owned value.
    type Boxed<T: ?Sized>: DerefMut<Target = T>;

    /// Owned bytes.
    type Buffer: Buffer;

    /// A reference to a full page that does not change, given up when dropped.
    type PinnedPage: Deref<Target = [u8]>;

    /// A sink's word that it will not change a page that is pinned.
    type Promise: Copy;

    /// A run of user pages that do not change, given back when dropped.
    type Frozen: Frozen<Self>;

    /// Where a fetch goes.
    type Destination<'a>: Destination<Self> + From<&'a mut [u8]>;

    /// The share of the caps that one scope holds.
    type Account: Account;

    /// Allocates the value that `init` makes, from [`Pool::Meta`].
    fn boxed<T>(need: Need, init: impl FnOnce() -> T) -> Option<Self::Boxed<T>>;

    /// Allocates `len` elements, each made by `init`, from [`Pool::Meta`].
    ///
    /// `init` must be called once for each element, in order, and not at all on failure: it may
    /// move values out of an older array.
    fn array<T>(need: Need, len: usize, init: impl FnMut() -> T) -> Option<Self::Boxed<[T]>>;

    /// Allocates an empty buffer from [`Pool::Data`].
    fn buffer(need: Need, capacity: usize) -> Option<Self::Buffer>;

    /// Reads live user memory at `addr`, and returns how many bytes came before the first fault.
    fn read(addr: u64, into: &mut [u8]) -> usize;

    /// Freezes what it can of `pages` user pages from `start` on, and counts each reason why not.
    ///
    /// They lie within one [`SNAPSHOT_SPAN`](crate::SNAPSHOT_SPAN). Also returns how much memory
    /// the result keeps alive. It takes no page fault.
    fn freeze(start: u64, pages: usize) -> Option<(Self::Frozen, usize)>;

    /// Returns whether live user memory at `addr` differs from `bytes`, which lie within one page.
    ///
    /// It faults as [`read`](Self::read) does, and returns `None` where that would fail.
    fn differs(addr: u64, bytes: &[u8]) -> Option<bool>;

    /// Copies as many bytes as both slices have.
    fn copy(to: &mut [u8], from: &[u8]);

    /// Returns `value`, about which the compiler then knows nothing.
    fn hide(value: u64) -> u64;

    /// Returns the secret for fingerprints. A better one may take its place for later scopes.
    fn key() -> &'static Key;

    /// Returns a parameter. No later read returns a value that is older than this one.
    fn param(param: Param) -> u32;

    /// Returns whether the administrator has exempted the current system call. A scope that is
    /// [detached](Gates::detached) has none.
    fn call_is_exempt() -> bool;

    /// Adds one to a counter.
    fn count(counter: Counter);

    /// Counts a fetch that went through a cache, and the bytes that it delivered.
    fn count_fetch(bytes: usize);

    /// Notes what a scope had allocated and pinned when it ended.
    fn count_scope(bytes: usize);

    /// Counts a refusal or a broken invariant, and tells the administrator.
    fn report(reason: Counter);

    /// Counts a [`Counter::Prevented`] fetch of the `len` bytes at `addr`, and tells the
    /// administrator.
    fn prevented(addr: u64, len: usize);

    /// Adds a value to the profile.
    fn profile(metric: Metric, value: usize);

    /// Returns what identifies the fetch that is about to be made to the detector, or zero.
    fn tag() -> u32;

    /// Tells the detector of a double fetch. The bytes were `bytes`, or else they have changed.
    fn fetched_again(overlap: Overlap, bytes: Option<&[u8]>);
}

/// Bytes that one fetch has recorded, and another has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// The address of the first of them.
    pub addr: u64,
    /// How many there are.
    pub len: usize,
    /// How far they lie into whichever fetch began at the lower address.
    pub offset: usize,
    /// The tags of the two fetches.
    pub tags: (u32, u32),
    /// That of the second.
    pub kind: Kind,
}

/// Bytes that grow up to a fixed capacity. Only those that have been written can be seen.
pub trait Buffer: DerefMut<Target = [u8]> {
    /// Adds zeros until there are `len` bytes, or as many as fit.
    fn grow(&mut self, len: usize);

    /// Adds `len` bytes, if they fit, that start with what [`Platform::read`] finds at `addr`, and
    /// returns what that does.
    fn append_user(&mut self, addr: u64, len: usize) -> Option<usize>;
}

/// User pages as they were when they were [frozen](Platform::freeze), numbered from zero.
///
/// They are copied out and never lent, so that a memory error can be survived.
pub trait Frozen<P: Platform> {
    /// Returns whether a page was frozen, and has not been lost.
    fn has(&self, number: usize) -> bool;

    /// Puts the `len` bytes at `offset`, which lie in a page that it [`has`](Self::has), at `at` in
    /// `to`. Returns `Some(false)` after a memory error.
    fn read(
        &self,
        offset: usize,
        len: usize,
        to: &mut P::Destination<'_>,
        at: usize,
    ) -> Option<bool>;

    /// Replaces a page with a copy that can be changed, or loses it for lack of memory. Never sleeps.
    fn page_mut(&mut self, number: usize) -> Option<&mut [u8; PAGE_SIZE]>;

    /// Returns whether a read of live user memory would now reach this very page.
    fn is_mapped(&self, number: usize) -> bool;
}

/// For a platform that never freezes.
impl<P: Platform> Frozen<P> for Infallible {
    fn has(&self, _: usize) -> bool {
        match *self {}
    }

    fn read(&self, _: usize, _: usize, _: &mut P::Destination<'_>, _: usize) -> Option<bool> {
        match *self {}
    }

    fn page_mut(&mut self, _: usize) -> Option<&mut [u8; PAGE_SIZE]> {
        match *self {}
    }

    fn is_mapped(&self, _: usize) -> bool {
        match *self {}
    }
}

/// The caller's buffer. An access outside it does nothing, and returns `None`.
pub trait Destination<P: Platform>: Sized {
    /// Returns the number of bytes wanted, or for a scan the most to look at.
    fn wanted(&self) -> usize;

    /// Puts `bytes` at `offset`.
    fn put(&mut self, offset: usize, bytes: &[u8]) -> Option<()>;

    /// Like [`Platform::read`], but straight to `offset`.
    fn stream(&mut self, addr: u64, offset: usize, len: usize) -> Option<usize>;

    /// Like [`Platform::read`], and then puts what arrived at the start.
    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> Option<usize>;

    /// Like [`read_through`](Self::read_through) for whole words within a page, but ends with a NUL.
    ///
    /// The rest of that word becomes zero.
    fn read_string(&mut self, addr: u64, into: &mut [u8]) -> Option<usize>;

    /// Streams into the buffer, if it is the page of `promise` and `admit` agrees.
    ///
    /// `admit` is given the identity and the size of the allocation that the pin would keep alive.
    /// Returns the pin, or after a fault the number of bytes that arrived.
    fn stream_and_pin(
        &mut self,
        promise: P::Promise,
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<P::PinnedPage, usize>>;
}

/// The kernel's copy of what it has written to user memory.
pub trait Source {
    /// Returns the number of bytes written.
    fn written(&self) -> usize;

    /// Fills `into` with the bytes from `offset` on, if there are that many.
    fn get(&self, offset: usize, into: &mut [u8]) -> Option<()>;
}

/// What scopes hold beyond their allowances.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Those of one user.
    pub user: usize,
    /// All of them.
    pub total: usize,
    /// The size of RAM, of which the caps are shares.
    pub ram: usize,
}

/// A charge to the current user and to the machine, which is refunded when it is dropped.
pub trait Account {
    /// An account with nothing charged.
    const NEW: Self;

    /// Changes the charge to `bytes`, and returns the new sums.
    fn set(&mut self, bytes: usize) -> Usage;
}

/// Why a task's workspace cannot be entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The caller has interrupted the task.
    Interrupt,
    /// The caller is a probe, or has interrupts off.
    Probe,
    /// The caller runs under another use of the workspace, as its page fault does.
    Busy,
}

/// The current task, as seen by the code that is running on it.
pub trait Task: Copy {
    /// The machine that the task runs on.
    type Platform: Platform;

    /// The only way to the task's workspace. There is never more than one.
    type Guard: DerefMut<Target = Home<Self::Platform>>;

    /// Returns what the inline gates read.
    fn gates(&self) -> &Gates;

    /// Enters the workspace in task context.
    fn enter(&self) -> Result<Self::Guard, Obstacle>;

    /// Enters the workspace in any context, for work that neither allocates nor frees.
    fn intrude(&self) -> Option<Self::Guard>;
}

/// Where a task keeps its workspace, once it has one.
pub(crate) type Home<P> = Option<<P as Platform>::Boxed<Workspace<P>>>;
