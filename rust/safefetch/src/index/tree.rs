// SPDX-License-Identifier: GPL-2.0

//! A B+ tree of ranges, and the metadata region that holds its nodes.
//!
//! Leaves and inner nodes have one type. An entry of an inner node is a link: a range with no bytes
//! whose start is the lowest address of a child, and whose place is that child's.
//!
//! Those addresses are fences that no range crosses. A search therefore never looks at a second
//! leaf, and a removal needs no rebalancing: the height depends only on the number of insertions.

use super::run::{Run, Slot};
use crate::{
    heap::Heap,
    range::{Place, Range},
    table::Table,
    Class, Error, Platform, Pool, Result, MAX_BUFFER,
};
use core::mem::size_of;

/// The entries in a node: the most that four halving steps can search.
const FANOUT: usize = 15;

/// The fewest entries that a split leaves in a leaf. An inner node is always halved.
const LEAST: usize = 3;

/// # Invariants
///
/// The unused entries of a node are vacant.
type Node<P> = Run<<P as Platform>::Tag, FANOUT>;

/// Counts the entries that start at or before `addr`. Vacant entries sort last and never count.
#[inline(always)]
fn rank<T>(node: &Run<T, FANOUT>, addr: u64) -> usize {
    [8, 4, 2, 1].into_iter().fold(0, |rank: usize, step| {
        let further = rank.wrapping_add(step);
        match node.entries.get(further.wrapping_sub(1)) {
            Some(entry) if entry.start <= addr => further,
            _ => rank,
        }
    })
}

/// A node, and the addresses `low..high` that belong to it.
#[derive(Clone, Copy)]
struct Bounded {
    place: Place,
    low: u64,
    high: u64,
}

impl Bounded {
    const EMPTY: Self = Self {
        place: Place::ZERO,
        low: 0,
        high: 0,
    };
}

/// # Invariants
///
/// Every leaf is `height - 1` links below `root`. The ranges under a link lie between its start and
/// the next link's. `finger` is empty, or is a leaf with exactly its bounds.
pub(super) struct Tree<P: Platform> {
    root: Place,
    height: usize,
    /// The leaf that was found last. Fetches tend to be near each other.
    finger: Bounded,
    buffers: Table<P, P::Block<Node<P>>, 12>,
    /// The first unused node, which may be just past the end of the newest buffer.
    next: Place,
}

impl<P: Platform> Tree<P> {
    /// Makes a tree of one empty leaf.
    pub(super) fn new(heap: &mut Heap<P>, class: Class) -> Result<Self> {
        let mut tree = Self {
            root: Place::ZERO,
            height: 1,
            finger: Bounded::EMPTY,
            buffers: Table::new(),
            next: Place::ZERO,
        };
        tree.root = tree.allocate(heap, class)?;
        Ok(tree)
    }

    #[inline(always)]
    fn node(&self, place: Place) -> Option<&Node<P>> {
        self.buffers
            .get(place.buffer)?
            .get(usize::from(place.offset))
    }

    #[inline(always)]
    fn node_mut(&mut self, place: Place) -> Result<&mut Node<P>> {
        let buffer = self.buffers.get_mut(place.buffer);
        let node = buffer.and_then(|buffer| buffer.get_mut(usize::from(place.offset)));
        node.ok_or(Error::Broken)
    }

    /// Returns the place of a new, empty node.
    fn allocate(&mut self, heap: &mut Heap<P>, class: Class) -> Result<Place> {
        if self.node(self.next).is_none() {
            self.buffers.reserve(heap, class)?;
            let size = heap.limits.meta_buffer.min(MAX_BUFFER);
            let len = size.checked_div(size_of::<Node<P>>()).unwrap_or(0).max(1);
            let block = heap.allocate(Pool::Meta, class, len, || Run::new(P::NO_TAG))?;
            self.next = Place {
                buffer: self.buffers.push(block)?,
                offset: 0,
            };
        }
        let place = self.next;
        self.next = place.plus(1);
        Ok(place)
    }

    /// Finds the position of `addr` in its leaf.
    #[inline(always)]
    pub(super) fn seek(&mut self, addr: u64) -> Option<Slot<'_, P::Tag>> {
        if !(self.finger.low..self.finger.high).contains(&addr) {
            self.finger = self.descend(addr)?;
        }
        let Bounded { place, high, .. } = self.finger;
        let leaf = self.node_mut(place).ok()?;
        Some(leaf.slot(addr, rank(leaf, addr), FANOUT, high))
    }

    #[inline(always)]
    fn descend(&self, addr: u64) -> Option<Bounded> {
        // No leaf has this address, and `rank` would count vacant entries for it.
        if addr == u64::MAX {
            return None;
        }
        let (mut place, mut low, mut high) = (self.root, 0, u64::MAX);
        for _ in 1..self.height {
            let node = self.node(place)?;
            let rank = rank(node, addr);
            if let Some(next) = node.entries.get(rank) {
                high = high.min(next.start);
            }
            let link = node.entries.get(rank.wrapping_sub(1))?;
            (place, low) = (link.place(), link.start);
        }
        Some(Bounded { place, low, high })
    }

    /// Inserts a range that lies above all those in the tree.
    pub(super) fn insert(
        &mut self,
        heap: &mut Heap<P>,
        class: Class,
        range: Range<P::Tag>,
    ) -> Result {
        loop {
            let slot = self.seek(range.start).ok_or(Error::Broken)?;
            if !slot.is_full() {
                slot.insert(range);
                return Ok(());
            }
            self.make_room(heap, class, range.start)?;
        }
    }

    /// Splits each full node on the way down to `addr`, so that its leaf has room.
    ///
    /// Each split is complete before the next allocation, so a failure leaves a sound tree.
    #[inline(never)]
    pub(super) fn make_room(&mut self, heap: &mut Heap<P>, class: Class, addr: u64) -> Result {
        // INVARIANT: The bounds of a leaf are about to change.
        self.finger = Bounded::EMPTY;
        if self.node_mut(self.root)?.len() == FANOUT {
            let root = self.allocate(heap, class)?;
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
                let sibling = self.allocate(heap, class)?;
                let node = self.node_mut(child)?;
                // A leaf that grows at one end is likely to go on doing so: leave that end room.
                let keep = match (level, rank(node, addr)) {
                    (1, 0..=2) => LEAST,
                    (1, FANOUT) => FANOUT - LEAST,
                    _ => FANOUT / 2,
                };
                // The two nodes cannot be borrowed together.
                let mut upper = Run::new(P::NO_TAG);
                node.move_upper(keep, &mut upper, P::NO_TAG);
                let [Range { start: fence, .. }, ..] = upper.entries;
                upper.move_upper(0, self.node_mut(sibling)?, P::NO_TAG);
                // INVARIANT: What stays in `child` ends at or before the first entry that moved.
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
        slot.insert(Range::new(start, 0, child, P::NO_TAG));
        Ok(())
    }
}

#[cfg(feature = "testing")]
impl<P: Platform> Tree<P> {
    pub(super) fn height(&self) -> usize {
        self.height
    }

    /// Calls `visit` on each range in turn, and returns whether the invariants hold.
    pub(super) fn check(&self, visit: &mut impl FnMut(&Range<P::Tag>) -> bool) -> bool {
        self.check_node(self.root, self.height, 0, u64::MAX, visit)
    }

    fn check_node(
        &self,
        place: Place,
        height: usize,
        low: u64,
        high: u64,
        visit: &mut impl FnMut(&Range<P::Tag>) -> bool,
    ) -> bool {
        let Some(node) = self.node(place) else {
            return false;
        };
        let mut unused = node.entries.iter().skip(node.len());
        if node.len() > FANOUT || unused.any(|entry| entry.start != u64::MAX) {
            return false;
        }
        let entries = node.ranges();
        if height <= 1 {
            return entries
                .iter()
                .all(|r| low <= r.start && r.end() <= high && visit(r));
        }
        let fences = entries.iter().skip(1).map(|link| link.start).chain([high]);
        entries.first().is_some_and(|link| link.start == low)
            && entries.iter().zip(fences).all(|(link, fence)| {
                link.start < fence
                    && self.check_node(
                        link.place(),
                        height.wrapping_sub(1),
                        link.start,
                        fence,
                        visit,
                    )
            })
    }
}
