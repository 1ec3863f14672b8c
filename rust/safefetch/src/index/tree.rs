// SPDX-License-Identifier: GPL-2.0

//! A B+ tree of extents.
//!
//! Leaves and inner nodes have one type. An entry of an inner node is a link: an extent with no
//! bytes whose start is the lowest address of a child, and whose place is that child's.
//!
//! Those addresses are fences that no extent crosses. A search therefore never looks at a second
//! leaf, and a removal needs no rebalancing: the height depends only on the number of insertions.

use super::{
    run::{Run, Slot},
    Extent, Store,
};
use crate::{
    budget::Budget,
    region::{Arena, Place},
    Class, Error, Platform, Result,
};

/// The entries in a node: the most that four halving steps can search.
const FANOUT: usize = 15;

/// # Invariants
///
/// The unused entries of a node are vacant.
type Node = Run<FANOUT>;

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

/// A leaf, and the addresses `low..high` that belong to it.
#[derive(Clone, Copy)]
struct Finger {
    place: Place,
    low: u64,
    high: u64,
}

impl Finger {
    const NONE: Self = Self {
        place: Place::ZERO,
        low: 0,
        high: 0,
    };

    #[inline(always)]
    fn holds(&self, addr: u64) -> bool {
        (self.low..self.high).contains(&addr)
    }
}

/// # Invariants
///
/// Every leaf is `height - 1` links below `root`. The extents under a link lie between its start
/// and the next link's. Each finger is [`Finger::NONE`], or is a leaf with exactly its bounds.
pub(super) struct Tree<P: Platform> {
    /// Zero while the tree is not in use.
    height: usize,
    root: Place,
    /// The two leaves that were found last. Calls often read a table and what it points to in turn.
    fingers: [Finger; 2],
    nodes: Arena<P, Node>,
}

impl<P: Platform> Tree<P> {
    pub(super) const fn new() -> Self {
        Self {
            height: 0,
            root: Place::ZERO,
            fingers: [Finger::NONE; 2],
            nodes: Arena::new(),
        }
    }

    #[inline(always)]
    pub(super) fn height(&self) -> usize {
        self.height
    }

    /// Frees every node.
    pub(super) fn clear(&mut self) {
        (self.height, self.fingers) = (0, [Finger::NONE; 2]);
        self.nodes.clear();
    }

    /// Builds the tree from `extents`, which are in order. After a failure it is not in use.
    pub(super) fn build(
        &mut self,
        budget: &mut Budget<P>,
        class: Class,
        extents: &[Extent],
    ) -> Result {
        self.root = self.allocate(budget, class)?;
        (self.height, self.fingers) = (1, [Finger::NONE; 2]);
        let built = extents.iter().try_for_each(|extent| loop {
            let slot = self.seek(extent.start()).ok_or(Error::Broken)?;
            if !slot.is_full() {
                return slot.insert(*extent);
            }
            self.make_room(budget, class, extent.start())?;
        });
        if built.is_err() {
            self.height = 0;
        }
        built
    }

    #[inline(always)]
    fn node_mut(&mut self, place: Place) -> Result<&mut Node> {
        self.nodes.get_mut(place).ok_or(Error::Broken)
    }

    fn allocate(&mut self, budget: &mut Budget<P>, class: Class) -> Result<Place> {
        self.nodes.allocate(budget, class, || Node::EMPTY)
    }

    /// Finds the position of `addr` in its leaf.
    #[inline(always)]
    pub(super) fn seek(&mut self, addr: u64) -> Option<Slot<'_>> {
        let Finger { place, high, .. } = match &self.fingers {
            [finger, _] | [_, finger] if finger.holds(addr) => *finger,
            &[newer, _] => {
                let finger = self.descend(addr)?;
                self.fingers = [finger, newer];
                finger
            }
        };
        let leaf = self.nodes.get_mut(place)?;
        Some(leaf.slot(addr, rank(leaf, addr), FANOUT, high))
    }

    #[inline(always)]
    fn descend(&self, addr: u64) -> Option<Finger> {
        // No leaf has this address, and `rank` would count vacant entries for it.
        if addr == u64::MAX {
            return None;
        }
        let (mut place, mut low, mut high) = (self.root, 0, u64::MAX);
        for _ in 1..self.height {
            let node = self.nodes.get(place)?;
            let rank = rank(node, addr);
            if let Some(next) = node.entries.get(rank) {
                high = high.min(next.start());
            }
            let link = node.entries.get(rank.wrapping_sub(1))?;
            (place, low) = (link.place(), link.start());
        }
        Some(Finger { place, low, high })
    }

    /// Splits each full node on the way down to `addr`, so that its leaf has room.
    ///
    /// Each split is complete before the next allocation, so a failure leaves a sound tree.
    #[inline(never)]
    pub(super) fn make_room(&mut self, budget: &mut Budget<P>, class: Class, addr: u64) -> Result {
        // INVARIANT: The bounds of a leaf are about to change.
        self.fingers = [Finger::NONE; 2];
        if self.node_mut(self.root)?.len() == FANOUT {
            let root = self.allocate(budget, class)?;
            self.link(root, 0, self.root)?;
            // INVARIANT: Every leaf has moved down by one link.
            self.root = root;
            self.height = self.height.wrapping_add(1);
        }
        let mut parent = self.root;
        for level in (1..self.height).rev() {
            let node = self.node_mut(parent)?;
            let link = node.entries.get(rank(node, addr).wrapping_sub(1));
            let mut child = link.ok_or(Error::Broken)?.place();
            if self.node_mut(child)?.len() == FANOUT {
                let sibling = self.allocate(budget, class)?;
                let node = self.node_mut(child)?;
                // A leaf is likely to go on growing where it does now. It is split at that gap,
                // which goes to the emptier half.
                let keep = if level == 1 {
                    rank(node, addr)
                } else {
                    FANOUT / 2
                };
                let fence = match keep > FANOUT / 2 {
                    true => node.entries.get(keep.wrapping_sub(1)).map(Extent::end),
                    false => node.entries.get(keep).map(Extent::start),
                };
                let fence = fence.ok_or(Error::Broken)?;
                // The two nodes cannot be borrowed together.
                let mut upper = Node::EMPTY;
                node.move_upper(keep, &mut upper);
                upper.move_upper(0, self.node_mut(sibling)?);
                // INVARIANT: What stays in `child` ends at or before the fence.
                self.link(parent, fence, sibling)?;
                if addr >= fence {
                    child = sibling;
                }
            }
            parent = child;
        }
        Ok(())
    }

    /// Adds `child`, for the addresses from `start`, to a `parent` that is not full.
    fn link(&mut self, parent: Place, start: u64, child: Place) -> Result {
        let node = self.node_mut(parent)?;
        let slot = node.slot(start, rank(node, start), FANOUT, u64::MAX);
        slot.insert(Extent::new(start, 0, Store::Kept(child), 0))
    }
}

#[cfg(feature = "testing")]
impl<P: Platform> Tree<P> {
    /// Calls `visit` on each extent in turn, and returns whether the invariants hold.
    pub(super) fn check(&self, visit: &mut impl FnMut(&Extent) -> bool) -> bool {
        self.check_node(self.root, self.height, 0, u64::MAX, visit)
    }

    fn check_node(
        &self,
        place: Place,
        height: usize,
        low: u64,
        high: u64,
        visit: &mut impl FnMut(&Extent) -> bool,
    ) -> bool {
        let Some(node) = self.nodes.get(place) else {
            return false;
        };
        let mut unused = node.entries.iter().skip(node.len());
        if node.len() > FANOUT || unused.any(|entry| entry.start() != u64::MAX) {
            return false;
        }
        let entries = node.extents();
        if height <= 1 {
            let inside = |extent: &Extent| low <= extent.start() && extent.end() <= high;
            return entries.iter().all(|extent| inside(extent) && visit(extent));
        }
        let below = height.wrapping_sub(1);
        let fences = entries.iter().skip(1).map(Extent::start).chain([high]);
        entries.first().is_some_and(|link| link.start() == low)
            && entries.iter().zip(fences).all(|(link, fence)| {
                link.start() < fence
                    && self.check_node(link.place(), below, link.start(), fence, visit)
            })
    }
}
