// SPDX-License-Identifier: GPL-2.0

//! What a scope may take: its own budgets, and its share of the caps on a user and on the machine.

use crate::prelude::*;
use core::{marker::PhantomData, mem::size_of};

/// What memory is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Copies of user bytes, or pins, for which fingerprints can stand in.
    Copies,
    /// The index, the tables and the windows, without which nothing can be recorded.
    Bookkeeping,
    /// Frozen pages, which are not copied, but cannot be reclaimed.
    #[cfg(feature = "snapshot")]
    Snapshots,
}

/// The parameters of a scope, and what it has taken.
///
/// Budgets count what is allocated, not what is recorded, so they bound real memory and the head
/// needs no accounting. Nothing is refunded before the scope ends.
///
/// # Invariants
///
/// `held` is the sum of `spent`, and what of it exceeds [`ALLOWANCE`] is charged to the caps.
pub(crate) struct Budget<P: Platform> {
    pub(crate) config: Config,
    /// What counts against the budget for copies.
    pub(crate) copies: usize,
    held: usize,
    spent: PerClass<usize>,
    platform: PhantomData<P>,
}

impl<P: Platform> Budget<P> {
    pub(crate) const EMPTY: Self = Self {
        config: Config::NONE,
        copies: 0,
        held: 0,
        spent: PerClass([0; 3]),
        platform: PhantomData,
    };

    /// Returns all that the scope has taken.
    pub(crate) fn held(&self) -> usize {
        self.held
    }

    #[cfg(feature = "testing")]
    pub(crate) fn spent(&self) -> PerClass<usize> {
        self.spent
    }

    /// Returns what `class` has yet to spend of its budget.
    pub(crate) fn left(&mut self, class: Class) -> usize {
        let budget = self.config.get(match class {
            Class::Control => Param::ControlBudget,
            Class::Bulk => Param::BulkBudget,
            Class::Iter => Param::IterBudget,
        });
        budget.saturating_sub(*self.spent.of(class))
    }

    /// Starts afresh, once everything has been freed.
    pub(crate) fn refund(&mut self) {
        recharge::<P>(self.held, 0);
        (self.held, self.copies, self.spent) = (0, 0, PerClass([0; 3]));
    }

    /// Allocates `len` elements for bookkeeping.
    pub(crate) fn array<T>(
        &mut self,
        class: Class,
        len: usize,
        init: impl FnMut() -> T,
    ) -> Result<P::Boxed<[T]>> {
        // Allocators round up, at worst to a power of two.
        let size = len
            .saturating_mul(size_of::<T>())
            .checked_next_power_of_two();
        let size = size.ok_or(Error::Budget(class))?;
        let allocate = |need| P::array(need, len, init);
        self.spend(class, Purpose::Bookkeeping, size, allocate)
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
        let (need, held) = (
            self.admit(class, purpose, size)?,
            self.held.saturating_add(size),
        );
        let cap = recharge::<P>(self.held, held).and_then(|usage| exceeded::<P>(usage, need));
        let obtained = match cap.filter(|_| need != Need::Essential || held > RESERVE) {
            Some(cap) => {
                P::count(cap);
                None
            }
            None => obtain(need),
        };
        let Some(obtained) = obtained else {
            recharge::<P>(held, self.held);
            return Err(Error::Memory);
        };
        self.held = held;
        *self.spent.of(class) = self.spent.of(class).wrapping_add(size);
        if purpose == Purpose::Copies {
            self.copies = self.copies.wrapping_add(size);
        }
        Ok(obtained)
    }

    /// Checks `size` more bytes against the budgets, and returns how hard to try for them.
    fn admit(&mut self, class: Class, purpose: Purpose, size: usize) -> Result<Need> {
        let (strict, control) = (self.config.is_set(Param::Strict), class == Class::Control);
        let need = match purpose {
            Purpose::Bookkeeping => Need::Essential,
            Purpose::Copies if strict && class != Class::Iter => Need::Wanted,
            _ => Need::Optional,
        };
        // Payload that has spent its budget is fingerprinted, and that takes bookkeeping too.
        let budgeted = control || strict || purpose != Purpose::Bookkeeping;
        // Arguments may go half as far again as payload, so that payload cannot crowd them out.
        let limit = self.config.get(Param::CopyBudget);
        let limit = limit.saturating_add(if control { limit / 2 } else { 0 });
        let too_many = purpose == Purpose::Copies && self.copies.saturating_add(size) > limit;
        if budgeted && size > self.left(class) || too_many && !strict {
            return Err(Error::Budget(class));
        }

        Ok(need)
    }
}

impl<P: Platform> Drop for Budget<P> {
    fn drop(&mut self) {
        self.refund();
    }
}

/// Moves a scope's charge from what it `held` to what it `holds`, unless both are within its
/// allowance.
fn recharge<P: Platform>(held: usize, holds: usize) -> Option<Usage> {
    let (old, new) = (
        held.saturating_sub(ALLOWANCE),
        holds.saturating_sub(ALLOWANCE),
    );
    (old != new).then(|| P::charge(new.wrapping_sub(old) as i64))
}

/// Returns the counter of the cap that `usage` exceeds, if any.
///
/// The caps are shared between tasks, so a change to them cannot wait for the next scope.
fn exceeded<P: Platform>(usage: Usage, need: Need) -> Option<Counter> {
    let cap = |percent: Param| {
        let whole = (usage.ram / 100).saturating_mul(P::param(percent as usize) as usize);
        // What can be done without leaves half for what cannot.
        whole >> u32::from(need == Need::Optional)
    };
    let mut total = cap(Param::TotalPercent);
    if need != Need::Optional && usage.user <= total / SMALL_SHARE {
        total = total.saturating_add(total / 4);
    }
    let gives_way = need == Need::Optional && !is_set::<P>(Param::Strict);
    if gives_way && usage.user > usage.spare / CGROUP_SHARE {
        return Some(Counter::CgroupCapped);
    }
    match usage.user > cap(Param::UserPercent) {
        true => Some(Counter::UserCapped),
        false => (usage.total > total).then_some(Counter::TotalCapped),
    }
}
