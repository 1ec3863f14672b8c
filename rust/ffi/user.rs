// SPDX-License-Identifier: GPL-2.0

//! Reading user memory, and accounting for what a fetch has delivered.

#[cfg(CONFIG_SAFEFETCH_SNAPSHOT)]
pub(crate) mod frozen;
#[cfg(any(CONFIG_SAFEFETCH_PIN, CONFIG_SAFEFETCH_SNAPSHOT))]
mod page;
#[cfg(CONFIG_SAFEFETCH_PIN)]
pub(crate) mod pin;

use crate::{
    abi::{Frame, FromC},
    bindings,
    space::Space,
};
use core::marker::PhantomData;

/// The right to read user memory, at any address.
///
/// # Invariants
///
/// For all of `'a`, the caller's own address space is loaded, and it may take a page fault or has
/// disabled them.
#[derive(Clone, Copy)]
pub(crate) struct User<'a>(Frame<'a>);

/// A user address that the caller was about to access itself.
#[derive(Clone, Copy)]
pub(crate) struct UserAddress<'a> {
    pub(crate) user: User<'a>,
    pub(crate) addr: u64,
}

impl FromC for UserAddress<'_> {
    type Raw = bindings::safefetch_user_t;
    type Within<'a> = UserAddress<'a>;

    /// # Safety
    ///
    /// The caller must meet the invariants of [`User`]. Any address will do.
    unsafe fn from_c(addr: Self::Raw, _: usize, (): &()) -> UserAddress<'_> {
        let user = User(PhantomData);
        UserAddress { user, addr }
    }
}

impl User<'_> {
    /// Reads as many bytes as `into` and `also` both have, and returns how many came before a
    /// fault.
    ///
    /// # Guarantees
    ///
    /// That many have been written at the start of each.
    pub(crate) fn read(self, addr: u64, into: Space<'_>, also: Space<'_>) -> usize {
        if into.start().is_null() {
            return 0;
        }
        let len = into.len().min(also.len());
        // SAFETY: By the type invariant user memory may be read. Each space has room for `len`
        // bytes, and the helper skips the second if it is null.
        unsafe { bindings::safefetch_read_user(into.start(), addr, len, also.start()) }
    }

    /// Returns whether user memory at `addr` differs from `bytes`, unless it faults.
    pub(crate) fn differs(self, addr: u64, bytes: &[u8]) -> Option<bool> {
        let (start, len) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: By the type invariant user memory may be read. The helper only reads the slice.
        let differs = unsafe { bindings::safefetch_differs(start, addr, len) };
        (differs >= 0).then_some(differs != 0)
    }

    /// Has `fetch` fill `space`, and returns what really happened.
    ///
    /// `fetch` must work for any lifetime, so it cannot keep the destination, and its receipt can
    /// only be of this one.
    #[inline(always)]
    pub(crate) fn fill(
        self,
        space: &mut Space<'_>,
        fetch: impl for<'b> FnOnce(Destination<'b>) -> Receipt<'b>,
    ) -> Filled {
        // INVARIANT: Nothing lies before `rest`, which ends before `self` does.
        let (rest, user) = (space.first(usize::MAX), User(PhantomData));
        let Receipt { left, found, .. } = fetch(Destination { rest, user });
        let done = space.len().wrapping_sub(left);
        Filled { done, left, found }
    }
}

/// What a fetch has done to its buffer.
pub(crate) struct Filled {
    /// How many bytes at its start have been written.
    pub(crate) done: usize,
    /// How many follow those.
    pub(crate) left: usize,
    /// The core's word that a scan ended at the last byte that is done.
    pub(crate) found: bool,
}

impl Filled {
    /// Returns the length of a string in `space` that is said to have ended, and puts its NUL
    /// there.
    pub(crate) fn terminate(&self, mut space: Space<'_>) -> Option<usize> {
        let len = Some(self.done.wrapping_sub(1)).filter(|&len| self.found && len < space.len())?;
        space.skip(len);
        space.put(&[0]);
        Some(len)
    }
}

/// A buffer that is filled from its start.
///
/// # Invariants
///
/// Every byte of the buffer that lies before `rest` has been written.
pub(crate) struct Destination<'a> {
    rest: Space<'a>,
    user: User<'a>,
}

/// The proof that all but the last `left` bytes of one destination have been written.
pub(crate) struct Receipt<'a> {
    left: usize,
    found: bool,
    frame: Frame<'a>,
}

impl<'a> Destination<'a> {
    pub(crate) fn user(&self) -> User<'a> {
        self.user
    }

    pub(crate) fn left(&self) -> usize {
        self.rest.len()
    }

    /// Appends what fits of `bytes`.
    #[inline(always)]
    pub(crate) fn put(&mut self, bytes: &[u8]) {
        self.rest.first(bytes.len()).put(bytes);
        // INVARIANT: These have just been written.
        self.rest.skip(bytes.len());
    }

    /// Appends what fits of the `len` user bytes at `addr`, and returns how many arrived.
    #[inline(always)]
    pub(crate) fn stream(&mut self, addr: u64, len: usize) -> usize {
        let arrived = self.user.read(addr, self.rest.first(len), Space::NOWHERE);
        // INVARIANT: `read` guarantees that these have been written.
        self.rest.skip(arrived);
        arrived
    }

    /// Like [`stream`](Self::stream), and the same read fills `into`.
    #[inline(always)]
    pub(crate) fn read_through(&mut self, addr: u64, into: &mut [u8]) -> usize {
        if self.rest.start().is_null() {
            return 0;
        }
        let also = self.rest.first(into.len());
        let arrived = self.user.read(addr, Space::new(into), also);
        // INVARIANT: `read` guarantees that these have been written. The usual case is apart so
        // that it takes no arithmetic.
        match arrived == self.rest.len() {
            true => self.rest = Space::discard(0),
            false => self.rest.skip(arrived),
        }
        arrived
    }

    /// Like [`read_through`](Self::read_through), in whole words and as far as a NUL.
    #[inline(always)]
    pub(crate) fn read_string(&mut self, addr: u64, into: &mut [u8]) -> usize {
        if into.len() > self.rest.len() {
            return 0;
        }
        let (into, len, also) = (into.as_mut_ptr().cast(), into.len(), self.rest.start());
        // SAFETY: `self.user` shows that user memory may be read. The slice and, by the check, the
        // space have room for `len` bytes, and the helper skips the space if it is null.
        let arrived = unsafe { bindings::safefetch_read_string(into, addr, len, also) };
        // INVARIANT: The helper has written what arrived.
        self.rest.skip(arrived);
        arrived
    }

    /// Ends the fetch. `found` is the core's word that a scan has met the byte that ends it.
    pub(crate) fn finish(self, found: bool) -> Receipt<'a> {
        let (left, frame) = (self.rest.len(), PhantomData);
        Receipt { left, found, frame }
    }
}
