// SPDX-License-Identifier: GPL-2.0

//! One more extent in an index of each size, with each allocation failing in turn.
//!
//! The index only compares addresses, so their order is all that tells two cases apart.

use crate::{
    budget::Budget,
    cover,
    index::{
        extent::{Extent, Found, Store},
        RangeIndex,
    },
    permutations,
    prelude::*,
    region::place::Place,
};

/// Each adjoins the next, and has a place and a tag of its own.
fn extent(number: usize) -> Extent {
    let store = Store::Kept(Place(number as u64));
    Extent::new(2 * number as u64, 2, store, number as u32)
}

/// An index, and the extents that it should have.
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
        let addr = extent(number).start();
        if self.index.seek(addr)?.is_full() {
            self.index.make_room(&mut self.budget, Class::Bulk, addr)?;
        }
        let slot = self.index.seek(addr)?;
        assert!(!slot.is_full(), "no room for {number}");
        assert!(matches!(slot.found()?, Found::Gap(end) if end >= addr + 2));
        slot.insert(extent(number))?;
        self.present[number] = true;
        Ok(())
    }

    fn assert_exact(&mut self) {
        let parts = |own: &Extent| (own.span(), own.place(), own.tag());
        let mut expected = (0..self.present.len()).filter(|&number| self.present[number]);
        let mut is_next = |own: &Extent| {
            expected
                .next()
                .is_some_and(|n| parts(&extent(n)) == parts(own))
        };
        let sound = self.index.check(&mut is_next);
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

/// Inserts `number` after those in `order`, with each allocation failing in turn, and then none.
fn step(threshold: usize, order: &[usize], number: usize) -> Case {
    let numbers = order.iter().fold(number, |most, &n| most.max(n)) + 1;
    let mut allocation = 0;
    loop {
        let mut case = Case::new(threshold, numbers);
        assert!(order.iter().all(|&n| case.insert(n).is_ok()));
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
        if !failed {
            return case;
        }
        allocation += 1;
    }
}

/// Takes that step into each gap between the extents in `order`. Returns the greatest height.
fn fill_each_gap(threshold: usize, order: &[usize]) -> usize {
    let odd: Vec<_> = order.iter().map(|n| 2 * n + 1).collect();
    let heights = (0..=order.len()).map(|gap| step(threshold, &odd, 2 * gap).index.height());
    heights.max().unwrap()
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

#[cfg(not(narrow))]
#[test]
fn each_gap() {
    for count in 0..=LIST_CAPACITY {
        let [ascending, ..] = orders(count);
        cover(fill_each_gap(count, &ascending) != 0, "a conversion");
        fill_each_gap(LIST_CAPACITY, &ascending);
    }
    // The head path appends in any order, and the next search sorts.
    for order in (1..=HEAD_EXTENTS).flat_map(permutations) {
        let mut case = Case::new(LIST_CAPACITY, order.len());
        for (count, &number) in order.iter().enumerate() {
            case.index.append(count, extent(number)).unwrap();
            case.present[number] = true;
        }
        case.assert_found(0);
        case.assert_exact();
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

#[cfg(narrow)]
#[test]
fn each_order() {
    let mut height = 0;
    for order in (1..=9).flat_map(permutations) {
        for threshold in [0, FANOUT + 1] {
            let mut case = step(threshold, &order[1..], order[0]);
            height = height.max(case.index.height());
            for &number in &order {
                let slot = case.index.seek(extent(number).start());
                assert!(slot.and_then(|slot| slot.remove()).is_ok());
                case.present[number] = false;
                case.assert_exact();
            }
            // The fences outlive the extents.
            assert!(order.iter().rev().all(|&n| case.insert(n).is_ok()));
            case.assert_exact();
        }
    }
    cover(height >= 4, "four levels");
}
