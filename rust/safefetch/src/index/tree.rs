// SPDX-License-Identifier: GPL-2.0

//! A B+ tree of extents.
//!
//! Leaves and inner nodes have one type. An entry of an inner node is a link: an extent with no
//! bytes whose start is the lowest address of a child, and whose place is that child's.
//!
//! Those addresses are fences that no extent crosses. A search therefore never looks at a second
//! leaf, and a removal needs no rebalancing: the height depends only on the number of insertions.

use super::{
    extent::{Extent, Found, Store},
    run::{Run, Slot},
};
use crate::{
    budget::Budget,
    prelude::*,
    region::{arena::Arena, place::Place},
};
use core::num::NonZeroUsize;

/// # Invariants
///
/// The unused entries of a node are vacant.
pub(super) type Node = Run<FANOUT>;

/// Counts the entries that start at or before `addr`. Vacant entries sort last and never count.
#[inline(always)]
fn rank(node: &Node, addr: u64) -> usize {
    [8, 4, 2, 1].into_iter().fold(0, |rank: usize, step| {
        let further = rank.wrapping_add(step);
        match node.entries.get(further.wrapping_sub(1)) {
            Some(entry) if entry.start() <= addr => further,
            _ => rank,
        }
    })
}

/// A leaf, and the addresses that belong to it.
type Finger = (Place, Span);

const NO_FINGERS: [Finger; 2] = [(Place::ZERO, Span::NONE); 2];

/// # Invariants
///
/// Every leaf is `height - 1` links below `root`. The extents under a link lie between its start
/// and the next link's. Each finger has no address, or is a leaf with exactly its own.
pub(super) struct Tree<P: Platform> {
    pub(super) height: NonZeroUsize,
    pub(super) root: Place,
    /// The two leaves that were found last. Calls often read a table and what it points to in turn.
    fingers: [Finger; 2],
    pub(super) nodes: Arena<P, Node>,
}

impl<P: Platform> Tree<P> {
    /// A tree that has yet to be [built](Self::build).
    pub(super) const NEW: Self = Self {
        height: NonZeroUsize::MIN,
        root: Place::ZERO,
        fingers: NO_FINGERS,
        nodes: Arena::EMPTY,
    };

    /// Gives a new tree its root, and `extents`, which are in order.
    pub(super) fn build(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        extents: &[Extent],
    ) -> Result {
        self.root = self.allocate(budget, class)?;
        extents.iter().try_for_each(|extent| loop {
            let slot = self.seek(extent.start()).ok_or(Error::Broken)?;
            if !slot.is_full() {
                return slot.insert(*extent);
            }
            self.make_room(budget, class, extent.start())?;
        })
    }

    fn node_mut(&mut self, place: Place) -> Result<&mut Node> {
        self.nodes.get_mut(place).ok_or(Error::Broken)
    }

    fn allocate(&mut self, budget: &mut Budget<P>, class: Class) -> Result<Place> {
        self.nodes.allocate(budget, class, || Node::EMPTY)
    }

    /// Finds the position of `addr` in its leaf.
    #[inline(always)]
    pub(super) fn seek(&mut self, addr: u64) -> Option<Slot<'_>> {
        let (place, bounds) = match &self.fingers {
            [finger, _] | [_, finger] if finger.1.contains(addr) => *finger,
            &[newer, _] => {
                let finger = self.descend(addr)?;
                self.fingers = [finger, newer];
                finger
            }
        };
        let leaf = self.nodes.get_mut(place)?;
        Some(leaf.slot(addr, rank(leaf, addr), FANOUT, bounds))
    }

    /// Like [`Run::meet`] for the leaf in which `span` starts. A gap ends where that does.
    pub(super) fn meet(&self, span: Span) -> Option<Found> {
        let (place, bounds) = self.descend(span.start)?;
        Some(match self.nodes.get(place)?.meet(span) {
            Found::Gap(end) => Found::Gap(end.min(bounds.end)),
            extent => extent,
        })
    }

    /// Returns whether any extent overlaps `span`, or may do.
    #[inline(never)]
    pub(super) fn overlaps(&self, mut span: Span) -> bool {
        while span.len() != 0 {
            match self.meet(span) {
                Some(Found::Gap(end)) if end > span.start => span.start = end,
                _ => return true,
            }
        }
        false
    }

    #[inline(always)]
    fn descend(&self, addr: u64) -> Option<Finger> {
        let (mut place, mut bounds) = (self.root, Span::ALL);
        for _ in 1..self.height.get() {
            let node = self.nodes.get(place)?;
            let rank = rank(node, addr);
            if let Some(next) = node.entries.get(rank) {
                bounds.end = bounds.end.min(next.start());
            }
            let link = node.entries.get(rank.wrapping_sub(1))?;
            (place, bounds.start) = (link.place(), link.start());
        }
        // No leaf has the last address, for which `rank` counts vacant entries.
        (addr != u64::MAX).then_some((place, bounds))
    }

    /// Splits each full node on the way down to `addr`, so that its leaf has room.
    ///
    /// Each split is complete before the next allocation, so a failure leaves a sound tree.
    #[inline(never)]
    pub(super) fn make_room(&mut self, budget: &mut Budget<P>, class: Class, addr: u64) -> Result {
        // INVARIANT: The bounds of a leaf are about to change.
        self.fingers = NO_FINGERS;
        if self.node_mut(self.root)?.len() == FANOUT {
            let root = self.allocate(budget, class)?;
            self.link(root, 0, self.root)?;
            // INVARIANT: Every leaf has moved down by one link.
            (self.root, self.height) = (root, self.height.saturating_add(1));
        }
        let mut parent = self.root;
        for level in (1..self.height.get()).rev() {
            let node = self.node_mut(parent)?;
            let link = node.entries.get(rank(node, addr).wrapping_sub(1));
            let mut child = link.ok_or(Error::Broken)?.place();
            if self.node_mut(child)?.len() == FANOUT {
                let sibling = self.allocate(budget, class)?;
                let fence = self.split(child, sibling, (level == 1).then_some(addr))?;
                self.link(parent, fence, sibling)?;
                if addr >= fence {
                    child = sibling;
                }
            }
            parent = child;
        }
        Ok(())
    }

    /// Moves the upper part of a full node to an empty one, and returns the fence between them.
    ///
    /// An inner node is halved. A leaf is likely to go on `growing` where it does now, so it is
    /// split at that gap, which goes to the emptier part.
    fn split(&mut self, full: Place, empty: Place, growing: Option<u64>) -> Result<u64> {
        let node = self.node_mut(full)?;
        let keep = growing.map_or(FANOUT / 2, |addr| rank(node, addr));
        // INVARIANT: What stays ends at or before the fence.
        let fence = match keep > FANOUT / 2 {
            true => node.entries.get(keep.wrapping_sub(1)).map(Extent::end),
            false => node.entries.get(keep).map(Extent::start),
        };
        // The two nodes cannot be borrowed together, and one is too large for the stack.
        for (count, number) in (0..FANOUT).zip(keep..FANOUT) {
            let entry = self.node_mut(full)?.take(number).ok_or(Error::Broken)?;
            let to = self
                .node_mut(empty)?
                .slot(entry.start(), count, FANOUT, Span::ALL);
            to.insert(entry)?;
        }
        fence.ok_or(Error::Broken)
    }

    /// Adds `child`, for the addresses from `start`, to a `parent` that is not full.
    fn link(&mut self, parent: Place, start: u64, child: Place) -> Result {
        let node = self.node_mut(parent)?;
        let slot = node.slot(start, rank(node, start), FANOUT, Span::ALL);
        slot.insert(Extent::new(start, 0, Store::Kept(child), 0))
    }
}
