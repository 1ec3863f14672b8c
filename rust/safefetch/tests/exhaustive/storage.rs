// SPDX-License-Identifier: GPL-2.0

//! A table or an arena of each length, as it grows by one, with each allocation failing in turn.

use crate::{
    cover,
    prelude::*,
    region::{arena::Arena, table::Table},
};
use std::mem::size_of;

/// The list of a table's chunks doubles six times on the way to this length.
const MOST: usize = 1100;

fn tables<const NEAR: usize>() {
    for number in 0..2 {
        let (mut table, mut budget) = (Table::<Heap, usize, NEAR>::EMPTY, budget(0));
        let mut failures = 0;
        for len in 0..MOST {
            let mut reserved = Ok(());
            let failed = failing(number, || {
                reserved = table.reserve(&mut budget, Class::Bulk)
            });
            assert_eq!(reserved.is_err(), failed, "at {len}");
            failures += usize::from(failed);
            assert!(table.reserve(&mut budget, Class::Bulk).is_ok(), "at {len}");
            assert!(table.push(len) == Ok(len), "at {len}");
            for index in 0..len + 2 * CHUNK {
                let entry = (index <= len).then_some(index);
                assert_eq!(table.get(index).copied(), entry, "at {len}");
                assert_eq!(table.get_mut(index).copied(), entry, "at {len}");
            }
        }
        cover(failures > 6, "a failure as the list of chunks doubles");
    }
}

fn arenas(per_buffer: usize) {
    for number in 0..3 {
        let mut arena = Arena::<Heap, usize>::EMPTY;
        let mut budget = budget((per_buffer * size_of::<usize>()) as u32);
        let (mut places, mut failures) = (Vec::new(), 0);
        for len in 0..MOST {
            let mut allocate = || arena.allocate(&mut budget, Class::Bulk, || usize::MAX);
            let mut place = Err(Error::Broken);
            if failing(number, || place = allocate()) {
                assert!(place == Err(Error::Memory), "at {len}");
                failures += 1;
                place = allocate();
            }
            let place = place.ok().unwrap();
            assert_eq!(arena.get(place), Some(&usize::MAX), "at {len}");
            *arena.get_mut(place).unwrap() = len;
            places.push(place);
            let values = places.iter().map(|&place| arena.get(place).copied());
            assert!(values.eq((0..=len).map(Some)), "at {len}");
        }
        cover(failures != 0, "a failure as an arena grows");
    }
}

#[test]
fn no_two_entries_share_a_place() {
    tables::<1>();
    tables::<3>();
    [1, 2, 11].into_iter().for_each(arenas);
}
