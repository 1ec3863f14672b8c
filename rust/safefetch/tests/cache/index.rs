// SPDX-License-Identifier: GPL-2.0

//! The list, the tree, the conversion between them, and coalescing.

use crate::common::{copy, model::Model, rig::Rig, rng::Rng, BASE, LIMITS};
use safefetch::{Events, Limits, Request, LIST_CAPACITY};

#[test]
fn converts_at_one_range_past_the_threshold() {
    for threshold in [0, 1, 15, 16, LIST_CAPACITY, usize::MAX] {
        let mut model = Model::new(Limits {
            threshold,
            ..LIMITS
        });
        let fit = threshold.min(LIST_CAPACITY);
        for count in 0..fit + 20 {
            let events = model.fetch(copy(BASE - 8 * count as u64, 4)).events;
            assert_eq!(events.any(Events::CONVERTED), count == fit);
            assert_eq!(model.rig.summary().height != 0, count >= fit);
        }
        model.audit();
        model.begin();
        assert_eq!(model.rig.summary().height, 0);
    }
}

#[test]
fn a_conversion_that_fails_at_any_allocation_loses_nothing() {
    for failing in 0.. {
        let mut model = Model::new(Limits {
            meta_buffer: 0,
            ..LIMITS
        });
        model.rig.ledger().fail_at = Some(failing);
        for count in 0..=LIST_CAPACITY as u64 {
            model.fetch(copy(BASE + 8 * count, 4));
        }
        model.audit();
        if model.seen.any(Events::CONVERTED) {
            assert!(
                failing > LIST_CAPACITY / 15,
                "the conversion took only {failing} allocations"
            );
            return;
        }
        assert!(model.seen.any(Events::REFUSED_NOMEM));
        assert_eq!(model.rig.summary().ranges, LIST_CAPACITY);
    }
}

#[test]
fn the_height_is_logarithmic_in_any_order() {
    const COUNT: u64 = 1 << 15;
    let mut shuffled: Vec<u64> = (0..COUNT).collect();
    Rng::new(1).shuffle(&mut shuffled);
    let inwards = |n: u64| [n / 2, COUNT - 1 - n / 2][n as usize % 2];
    let orders: [(&str, &dyn Fn(u64) -> u64); 7] = [
        ("ascending", &|n| n),
        ("descending", &|n| COUNT - 1 - n),
        ("random", &|n| shuffled[n as usize]),
        ("inwards", &inwards),
        ("outwards", &|n| inwards(COUNT - 1 - n)),
        ("bisecting", &|n| n.reverse_bits() >> (64 - COUNT.ilog2())),
        ("sawtooth", &|n| n ^ 0xf),
    ];
    for (name, order) in orders {
        let mut rig = Rig::new(LIMITS);
        let fetch = |rig: &mut Rig, n| rig.fetch(copy(BASE + 8 * order(n), 4)).bytes();
        let mut first = Vec::new();
        for n in 0..COUNT {
            first.push(fetch(&mut rig, n));
            if (n + 1).is_power_of_two() {
                // A split leaves at least seven entries in each half.
                let height = rig.summary().height;
                assert!(
                    height <= (n + 1).ilog(7) as usize + 1,
                    "{name}: {height} at {n}"
                );
            }
        }
        assert!((0..COUNT).map(|n| fetch(&mut rig, n)).eq(first), "{name}");
        let summary = rig.summary();
        assert_eq!(summary.ranges as u64, COUNT, "{name}");
        // With a tag an entry takes 24 bytes, and nodes may be just under half full.
        // Growth at one end fills four fifths of each leaf.
        let each = if name.ends_with("scending") { 44 } else { 72 };
        assert!(
            summary.spent[0] as u64 <= each * COUNT,
            "{name}: {summary:?}"
        );
    }
}

#[test]
fn consecutive_fetches_coalesce_only_if_their_tags_are_equal() {
    for threshold in [0, LIST_CAPACITY] {
        for (tags, ranges) in [(1, 1), (2, 40)] {
            let mut model = Model::new(Limits {
                threshold,
                ..LIMITS
            });
            for n in 0..40 {
                model.fetch(Request {
                    tag: n % tags,
                    ..copy(BASE + 8 * u64::from(n), 8)
                });
            }
            assert_eq!(model.rig.summary().ranges, ranges);
            model.audit();
        }
    }
}

#[test]
fn a_structure_absorbs_its_fields_only_if_their_tags_are_equal() {
    for (tag, ranges) in [(0, 1), (1, 5)] {
        let mut model = Model::new(LIMITS);
        model.fetch(copy(BASE + 16, 2));
        model.fetch(copy(BASE + 32, 8));
        model.fetch(Request {
            tag,
            ..copy(BASE, 64)
        });
        assert_eq!(model.rig.summary().ranges, ranges);
        model.audit();
    }
}

/// That address sorts with the vacant entries. Following them took a full leaf for an inner node.
#[test]
fn a_fetch_at_the_last_address_misleads_no_later_search() {
    let mut model = Model::new(Limits {
        threshold: 0,
        ..LIMITS
    });
    for count in 0..400 {
        model.fetch(copy(BASE + 64 * count, 4));
    }
    assert_eq!(model.rig.summary().height, 3);
    for count in 0..12 {
        // A partial hit can fill the first leaf and leave it unsplit.
        model.fetch(copy(BASE + 64 * count + 2, 4));
        assert_eq!(model.fetch(copy(u64::MAX, 8)).done, 0);
        model.write(BASE + 64 * 399, &[1; 4]);
    }
    model.audit();
}
