// SPDX-License-Identifier: GPL-2.0

//! Deciding which bytes of an iterator can be read without recording them.
//!
//! They are those that the scope has not fetched, and that the iterator names only once.

use crate::prelude::*;
use core::mem::replace;

/// How much of an iterator goes unrecorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elision {
    /// None of it.
    None,
    /// Some of it, if it is fetched as [`Kind::PartlyElided`](Kind::PartlyElided).
    Partial,
    /// All of it, so it need not be fetched through the cache.
    Whole,
}

/// Adds to `shared` at least the bytes that are in two `segments`, or for which `cached` holds.
///
/// No segment is empty, and there are at most `count`.
#[inline(always)]
pub(crate) fn find_shared<P: Memory>(
    segments: impl Iterator<Item = Span> + Clone,
    count: usize,
    cached: impl Fn(Span) -> bool,
    shared: &mut Spans,
) {
    // Often each segment lies beyond all those before it, and all are far from cached bytes.
    let mut hull = Span::NONE;
    for segment in segments.clone() {
        if segment.overlaps(hull) {
            hull = find_repeats::<P>(segments.clone(), count, shared);
            break;
        }
        hull = hull.hull(segment);
    }
    if cached(hull) {
        segments
            .filter(|&segment| cached(segment))
            .for_each(|segment| shared.add(segment));
    }
}

/// Adds the bytes that are in two `segments` to `shared`, and returns a span that has all others.
#[inline(never)]
fn find_repeats<P: Memory>(
    segments: impl Iterator<Item = Span> + Clone,
    count: usize,
    shared: &mut Spans,
) -> Span {
    compare_few(segments.clone(), count, shared).unwrap_or_else(|| {
        let hull = segments.clone().fold(Span::NONE, Span::hull);
        if !mark_map::<P>(segments.clone(), count, hull) {
            sort_and_compare::<P>(segments, count, hull, shared);
        }
        hull
    })
}

fn sort_and_compare<P: Memory>(
    mut segments: impl Iterator<Item = Span>,
    count: usize,
    hull: Span,
    shared: &mut Spans,
) {
    let next = || segments.next().unwrap_or(Span::NONE);
    let Some(mut sorted) = P::array(Need::Optional, count, next) else {
        return shared.add(hull);
    };
    sort(&mut sorted);
    let mut reach = 0;
    for &Span { start, end } in sorted.iter() {
        if start < reach {
            shared.add(Span::new(start, end.min(reach)));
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
    // `hull` covers each earlier segment, unless all of that is shared. `last` is the newest repeat.
    let (mut hull, mut last) = (Span::NONE, Span::NONE);
    let mut tries = match count <= SHORT_VECTOR {
        true => SHORT_VECTOR,
        false => SEPARATOR_TRIES,
    };
    for (position, segment) in (0..usize::MAX).zip(segments.clone()) {
        if segment == last {
            continue;
        }
        if !segment.overlaps(hull) {
            hull = hull.hull(segment);
            continue;
        }
        if shared.covers(segment) {
            continue;
        }
        tries = tries.checked_sub(1)?;
        // With older compilers, `take()` keeps a check for overflow, and so a panic.
        let earlier = (0..position).zip(segments.clone()).map(|(_, other)| other);
        for other in earlier.clone().filter(|&other| other.overlaps(segment)) {
            last = other.common(segment);
            shared.add(last);
        }
        // A separator must not stretch the hull over the records that are still to come.
        hull = match segment == last {
            true => earlier
                .filter(|&other| other != last)
                .fold(Span::NONE, Span::hull),
            false => hull.hull(segment),
        };
    }
    Some(hull)
}

/// Returns whether the segments mark different bits on a map of `hull`, which proves them disjoint.
///
/// This takes linear time, and settles the common case of slices of one buffer or arena.
fn mark_map<P: Memory>(mut segments: impl Iterator<Item = Span>, count: usize, hull: Span) -> bool {
    let words = count.saturating_mul(MAP_WORDS);
    let Some(mut map) = P::array(Need::Optional, words, || 0) else {
        return false;
    };
    // A bit stands for the least power of two in bytes with which the map covers `hull`.
    let excess = (hull.len() as u64 / 64).checked_div(words as u64);
    let shift = u64::BITS.wrapping_sub(excess.unwrap_or(0).leading_zeros());
    let bit = |addr: u64| addr.wrapping_sub(hull.start).wrapping_shr(shift) as usize;
    segments.all(|each| mark(&mut map, bit(each.start), bit(each.end.wrapping_sub(1))))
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
            while let Some(&below) = spans
                .get(hole.wrapping_sub(gap))
                .filter(|s| s.start > span.start)
            {
                put(spans, hole, below);
                hole = hole.wrapping_sub(gap);
            }
            put(spans, hole, span);
        }
    }
}

fn put(spans: &mut [Span], index: usize, span: Span) {
    if let Some(slot) = spans.get_mut(index) {
        *slot = span;
    }
}
