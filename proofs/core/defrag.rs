// SPDX-License-Identifier: GPL-2.0

//! Recording a piece leaves each address its byte, and the extents sorted and disjoint.
//!
//! The checker is slow at sums, so one proof shows what a join means, and the other that `record`
//! does nothing but join or insert. It moves no byte, so an address that keeps its place keeps its
//! byte. `absorb` does move bytes, and is left to the exhaustive tests.

use super::*;
use crate::{
    for_any,
    index::{extent::Found, run::Run},
};
use core::mem::replace;
use prover::{any, assume, check, cover};

fn joined(low: &Extent, high: &Extent) -> Extent {
    Extent::new(low.start(), low.len() + high.len(), low.store(), low.tag())
}

/// Returns whether `extent` can be recorded. A fault may have left it empty.
fn is_piece(extent: &Extent) -> bool {
    extent.is_kept() & extent.fits() & (extent.start() <= extent.end())
}

/// Returns whether the join of two extents is valid, and ends where they do.
fn spans_both(low: &Extent, high: &Extent) -> bool {
    let whole = joined(low, high);
    whole.is_valid() & (whole.end() == high.end())
}

#[no_mangle]
extern "C" fn defrag_join() {
    let (low, high) = (any::<Extent>(), any::<Extent>());
    assume(low.is_valid() && is_piece(&high) || is_piece(&low) && high.is_valid());
    assume(low.continues(&high));

    check!(low.is_kept() && high.is_kept() && low.tag() == high.tag());
    check!(spans_both(&low, &high));
    // The bytes of `high` are as far into the join by their place as by their address.
    let distance = low.len() as u64;
    check!(low.start() + distance == high.start());
    check!(low.place().0 + distance == high.place().0);
    check!(low.place().buffer() == high.place().buffer());
    cover!(low.len() != 0 && high.len() > MAX_BUFFER, "a join");
}

/// Returns whether the extents are valid, sorted and disjoint, and lie between the fences.
macro_rules! sorted {
    ($fences:expr, $($extent:expr),+) => {{
        let mut floor = $fences.start;
        $((replace(&mut floor, $extent.end()) <= $extent.start()) & $extent.is_valid() &)+
            (floor <= $fences.end)
    }};
}

#[inline(always)]
fn record_at(rank: usize) {
    let ([low, high, unused], fences, piece) = (any::<[Extent; 3]>(), any::<Span>(), any());
    let join = match any::<u8>() {
        0 => Join::Neither,
        1 => Join::Previous,
        _ => Join::Either,
    };
    assume(sorted!(fences, low, high) & is_piece(&piece));
    let mut run = Run::of([low, high, unused], 2);
    let mut slot = run.slot_at(piece.start(), rank, fences);
    assume(matches!(slot.found(), Ok(Found::Gap(end)) if piece.end() <= end));
    assume(has_room(&mut slot, &piece, join));

    check!(record(slot, piece, join).is_ok());

    macro_rules! becomes {
        ($($extent:expr),+) => { run.is(&[$($extent),+]) & sorted!(fences, $($extent),+) };
    }
    macro_rules! joins {
        ($one:expr, $other:expr => $whole:ident: $($extent:expr),+) => {{
            // The other proof shows this.
            assume(!$one.continues(&$other) | spans_both(&$one, &$other));
            let $whole = joined(&$one, &$other);
            $one.continues(&$other) & becomes!($($extent),+)
        }};
    }
    let (inserted, back, forward) = match rank {
        0 => (
            becomes!(piece, low, high),
            false,
            joins!(piece, low => whole: whole, high),
        ),
        1 => (
            becomes!(low, piece, high),
            joins!(low, piece => whole: whole, high),
            joins!(piece, high => whole: low, whole),
        ),
        _ => (
            becomes!(low, high, piece),
            joins!(high, piece => whole: low, whole),
            false,
        ),
    };
    check!(inserted | back | forward | (piece.len() == 0) & run.is(&[low, high]));
    cover!(
        inserted && rank == 0,
        "an insertion that moves both extents"
    );
    cover!(
        forward && rank == 1 && piece.len() != 0,
        "a join to the extent after"
    );
    cover!(
        back && rank == 2 && piece.len() != 0,
        "a join to the extent before"
    );
}

#[no_mangle]
extern "C" fn defrag_record() {
    for_any(2, record_at);
}
