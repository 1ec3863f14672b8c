// SPDX-License-Identifier: GPL-2.0

//! The search for repeats, on every short vector whose segments start and end at a few addresses.

use crate::{
    cover,
    elide::{Marks, Segments},
    prelude::*,
};

/// They lie inside and on the edges of the grid's least squares, two of which share a chain.
const ENDS: [u64; 8] = [0, 1, 3, 4, 6, 20, 21, 25];

fn spans(base: u64, ends: &[u64]) -> Vec<Span> {
    let from = |&start: &u64| {
        let later = ends.iter().filter(move |&&end| start <= end);
        later.map(move |end| Span::new(base + start, base + end))
    };
    ends.iter().flat_map(from).collect()
}

fn share(one: Span, other: Span) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// Checks each vector of `count` of `spans`, which empty segments make up to `len`.
fn search_all(spans: &[Span], count: usize, len: usize, cached: Span) {
    let (mut vector, mut digits) = (vec![spans[0]; len], vec![0; count]);
    let mut some_elided = false;
    loop {
        let segments = Segments(&vector, |segment: &Span| *segment);
        let marks = segments.mark::<Heap>(Marks::UNKNOWN, |span| share(span, cached));
        for (number, &own) in vector[..count].iter().enumerate() {
            if own.len() != 0 && !marks.has(own.start, own.len()) {
                let sharers = vector[..count].iter().filter(|&&other| share(own, other));
                let alone = sharers.count() == 1 && !share(own, cached);
                assert!(alone, "missed segment {number} of {digits:?} in {len}");
                some_elided |= marks != Marks::NONE;
            }
        }
        let Some(carry) = digits.iter().position(|digit| digit + 1 < spans.len()) else {
            return cover(some_elided, "a vector that is partly marked");
        };
        digits[..carry].fill(0);
        digits[carry] += 1;
        vector[..carry].fill(spans[0]);
        vector[carry] = spans[digits[carry]];
    }
}

#[test]
fn no_shared_byte_is_missed() {
    // A short vector is compared in pairs, and a long one on a grid.
    for len in [SHORT_VECTOR, SHORT_VECTOR + 1] {
        search_all(&spans(0, &ENDS), 4, len, Span::NONE);
        search_all(&spans(2, &[0, 1, 2, 3]), 6, len, Span::NONE);
        for base in [0, u64::MAX - 25] {
            for addr in base..base + 25 {
                search_all(&spans(base, &ENDS), 3, len, Span::at(addr, 1));
            }
        }
    }
}
