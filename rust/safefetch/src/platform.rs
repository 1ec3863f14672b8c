// SPDX-License-Identifier: GPL-2.0

//! What the core needs from its surroundings.
//!
//! A function that takes no [`User`](UserAccess::User) can be called in any context, and fails or
//! does nothing where its work would not be safe.

use crate::{
    config::Param,
    event::{Counter, Error, Notice},
    limits::KEY_WORDS,
};
use core::ops::DerefMut;

/// Uniformly random words, which user space never learns.
pub type Key = [u64; KEY_WORDS];

/// How hard an allocation should try. None invokes the OOM killer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// There is another way, so it is not worth waiting for.
    Optional,
    /// The scope is refused without it, but it may be large.
    Wanted,
    /// There is no good way without it, and it is small beside the data that it describes.
    Essential,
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
    /// What the task's memory cgroup can still take, if it gives up its page cache.
    pub spare: usize,
}

/// Kernel memory. Whatever is allocated is wiped when it is dropped.
pub trait Memory {
    /// An owned value.
    type Boxed<T: ?Sized>: DerefMut<Target = T>;

    /// User bytes, which are kept apart from other values. They grow up to a fixed capacity.
    type Buffer: DerefMut<Target = [u8]>;

    /// Allocates the value that `init` makes.
    fn boxed<T>(need: Need, init: impl FnOnce() -> T) -> Option<Self::Boxed<T>>;

    /// Allocates `len` elements, each made by `init`.
    ///
    /// `init` is called once for each element, in order, and not at all on failure. So it may move
    /// values out of an older array.
    fn array<T>(need: Need, len: usize, init: impl FnMut() -> T) -> Option<Self::Boxed<[T]>>;

    /// Allocates an empty buffer.
    fn buffer(need: Need, capacity: usize) -> Option<Self::Buffer>;

    /// Adds what fits of `len` zeros.
    fn append_zeros(buffer: &mut Self::Buffer, len: usize);

    /// Charges `bytes` more to the current user and to the machine, and returns the new sums.
    fn charge(bytes: i64) -> Usage;

    /// Copies as many bytes as both slices have.
    fn copy(to: &mut [u8], from: &[u8]);
}

/// Live user memory. Each of these types is valid for one operation, and cannot be kept.
pub trait UserAccess: Memory + Sized {
    /// The right to read it, which only an operation that stands in for a user access has.
    type User<'a>: Copy;

    /// Where a fetch goes.
    type Destination<'a>: Destination<'a, Self>;

    /// The result of a fetch, which only its destination can give.
    type Receipt<'a>;

    /// Reads at `addr`, and returns how many bytes came before the first fault.
    fn read(user: Self::User<'_>, addr: u64, into: &mut [u8]) -> usize;

    /// Like [`read`](Self::read), into what fits of `len` bytes that are added to `buffer`.
    fn append(user: Self::User<'_>, addr: u64, len: usize, buffer: &mut Self::Buffer) -> usize;

    /// Returns whether memory at `addr` differs from `bytes`, which lie within one page.
    ///
    /// It faults as [`read`](Self::read) does, and returns `None` where that would fail.
    fn differs(user: Self::User<'_>, addr: u64, bytes: &[u8]) -> Option<bool>;
}

/// The caller's buffer, which is filled from its start. What does not fit is left out.
///
/// It is not a slice, because it can be a page that user space has mapped and is writing to.
pub trait Destination<'a, P: UserAccess> {
    /// Returns the right to read user memory.
    fn user(&self) -> P::User<'a>;

    /// Returns how many more bytes are wanted, or for a scan the most to look at.
    fn left(&self) -> usize;

    /// Appends `bytes`.
    fn put(&mut self, bytes: &[u8]);

    /// Appends the `len` user bytes at `addr`, and returns how many came before the first fault.
    fn stream(&mut self, addr: u64, len: usize) -> usize;

    /// Like [`stream`](Self::stream), and the same read fills `into`.
    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> usize;

    /// Like [`read_through`](Self::read_through) for whole words within a page, but ends with a
    /// NUL.
    ///
    /// The rest of that word becomes zero.
    fn read_string(&mut self, addr: u64, into: &mut [u8]) -> usize;

    /// Ends the fetch. A scan has `found` the byte that ends it if that was the last one appended.
    fn finish(self, found: bool) -> P::Receipt<'a>;
}

/// The kernel's copy of what it has written to user memory.
pub trait Source {
    /// Returns the number of bytes written.
    fn written(&self) -> usize;

    /// Copies to `into` what it has room for of the bytes from `offset` on.
    fn get(&self, offset: usize, into: &mut [u8]);
}

/// The rest of the kernel: parameters, the key, counters and the log.
pub trait Host {
    /// Returns the [`Param`] with this index. No later read returns an older value than this one.
    fn param(index: usize) -> u32;

    /// Returns whether the administrator has exempted the current system call, if there is one.
    fn call_is_exempt() -> bool;

    /// Returns the secret for fingerprints. A better one may take its place for later scopes.
    fn key() -> Option<&'static Key>;

    /// Returns `value`, about which the compiler then knows nothing.
    fn hide(value: u64) -> u64;

    /// Adds one to a counter.
    fn count(counter: Counter);

    /// Counts a fetch that went through a cache, and the bytes that it delivered.
    fn count_fetch(bytes: usize);

    /// Notes what a scope had allocated and pinned when it ended.
    fn count_scope(bytes: usize);

    /// Tells the administrator.
    fn notice(notice: Notice);
}

/// Returns whether a flag is set at this moment.
pub(crate) fn is_set<P: Host>(param: Param) -> bool {
    P::param(param as usize) != 0
}

/// Counts `error`, and tells the administrator.
#[cold]
pub(crate) fn report<P: Host>(error: Error) {
    let (counter, notice) = error.report();
    P::count(counter);
    P::notice(notice);
}

/// All that the core needs, with what the options add.
pub trait Platform: UserAccess + Host + 'static {
    /// A reference to a page of a sink.
    #[cfg(feature = "pin")]
    type Pinned: Pinned<Self>;

    /// A run of user pages that do not change.
    #[cfg(feature = "snapshot")]
    type Frozen: Frozen<Self>;

    /// Returns what identifies the fetch that is about to be made to the detector, or zero.
    #[cfg(feature = "detect")]
    fn tag() -> u32;

    /// Tells the detector of a double fetch. The bytes were `bytes`, if those are at hand.
    #[cfg(feature = "detect")]
    fn fetched_again(user: Self::User<'_>, overlap: Overlap, bytes: Option<&[u8]>);

    /// Adds a value to the profile.
    #[cfg(feature = "testing")]
    fn profile(metric: Metric, value: usize);
}

/// A reference to a full page that does not change. It is copied out of, and never lent.
#[cfg(feature = "pin")]
pub trait Pinned<P: UserAccess>: Sized {
    /// A sink's word that it will not change a page that is pinned.
    type Promise<'a>: Copy;

    /// Streams a page at `addr` into `to` and pins it, if that is the promised page and `admit`
    /// agrees.
    ///
    /// `admit` is given the identity and the size of the allocation that the pin would keep alive.
    /// After a fault the result is the number of bytes that arrived.
    fn new(
        to: &mut P::Destination<'_>,
        promise: Self::Promise<'_>,
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<Self, usize>>;

    /// Fills `into` from `offset` on, and returns `false` after a memory error.
    fn read(&self, offset: usize, into: &mut [u8]) -> bool;
}

/// User pages as they were when they were frozen, numbered from zero. They are never lent.
#[cfg(feature = "snapshot")]
pub trait Frozen<P: UserAccess>: Sized {
    /// Freezes what it can of `count` pages of one page table, and counts each reason why not.
    ///
    /// Also returns how much memory the result keeps alive. It takes no page fault.
    fn new(start: u64, count: usize) -> Option<(Self, usize)>;

    /// Returns whether a page was frozen, and has not been lost.
    fn has(&self, number: usize) -> bool;

    /// Returns whether a read of live user memory would now reach this very page.
    fn is_mapped(&self, number: usize) -> bool;

    /// Fills `into` from `offset` on, within one page, and returns `false` after a memory error.
    fn read(&self, offset: usize, into: &mut [u8]) -> bool;

    /// Like [`read`](Self::read), and appends `len` bytes to `to`.
    fn deliver(&self, offset: usize, len: usize, to: &mut P::Destination<'_>) -> bool;

    /// Puts `bytes` in a private copy of one page, or loses that for lack of memory. Never sleeps.
    fn write(&mut self, offset: usize, bytes: &[u8]);
}

/// Bytes that one fetch has recorded, and another has met.
#[cfg(feature = "detect")]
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
    /// That of the second, or `None` if it takes their pages and fetches nothing.
    pub kind: Option<crate::kind::Kind>,
}

/// A quantity of which the profile keeps a histogram. The first is that of calls, which C keeps.
#[cfg(feature = "testing")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The bytes of a fetch.
    FetchBytes = 1,
    /// The bytes of a fetch that replayed any.
    DoubleFetchBytes,
    /// The bytes of an elided iterator.
    ElidedBytes,
    /// The extents of a scope.
    Ranges,
    /// The bytes in them.
    CachedBytes,
    /// What a scope has allocated or pinned.
    AllocatedBytes,
    /// The bytes of a scope's pinned pages.
    PinnedBytes,
}
