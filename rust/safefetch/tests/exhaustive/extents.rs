// SPDX-License-Identifier: GPL-2.0

//! One insertion into each gap of an index of each size, with each allocation failing in turn.
//!
//! The index only compares addresses, so their order is all that tells two cases apart.

use crate::{
    budget::Budget,
    cover,
    index::{
        extent::{Extent, Found, Store},
        RangeIndex,
    },
    prelude::*,
    region::place::Place,
};

/// An index, and the extents that it should have. Extent `n` is the two bytes at `2 * n`.
struct Case {
    index: RangeIndex<Heap>,
    budget: Budget<Heap>,
    present: Vec<bool>,
}

impl Case {
    fn new(threshold: usize, numbers: usize) -> Self {
        let mut index = RangeIndex::EMPTY;
        index.set_threshold(threshold);
        Self {
            index,
            // Each node is an allocation, which can fail.
            budget: budget(0),
            present: vec![false; numbers],
        }
    }

    /// Inserts as the walk does, except that room must be made at the first attempt.
    fn insert(&mut self, number: usize) -> Result {
        let (addr, place) = (2 * number as u64, Place(number as u64));
        if self.index.seek(addr)?.is_full() {
            self.index.make_room(&mut self.budget, Class::Bulk, addr)?;
        }
        let slot = self.index.seek(addr)?;
        assert!(!slot.is_full(), "no room for {number}");
        assert!(matches!(slot.found()?, Found::Gap(end) if end >= addr + 2));
        slot.insert(Extent::new(addr, 2, Store::Kept(place), number as u32))?;
        self.present[number] = true;
        Ok(())
    }

    fn assert_exact(&mut self) {
        let numbers = || (0..self.present.len() as u64).filter(|&n| self.present[n as usize]);
        let mut expected = numbers();
        let sound = self.index.check(&mut |extent| {
            expected.next().is_some_and(|n| {
                (extent.start(), extent.len()) == (2 * n, 2)
                    && (extent.place().0, extent.tag()) == (n, n as u32)
            })
        });
        assert!(sound && expected.next().is_none(), "the extents are wrong");
    }

    /// Looks up the extents around `number`, whose leaves the index may remember.
    fn assert_found(&mut self, number: usize) {
        for number in number.saturating_sub(2)..self.present.len().min(number + 3) {
            let (addr, present) = (2 * number as u64 + 1, self.present[number]);
            let found = self.index.seek(addr).and_then(|slot| slot.found());
            assert_eq!(matches!(found, Ok(Found::Extent(_))), present, "{number}");
            let below = number != 0 && self.present[number - 1];
            let span = Span::new(addr.saturating_sub(2), addr);
            assert_eq!(self.index.overlaps(span), below || present, "{number}");
        }
    }
}

/// Inserts the odd numbers in `order`, and then each even one in turn. Returns the greatest height.
fn fill_each_gap(threshold: usize, order: &[usize]) -> usize {
    let mut height = 0;
    for number in (0..=2 * order.len()).step_by(2) {
        for allocation in 0.. {
            let mut case = Case::new(threshold, 2 * order.len() + 1);
            assert!(order.iter().all(|n| case.insert(2 * n + 1).is_ok()));
            let mut inserted = Ok(());
            let failed = failing(allocation, || inserted = case.insert(number));
            if failed {
                assert!(inserted == Err(Error::Memory), "a failure went unreported");
                case.assert_exact();
                case.assert_found(number);
                inserted = case.insert(number);
            }
            assert!(inserted.is_ok(), "{number} was refused");
            case.assert_exact();
            case.assert_found(number);
            height = height.max(case.index.height());
            if !failed {
                break;
            }
        }
    }
    height
}

fn orders(count: usize) -> [Vec<usize>; 3] {
    let ascending = 0..count;
    let mut scattered: Vec<_> = ascending.clone().collect();
    scattered.sort_by_key(|number| number.reverse_bits());
    [
        ascending.clone().collect(),
        ascending.rev().collect(),
        scattered,
    ]
}

#[test]
fn the_extents_stay_sorted_and_disjoint() {
    for count in 0..=LIST_CAPACITY {
        let [ascending, ..] = orders(count);
        cover(fill_each_gap(count, &ascending) != 0, "a conversion");
        fill_each_gap(LIST_CAPACITY, &ascending);
    }
    // Growth at one end fills every leaf at these sizes, and now and then an inner node too.
    let full = (FANOUT..=25 * FANOUT).step_by(FANOUT);
    let mut heights = [0; 3];
    for count in (0..3 * FANOUT).chain(full) {
        for (height, order) in heights.iter_mut().zip(orders(count)) {
            *height = fill_each_gap(0, &order);
        }
    }
    cover(heights == [3; 3], "three levels");
}
