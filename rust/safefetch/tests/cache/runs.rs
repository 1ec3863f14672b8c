// SPDX-License-Identifier: GPL-2.0

//! Runs of small fetches take few extents, and memory grows by under 1% of what is fetched.

use crate::common::{
    copy,
    machine::machine,
    model::{held, summary, Model},
    platform::Destination,
    task::scope,
    BASE, PAGE,
};
use crate::quick::paths;
use safefetch::{Kind, HEAD_SIZE, PAGE_SIZE};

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

/// Returns a scope that has left the head path, as a task's first does at once.
fn spilled() -> Model {
    let mut model = Model::new(&[]);
    model.fetch(copy(0, 1));
    model
}

/// Returns the bytes that a run claims ahead of two fetches, each at an offset from [`BASE`].
fn claimed(fetches: [(i64, usize); 2]) -> usize {
    let mut model = spilled();
    for (offset, len) in fetches {
        model.fetch(copy(BASE.wrapping_add_signed(offset), len));
    }
    summary().claimed
}

#[test]
fn a_short_fetch_opens_a_run_beside_its_like_or_an_array() {
    assert_eq!(claimed([(0, 8), (8, 8)]), 256 - 8);
    assert_eq!(claimed([(1000, 8), (992, 8)]), 256 - 8);
    assert_eq!(claimed([(0, 32), (32, 32)]), 256 - 32);
    assert_eq!(claimed([(0, 64), (64, 8)]), 256 - 8);
    assert_eq!(claimed([(0, 200), (200, 8)]), 400 - 8);
    // Apart, too long, and fields of a structure.
    for fetches in [[(0, 8), (9, 8)], [(0, 33), (33, 33)], [(0, 63), (63, 8)]] {
        assert_eq!(claimed(fetches), 0, "{fetches:?}");
    }
}

#[test]
fn only_a_run_that_goes_down_stays_within_a_page() {
    assert_eq!(claimed([(64, 8), (56, 8)]), 56);
    assert_eq!(claimed([(0, 8), (-8, 8)]), 256 - 8);
    assert_eq!(claimed([(4, 8), (-4, 8)]), 0);
    assert_eq!(claimed([(-12, 8), (-4, 8)]), 256 - 8);
}

#[test]
fn three_arrays_are_read_by_turns_without_a_search() {
    for strides in [[8, 8, 8], [-8, -8, -8], [8, -8, 8]] {
        spilled();
        let mut tried = Vec::new();
        read(&strides, 33, |addr, len| tried.push(paths(copy(addr, len))));
        // The first of each is alone, and the second claims 32.
        assert_eq!(tried[6..], [1; 3 * 31], "{strides:?}");
    }
}

#[test]
fn two_runs_meet_without_a_search() {
    spilled();
    // The second claims all that lies below the first.
    for offset in [1000, 992, 600, 608] {
        paths(copy(BASE + offset, 8));
    }
    let down = (0..31).map(|n| 984 - 8 * n);
    for offset in down.chain((616..744).step_by(8)) {
        assert_eq!(paths(copy(BASE + offset, 8)), 1, "{offset}");
    }
    assert_eq!(summary().claimed, 0);
}

#[test]
fn a_run_that_is_closed_gives_back_the_rest_of_its_storage() {
    for (filler, room) in [(1, HEAD_SIZE - 1), (HEAD_SIZE, PAGE_SIZE)] {
        let mut model = Model::new(&[]);
        for (addr, len) in [(0, filler), (BASE, 8), (BASE + 8, 8), (BASE + 8, 16)] {
            model.fetch(copy(addr, len));
        }
        let rest = model.fetch(copy(BASE + PAGE, room - 24));
        assert!(!rest.log.used_allocator(), "after {filler}");
    }
}

#[test]
fn a_probe_reads_live_what_a_run_has_only_claimed() {
    for second in [BASE + 1008, BASE + 992] {
        let mut model = spilled();
        model.fetch(copy(BASE + 1000, 8));
        model.fetch(copy(second, 8));
        let got = model.probe(copy(BASE + 900, 200));
        let read: usize = got.log.reads.iter().map(|read| read.len).sum();
        assert_eq!((got.done(), read), (200, 200 - 16));
    }
}

#[test]
fn a_range_of_an_earlier_scope_opens_no_run() {
    let mut model = spilled();
    model.fetch(copy(BASE + 1008, 8));
    model.reopen();
    model.fetch(copy(0, 2 * HEAD_SIZE));
    model.fetch(copy(BASE + 1000, 8));
    assert_eq!(summary().claimed, 0);
}
