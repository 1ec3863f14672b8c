// SPDX-License-Identifier: GPL-2.0

//! Deciding which bytes of an iterator can be read without recording them.
//!
//! They are those that the scope has not fetched, and that the iterator names only once.

use crate::{
    spans::{overlap, Span, Spans},
    Need, Platform,
};
use core::mem::replace;

/// A vector of up to this many segments is settled by comparing them in pairs.
const SHORT: usize = 8;

/// How many segments of a longer one are compared with those before, in search of separators.
const TRIES: usize = 4;

/// The hull of no segments.
const NO_HULL: Span = (u64::MAX, 0);

/// The size of the bitmap, in words for each segment.
const MAP_WORDS: usize = 4;

/// How much of an iterator goes unrecorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elision {
    /// None of it.
    None,
    /// Some of it, if it is fetched as [`Kind::Sparing`](crate::Kind::Sparing).
    Partial,
    /// All of it, so it need not be fetched through the cache.
    Whole,
}

/// Adds to `shared` at least the bytes that are in two `segments`, or for which `cached` holds.
///
/// No segment is empty, and there are at most `count`.
#[inline(always)]
pub(crate) fn find_shared<P: Platform>(
    segments: impl Iterator<Item = Span> + Clone,
    count: usize,
    mut cached: impl FnMut(Span) -> bool,
    shared: &mut Spans,
) {
    // Often each segment lies beyond all those before it, and all are far from cached bytes.
    let mut hull = NO_HULL;
    for segment in segments.clone() {
        if overlap(segment, hull) {
            hull = find_repeats::<P>(segments.clone(), count, shared);
            break;
        }
        hull = widen(hull, segment);
    }
    if cached(hull) {
        for segment in segments {
            if cached(segment) {
                shared.add(segment);
            }
        }
    }
}

/// Adds the bytes that are in two `segments` to `shared`, and returns a span that has all others.
#[inline(never)]
fn find_repeats<P: Platform>(
    segments: impl Iterator<Item = Span> + Clone,
    count: usize,
    shared: &mut Spans,
) -> Span {
    compare_few(segments.clone(), count, shared).unwrap_or_else(|| {
        let hull = segments.clone().fold(NO_HULL, widen);
        if !mark_map::<P>(segments.clone(), count, hull) {
            sort_and_compare::<P>(segments, count, hull, shared);
        }
        hull
    })
}

fn sort_and_compare<P: Platform>(
    segments: impl Iterator<Item = Span>,
    count: usize,
    hull: Span,
    shared: &mut Spans,
) {
    let mut next = segments.chain(core::iter::repeat((u64::MAX, u64::MAX)));
    let Some(mut sorted) = P::array(Need::Optional, count, || next.next().unwrap_or(hull)) else {
        return shared.add(hull);
    };
    sort(&mut sorted);
    let mut reach = 0;
    for &(start, end) in sorted.iter().filter(|segment| segment.0 < segment.1) {
        if start < reach {
            shared.add((start, end.min(reach)));
        }
        reach = reach.max(end);
    }
}

/// Finds the repeats if few segments lie among earlier ones, as with a separator or a short vector.
#[inline(always)]
fn compare_few(
    segments: impl Iterator<Item = Span> + Clone,
    count: usize,
    shared: &mut Spans,
) -> Option<Span> {
    // The hull has every earlier segment that is not all shared.
    let (mut hull, mut last) = (NO_HULL, (0, 0));
    let mut tries = if count <= SHORT { SHORT } else { TRIES };
    for (position, segment) in (0..usize::MAX).zip(segments.clone()) {
        if segment == last {
            continue;
        }
        if !overlap(segment, hull) {
            hull = widen(hull, segment);
            continue;
        }
        if shared.covers(segment) {
            continue;
        }
        tries = tries.checked_sub(1)?;
        // With older compilers, `take()` keeps a check for overflow, and so a panic.
        let earlier = (0..position).zip(segments.clone()).map(|(_, other)| other);
        for other in earlier.clone().filter(|&other| overlap(other, segment)) {
            last = (other.0.max(segment.0), other.1.min(segment.1));
            shared.add(last);
        }
        // A separator must not stretch the hull over the records that are still to come.
        hull = match segment == last {
            true => earlier.filter(|&other| other != last).fold(NO_HULL, widen),
            false => widen(hull, segment),
        };
    }
    Some(hull)
}

#[inline(always)]
fn widen(hull: Span, segment: Span) -> Span {
    (hull.0.min(segment.0), hull.1.max(segment.1))
}

/// Returns whether the segments mark different bits on a map of `hull`, which proves them disjoint.
///
/// This takes linear time, and settles the common case of slices of one buffer or arena.
fn mark_map<P: Platform>(
    mut segments: impl Iterator<Item = Span>,
    count: usize,
    hull: Span,
) -> bool {
    let words = count.saturating_mul(MAP_WORDS);
    let Some(mut map) = P::array(Need::Optional, words, || 0) else {
        return false;
    };
    // A bit stands for the least power of two in bytes with which the map covers `hull`.
    let excess = (hull.1.wrapping_sub(hull.0) / 64).checked_div(words as u64);
    let shift = u64::BITS.wrapping_sub(excess.unwrap_or(0).leading_zeros());
    let bit = |addr: u64| addr.wrapping_sub(hull.0).wrapping_shr(shift) as usize;
    segments.all(|(start, end)| mark(&mut map, bit(start), bit(end.wrapping_sub(1))))
}

/// Sets the bits `first..=last`, and returns whether all were clear.
#[inline(always)]
fn mark(map: &mut [u64], first: usize, last: usize) -> bool {
    let mut claim = |index: usize, mask: u64| {
        map.get_mut(index)
            .is_some_and(|word| replace(word, *word | mask) & mask == 0)
    };
    let mut mask = u64::MAX << (first % 64);
    for index in first / 64..last / 64 {
        if !claim(index, replace(&mut mask, u64::MAX)) {
            return false;
        }
    }
    claim(last / 64, mask & (u64::MAX >> (!last % 64)))
}

/// A Shell sort, with gaps for the kernel's 1,024 segments. The sorts in `core` can panic.
fn sort(spans: &mut [Span]) {
    for gap in [301, 132, 57, 23, 10, 4, 1] {
        for mut hole in gap..spans.len() {
            let Some(&span) = spans.get(hole) else { break };
            while let Some(&below) = spans.get(hole.wrapping_sub(gap)).filter(|s| s.0 > span.0) {
                put(spans, hole, below);
                hole = hole.wrapping_sub(gap);
            }
            put(spans, hole, span);
        }
    }
}

#[inline(always)]
fn put(spans: &mut [Span], index: usize, span: Span) {
    if let Some(slot) = spans.get_mut(index) {
        *slot = span;
    }
}
