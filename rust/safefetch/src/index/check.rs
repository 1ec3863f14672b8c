// SPDX-License-Identifier: GPL-2.0

//! For tests: the invariants of an index.

use super::{extent::Extent, tree::Tree, RangeIndex};
use crate::{prelude::*, region::place::Place};
use core::mem::replace;

impl<P: Platform> RangeIndex<P> {
    /// Returns the number of levels in the tree, or zero for the list.
    pub(crate) fn height(&self) -> usize {
        self.tree.as_ref().map_or(0, |tree| tree.height.get())
    }

    /// Calls `visit` on each extent in turn, and returns whether the structure is sound.
    pub(crate) fn check(&self, visit: &mut impl FnMut(&Extent) -> bool) -> bool {
        let mut end = 0;
        let mut in_order =
            |extent: &Extent| replace(&mut end, extent.end()) <= extent.start() && visit(extent);
        let extents = self.list.extents();
        let alone = |a: &Extent| {
            extents
                .iter()
                .filter(|b| a.span().overlaps(b.span()))
                .nth(1)
                .is_none()
        };
        match &self.tree {
            Some(tree) => self.list.len() == 0 && tree.check(&mut in_order),
            None if self.list.len() > self.capacity as usize => false,
            None if self.unsorted => extents.iter().all(|extent| alone(extent) && visit(extent)),
            None => extents.iter().all(in_order),
        }
    }
}

impl<P: Platform> Tree<P> {
    /// Calls `visit` on each extent in turn, and returns whether the invariants hold.
    fn check(&self, visit: &mut impl FnMut(&Extent) -> bool) -> bool {
        self.check_node(self.root, self.height.get(), 0, u64::MAX, visit)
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
