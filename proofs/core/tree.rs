// SPDX-License-Identifier: GPL-2.0

//! The split of a full node. The walk down to it is left to the exhaustive tests.

use super::*;
use crate::platform::{budget_with, Model};
use core::mem::size_of;
use prover::{any, assume, check, cover};

#[inline(always)]
fn is_node_of(node: &Node, extents: &[Extent]) -> bool {
    let unused = &node.entries[extents.len()..];
    node.is(extents) && unused.iter().all(|entry| entry.start() == u64::MAX)
}

/// Splits `old`, and checks that the first `keep` entries stay and the others move, in order.
#[inline(always)]
fn split<const CASE: usize>(old: &Node, growing: Option<u64>, keep: usize) -> Option<u64> {
    let mut tree = Tree::<Model<CASE>>::NEW;
    let mut budget = budget_with(Param::MetaBuffer, 2 * size_of::<Node>() as u32);
    // The buffer that this makes has a blank node after the first.
    let (full, empty) = (Place::ZERO, Place::ZERO.plus(1));
    check!(tree.allocate(&mut budget, Class::Bulk).ok()? == full);
    *tree.nodes.get_mut(full).unwrap() = *old;

    let fence = tree.split(full, empty, growing).ok().unwrap();

    let (below, above) = old.entries.split_at(keep);
    check!(is_node_of(tree.nodes.get(full).unwrap(), below));
    check!(is_node_of(tree.nodes.get(empty).unwrap(), above));
    Some(fence)
}

/// The leaf has `RANK` extents below the gap that needs room.
#[inline(always)]
fn split_leaf<const RANK: usize>() {
    // The top bit of each start tells the optimiser its side of the gap, and so the rank.
    let (fences, addr) = (any::<Span>(), u64::MAX >> 1);
    let extent = |number: usize| {
        let start = (any::<u64>() & addr) | if number < RANK { 0 } else { !addr };
        Extent::new(start, any(), Store::Kept(Place(any())), any())
    };
    let old = Node::of([extent(0), extent(1), extent(2)], FANOUT);
    assume(old.is_sorted(fences) && fences.contains(addr));
    assume(!old.has(|extent| extent.span().contains(addr)));
    let Some(fence) = split::<RANK>(&old, Some(addr), RANK) else {
        return;
    };
    let (below, above) = old.entries.split_at(RANK);
    let floor = below.last().map_or(fences.start + 1, Extent::end);
    let ceiling = above.first().map_or(fences.end - 1, Extent::start);
    check!(floor <= fence && fence <= ceiling);
    let with_gap = if addr < fence { below } else { above };
    check!(with_gap.len() < FANOUT);
    cover!(RANK == 0, "a split that moves everything");
    cover!(RANK == 1, "a split after the first extent");
    cover!(RANK == 2, "a split before the last extent");
    cover!(RANK == FANOUT, "a split that moves nothing");
}

#[no_mangle]
extern "C" fn index_split() {
    match any::<u8>() {
        0 => split_leaf::<0>(),
        1 => split_leaf::<1>(),
        2 => split_leaf::<2>(),
        3 => split_leaf::<3>(),
        _ => {
            let old = Node::of(any(), FANOUT);
            let fence = split::<4>(&old, None, FANOUT / 2);
            check!(fence.is_none() || fence == Some(old.entries[FANOUT / 2].start()));
            cover!(fence.is_some(), "the split of an inner node");
        }
    }
}
