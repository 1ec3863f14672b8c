// SPDX-License-Identifier: GPL-2.0

//! The list, the tree, the conversion between them, and coalescing.

use crate::common::{
    copy,
    machine::machine,
    model::{summary, Model},
    rng::Rng,
    uaccess, BASE,
};
use safefetch::{Counter, Param, HEAD_SIZE, LIST_CAPACITY};

#[test]
fn converts_at_one_range_past_the_threshold() {
    for threshold in [0, 1, 15, 16, LIST_CAPACITY, usize::MAX] {
        let mut model = Model::new(&[(Param::TreeThreshold, threshold)]);
        let fit = threshold.min(LIST_CAPACITY);
        for _ in 0..2 {
            for count in 0..fit + 20 {
                let got = model.fetch(copy(BASE - 8 * count as u64, 4));
                assert_eq!(got.has(Counter::Converted), count == fit);
                assert_eq!(summary().height != 0, count >= fit);
            }
            model.audit();
            model.reopen();
        }
    }
}

#[test]
fn a_conversion_that_fails_at_any_allocation_loses_nothing() {
    for failing in 1.. {
        let mut model = Model::new(&[(Param::MetaBuffer, 0), (Param::TreeThreshold, 63)]);
        machine(|m| m.ledger.fail_at = Some(failing));
        for count in 0..=63 {
            model.fetch(copy(BASE + 8 * count, 4));
        }
        model.audit();
        if model.seen.contains(&Counter::Converted) {
            assert!(failing > 63 / 15, "it took only {failing} allocations");
            return;
        }
        assert!(model.seen.contains(&Counter::RefusedNomem));
        assert_eq!(summary().ranges, 63);
        model.close();
    }
}

#[test]
fn the_height_is_logarithmic_in_any_order() {
    const COUNT: u64 = 1 << 14;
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
        Model::new(&[]);
        let fetch = |n| uaccess::fetch(copy(BASE + 8 * order(n), 4)).bytes;
        let mut first = Vec::new();
        for n in 0..COUNT {
            first.push(fetch(n));
            if (n + 1).is_power_of_two() {
                // A split leaves at least seven entries in each half.
                let height = summary().height;
                assert!(
                    height <= (n + 1).ilog(7) as usize + 1,
                    "{name}: {height} at {n}"
                );
            }
        }
        assert!((0..COUNT).map(fetch).eq(first), "{name}");
        let summary = summary();
        assert_eq!(summary.ranges as u64, COUNT, "{name}");
        // An entry takes 24 bytes, and nodes may be just under half full.
        // Growth at one end fills four fifths of each leaf.
        let each = if name.ends_with("scending") { 44 } else { 72 };
        assert!(
            summary.spent.0[0] as u64 <= each * COUNT,
            "{name}: {summary:?}"
        );
    }
}

#[test]
fn consecutive_fetches_coalesce_only_if_their_tags_are_equal() {
    for threshold in [0, LIST_CAPACITY] {
        for (detect, tags, ranges) in [(0, 2, 1), (1, 1, 1), (1, 2, 40)] {
            let params = [(Param::TreeThreshold, threshold), (Param::Detect, detect)];
            let mut model = Model::new(&params);
            for n in 0..40 {
                model.fetch(copy(BASE + 8 * u64::from(n), 8).tagged(1 + n % tags));
            }
            model.audit();
            assert_eq!(summary().ranges, ranges);
        }
    }
}

#[test]
fn a_structure_absorbs_its_fields_only_if_their_tags_are_equal() {
    // In the head, and in an added buffer.
    for filler in [0, HEAD_SIZE] {
        for (tag, ranges) in [(1, 1), (2, 5)] {
            let mut model = Model::new(&[(Param::Detect, 1)]);
            model.fetch(copy(0, filler));
            model.fetch(copy(BASE + 16, 2).tagged(1));
            model.fetch(copy(BASE + 32, 8).tagged(1));
            model.fetch(copy(BASE, 64).tagged(tag));
            assert_eq!(summary().ranges, ranges + filler.min(1));
            model.audit();
        }
    }
}

/// That address sorts with the vacant entries. Following them took a full leaf for an inner node.
#[test]
fn a_fetch_at_the_last_address_misleads_no_later_search() {
    let mut model = Model::new(&[(Param::TreeThreshold, 0)]);
    for count in 0..400 {
        model.fetch(copy(BASE + 64 * count, 4));
    }
    assert_eq!(summary().height, 3);
    for count in 0..12 {
        // A partial hit can fill the first leaf and leave it unsplit.
        model.fetch(copy(BASE + 64 * count + 2, 4));
        assert_eq!(model.fetch(copy(u64::MAX, 8)).done(), 0);
        model.write(BASE + 64 * 399, &[1; 4]);
    }
    model.audit();
}

#[test]
fn a_fetch_moves_only_a_field_that_it_covers() {
    for (len, ranges) in [(23, 2), (24, 1)] {
        let mut model = Model::new(&[]);
        model.fetch(copy(BASE + 16, 8));
        model.fetch(copy(BASE, len));
        assert_eq!(summary().ranges, ranges);
    }
}
