// SPDX-License-Identifier: GPL-2.0

//! What a scope may take: its own budgets, and its share of the caps on a user and on the machine.

use crate::{
    limits::Limits, Account, Class, Counter, Error, Need, Param, PerClass, Platform, Result, Usage,
};
use core::mem::size_of;

/// What a scope holds without being charged to a cap. With its workspace that is 64 KiB.
pub const ALLOWANCE: usize = 60 << 10;

/// What a scope may hold however full the caps are, if it would otherwise be refused.
pub const RESERVE: usize = 124 << 10;

/// A user who holds this fraction of the machine's cap is not the reason that it is full.
const MODEST: usize = 64;

/// What snapshots leave to the fingerprints of data that is too large for them.
const SLACK: usize = 64 << 10;

/// What memory is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Copies of user bytes, or pins, for which fingerprints can stand in.
    Copies,
    /// Frozen pages, which are not copied, but cannot be reclaimed.
    Snapshots,
    /// The index, the tables and the windows, without which nothing can be recorded.
    Bookkeeping,
}

/// The limits of a scope, and what it has taken.
///
/// Budgets count what is allocated, not what is recorded, so they bound real memory and the head
/// needs no accounting. Nothing is refunded before the scope ends.
///
/// # Invariants
///
/// `held` is the sum of `spent`, and `account` is charged with what of it exceeds [`ALLOWANCE`].
pub(crate) struct Budget<P: Platform> {
    pub(crate) limits: Limits,
    held: usize,
    copies: usize,
    /// The bytes for which snapshots stand in, and those that they have set aside.
    frozen: usize,
    spent: PerClass<usize>,
    account: P::Account,
}

impl<P: Platform> Budget<P> {
    pub(crate) const fn new() -> Self {
        Self {
            limits: Limits::NONE,
            held: 0,
            copies: 0,
            frozen: 0,
            spent: PerClass::all(0),
            account: P::Account::NEW,
        }
    }

    /// Returns all that the scope has allocated, pinned and frozen.
    #[inline]
    pub(crate) fn held(&self) -> usize {
        self.held
    }

    /// Returns how much of that is for [`Purpose::Copies`].
    #[inline]
    pub(crate) fn copies(&self) -> usize {
        self.copies
    }

    #[cfg(feature = "testing")]
    pub(crate) fn spent(&self) -> PerClass<usize> {
        self.spent
    }

    /// Starts afresh, once everything has been freed.
    pub(crate) fn refund(&mut self) {
        (self.held, self.copies, self.frozen) = (0, 0, 0);
        self.spent = PerClass::all(0);
        self.account = P::Account::NEW;
    }

    /// Allocates `len` elements for bookkeeping.
    pub(crate) fn array<T>(
        &mut self,
        class: Class,
        len: usize,
        init: impl FnMut() -> T,
    ) -> Result<P::Boxed<[T]>> {
        let size = len.saturating_mul(size_of::<T>());
        self.spend(class, Purpose::Bookkeeping, size, |need| {
            P::array(need, len, init)
        })
    }

    /// Calls `obtain` if the scope can afford `size` bytes, and charges them if it succeeds.
    #[inline]
    pub(crate) fn spend<T>(
        &mut self,
        class: Class,
        purpose: Purpose,
        size: usize,
        obtain: impl FnOnce(Need) -> Option<T>,
    ) -> Result<T> {
        // Allocators round up, at worst to a power of two.
        let size = size.checked_next_power_of_two().ok_or(Error::Budget)?;
        self.spend_exactly(class, purpose, size, obtain)
    }

    /// Returns how many of `len` bytes may be frozen. If that is not all, sets some room aside.
    pub(crate) fn plan_freeze(&mut self, class: Class, len: usize) -> usize {
        let mut left = self.left(class);
        if !self.limits.strict {
            left =
                left.min((self.limits.copy_budget.saturating_mul(2)).saturating_sub(self.kept()));
        }
        if len <= left {
            return len;
        }
        self.frozen = self.frozen.saturating_add(left.min(SLACK));
        left.saturating_sub(SLACK)
    }

    /// Returns what snapshots and copies have taken of their joint limit, twice the copy budget.
    fn kept(&self) -> usize {
        self.copies.saturating_add(self.frozen)
    }

    /// Charges a snapshot that stands for `len` bytes and holds `size`, if the scope can afford it.
    pub(crate) fn freeze(&mut self, class: Class, len: usize, size: usize) -> Result {
        self.spend_exactly(class, Purpose::Snapshots, size, |_| Some(()))?;
        self.frozen = self.frozen.saturating_add(len);
        Ok(())
    }

    /// Returns what `class` has yet to spend of its budget.
    fn left(&mut self, class: Class) -> usize {
        (self.limits.budgets.of(class)).saturating_sub(*self.spent.of(class))
    }

    #[inline]
    fn spend_exactly<T>(
        &mut self,
        class: Class,
        purpose: Purpose,
        size: usize,
        obtain: impl FnOnce(Need) -> Option<T>,
    ) -> Result<T> {
        let need = self.admit(class, purpose, size)?;
        let Some(obtained) = obtain(need) else {
            if self.held.saturating_add(size) > ALLOWANCE {
                self.charge(self.held);
            }
            return Err(Error::Memory);
        };
        // INVARIANT: `admit` has charged the account.
        self.held = self.held.wrapping_add(size);
        let spent = self.spent.of(class);
        *spent = spent.wrapping_add(size);
        if purpose == Purpose::Copies {
            self.copies = self.copies.wrapping_add(size);
        }
        Ok(obtained)
    }

    /// Checks `size` more bytes against the budgets and the caps, and charges the account.
    fn admit(&mut self, class: Class, purpose: Purpose, size: usize) -> Result<Need> {
        let (strict, control) = (self.limits.strict, class == Class::Control);
        let need = match purpose {
            Purpose::Bookkeeping => Need::Essential,
            Purpose::Copies if strict && class != Class::Iter => Need::Wanted,
            Purpose::Copies | Purpose::Snapshots => Need::Optional,
        };
        // Past its budget, payload is still fingerprinted.
        let budgeted = control || strict || purpose != Purpose::Bookkeeping;
        if budgeted && size > self.left(class) {
            return Err(Error::Budget);
        }
        // Payload leaves a third of the copies to arguments.
        let extra = if control {
            self.limits.copy_budget / 2
        } else {
            0
        };
        let copy_limit = self.limits.copy_budget.saturating_add(extra);
        let copies = (self.copies).max(self.kept().saturating_sub(self.limits.copy_budget));
        if purpose == Purpose::Copies && !strict && copies.saturating_add(size) > copy_limit {
            return Err(Error::Budget);
        }

        let held = self.held.saturating_add(size);
        if held > ALLOWANCE {
            let usage = self.charge(held);
            let reserved = need == Need::Essential && held <= RESERVE;
            if let Some(cap) = exceeded::<P>(usage, need).filter(|_| !reserved) {
                self.charge(self.held);
                P::count(cap);
                return Err(Error::Memory);
            }
        }
        Ok(need)
    }

    fn charge(&mut self, held: usize) -> Usage {
        self.account.set(held.saturating_sub(ALLOWANCE))
    }
}

/// Returns the counter of the cap that `usage` exceeds, if any.
///
/// The caps are shared between tasks, so a change to them cannot wait for the next scope.
fn exceeded<P: Platform>(usage: Usage, need: Need) -> Option<Counter> {
    let cap = |percent: Param| {
        let whole = (usage.ram / 100).saturating_mul(percent.get::<P>());
        // What can be done without leaves half for what cannot.
        match need {
            Need::Optional => whole / 2,
            Need::Wanted | Need::Essential => whole,
        }
    };
    let mut total = cap(Param::TotalPercent);
    if need != Need::Optional && usage.user <= total / MODEST {
        total = total.saturating_add(total / 4);
    }
    if usage.user > cap(Param::UserPercent) {
        Some(Counter::UserCapped)
    } else {
        (usage.total > total).then_some(Counter::TotalCapped)
    }
}
