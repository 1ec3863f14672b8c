// SPDX-License-Identifier: GPL-2.0

//! Runs of small fetches take few extents, and memory grows by under 1% of what is fetched.

use crate::common::{
    copy,
    machine::machine,
    model::{held, summary, Model},
    platform::Destination,
    task::scope,
    BASE,
};
use safefetch::Kind;

/// The strides of the arrays that are read by turns.
const SHAPES: [&[i64]; 7] = [
    &[8],
    &[-8],
    &[-4],
    &[8, 4],
    &[-8, 4],
    &[4, 8, 16],
    &[-24, -8, 12],
];

/// Reads `count` elements of each array, and returns how many bytes that is.
fn read(strides: &[i64], count: i64, mut fetch: impl FnMut(u64, usize)) -> usize {
    for n in 0..count {
        for (array, stride) in (0..).zip(strides) {
            let addr = (BASE + (array << 32)).wrapping_add_signed(n * stride);
            fetch(addr, stride.unsigned_abs() as usize);
        }
    }
    (count * strides.iter().map(|stride| stride.abs()).sum::<i64>()) as usize
}

#[test]
fn a_run_is_joined_up_whichever_way_it_goes() {
    for strides in SHAPES {
        let mut model = Model::new(&[]);
        let bytes = read(strides, 1000, |addr, len| {
            drop(model.fetch(copy(addr, len)))
        });
        assert!(
            summary().ranges <= 12 + bytes / 256,
            "{strides:?}: {:?}",
            summary()
        );
        model.audit();
    }
}

#[test]
fn memory_is_within_two_mebibytes_and_a_hundredth() {
    for strides in SHAPES {
        Model::quiet(&[]);
        let bytes = read(strides, 600_000, |addr, len| {
            // A log of its own for each of so many fetches would take most of the time.
            let mut bytes = [0; 24];
            let to = Destination::new(&mut bytes[..len], len);
            assert_eq!(scope().fetch(to, addr, Kind::Copy).done, len);
            machine(|m| {
                m.log.counters.clear();
                m.log.fetches.clear();
                m.log.reads.clear();
            });
        });
        assert!(held() <= (2 << 20) + bytes / 100, "{strides:?}: {}", held());
        assert!(machine(|m| m.ledger.live()) <= held());
    }
}
