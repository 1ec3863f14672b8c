// SPDX-License-Identifier: GPL-2.0

//! What the core and C see of snapshots.

use crate::{
    abi::export,
    bindings, host,
    platform::{Current, Kernel},
    space::Space,
    user::{frozen::Frozen, Destination},
};
use core::mem::size_of;
use safefetch::{Counter, Scope};

const REASONS: [(bindings::safefetch_declined, Counter); 7] = [
    (bindings::SAFEFETCH_DECLINED_ATOMIC, Counter::DeclinedAtomic),
    (bindings::SAFEFETCH_DECLINED_LOCKED, Counter::DeclinedLocked),
    (
        bindings::SAFEFETCH_DECLINED_MAPPING,
        Counter::DeclinedMapping,
    ),
    (bindings::SAFEFETCH_DECLINED_ABSENT, Counter::DeclinedAbsent),
    (bindings::SAFEFETCH_DECLINED_PINNED, Counter::DeclinedPinned),
    (bindings::SAFEFETCH_DECLINED_SHARED, Counter::DeclinedShared),
    (
        bindings::SAFEFETCH_DECLINED_MOVABLE,
        Counter::DeclinedMovable,
    ),
];

impl safefetch::Frozen<Kernel> for Frozen {
    fn new(start: u64, count: usize) -> Option<(Self, usize)> {
        let Some((frozen, found)) = Self::new(start, count) else {
            host::count(Counter::DeclinedNoRoom as u32, 1);
            return None;
        };
        for (_, counter) in REASONS.iter().filter(|(bit, _)| found.declined & bit != 0) {
            host::count(*counter as u32, 1);
        }
        let list = count
            .saturating_mul(size_of::<usize>())
            .checked_next_power_of_two();
        Some((frozen?, found.held.saturating_add(list?)))
    }

    fn has(&self, number: usize) -> bool {
        Self::has(self, number)
    }

    fn is_mapped(&self, number: usize) -> bool {
        Self::is_mapped(self, number)
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> bool {
        Self::read(self, offset, Space::new(into))
    }

    fn deliver(&self, offset: usize, len: usize, to: &mut Destination<'_>) -> bool {
        Self::deliver(self, offset, len, to)
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        Self::write(self, offset, bytes);
    }
}

export! {
    fn safefetch_scope_expect(from: u64, len: usize, task + context: Current<'_>) {
        Scope(task).expect(from, len);
    }
}
