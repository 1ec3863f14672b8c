// SPDX-License-Identifier: GPL-2.0

//! For tests: the invariant of a region.

use super::{place::Place, Next, Region};
use crate::prelude::*;

impl<P: Platform> Region<P> {
    /// Returns whether the `len` bytes at `place` have been committed.
    pub(crate) fn holds(&self, place: Place, len: usize) -> bool {
        let end = place.plus(len);
        let before = |next: Place| next.buffer() != end.buffer() || end.0 <= next.0;
        let beyond = |next: &Next| matches!(next, Next::At(next, _) if !before(*next));
        self.bytes(place, len).is_some()
            && before(self.head_next())
            && !self.next.0.iter().any(beyond)
    }
}
