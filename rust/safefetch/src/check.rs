// SPDX-License-Identifier: GPL-2.0

//! For tests: a check of the cache's invariants, and ways to break them.

use crate::{cache::Stage, range::Range, Cache, Platform, HEAD_SIZE, PEEK_ROOM};

/// What a sound cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The number of ranges.
    pub ranges: usize,
    /// The number of bytes in them.
    pub bytes: usize,
    /// The number of ranges that are pinned pages.
    pub pins: usize,
    /// The levels of the tree, or zero if the index is linear.
    pub height: usize,
    /// What each class has spent of its budget.
    pub spent: [usize; 3],
}

/// A way to damage a range.
#[derive(Clone, Copy, Debug)]
pub enum Corruption {
    /// Move its start past every other range.
    Order,
    /// Give it no bytes.
    Empty,
    /// Point it at a buffer that does not exist.
    Storage,
    /// Make it one byte longer, into its neighbour or into uncommitted space.
    Length,
}

impl<P: Platform, const N: usize> Cache<P, N> {
    /// Returns what the cache holds, or `None` if an invariant is broken.
    pub fn check(&self) -> Option<Summary> {
        let mut summary = Summary {
            height: self.index.height(),
            spent: self.heap.spent,
            ..Summary::default()
        };
        let ranges_sound = self.index.check(&mut |range| {
            let pinned = self.data.is_pinned(range.place());
            summary.ranges = summary.ranges.wrapping_add(1);
            summary.bytes = summary.bytes.wrapping_add(range.len());
            summary.pins = summary.pins.wrapping_add(pinned.into());
            range.start < range.end() && self.data.holds(range)
        });
        let held = self.heap.total();
        let mut budgets = self.heap.spent.iter().zip(self.heap.limits.budgets);
        let sound = ranges_sound
            && budgets.all(|(spent, budget)| *spent <= budget)
            && summary.bytes <= held.saturating_add(HEAD_SIZE + PEEK_ROOM)
            && (self.stage != Stage::Heads || held == 0 && summary.height == 0);
        sound.then_some(summary)
    }

    /// Damages the range that holds `addr`, and returns whether there was one.
    pub fn corrupt(&mut self, addr: u64, how: Corruption) -> bool {
        self.forget_recent();
        let Ok(mut slot) = self.index.seek(addr) else {
            return false;
        };
        let Some((old, range)) = slot.covering().zip(slot.current()) else {
            return false;
        };
        let (mut start, mut len, mut place) = (old.start, old.len(), old.place());
        match how {
            Corruption::Order => start = 1 << 63,
            Corruption::Empty => len = 0,
            Corruption::Storage => place.buffer = u32::MAX / 2,
            Corruption::Length => len = len.wrapping_add(1),
        }
        *range = Range::new(start, len, place, old.tag);
        true
    }
}
