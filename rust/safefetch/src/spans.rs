// SPDX-License-Identifier: GPL-2.0

//! A small set of addresses that errs on the side of too many.

use crate::PAGE_SIZE;

/// The first address of a range, and the one after its last.
pub(crate) type Span = (u64, u64);

/// Returns the `len` bytes at `addr`, without any that lie beyond the address space.
#[inline(always)]
pub(crate) fn span(addr: u64, len: usize) -> Span {
    (addr, addr.saturating_add(len as u64))
}

/// Returns the number of bytes from `offset` to the end of its page.
#[inline(always)]
pub(crate) fn rest_of_page(offset: usize) -> usize {
    PAGE_SIZE.wrapping_sub(offset % PAGE_SIZE)
}

#[inline(always)]
pub(crate) fn overlap(a: Span, b: Span) -> bool {
    a.0 < b.1 && b.0 < a.1
}

/// The union of a few spans. When there are too many, the nearest grows to take in another.
#[derive(Clone, Copy)]
pub(crate) struct Spans {
    len: usize,
    spans: [Span; 4],
}

impl Spans {
    pub(crate) const EMPTY: Self = Self {
        len: 0,
        spans: [(0, 0); 4],
    };

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = Span> + '_ {
        // `take` would count down with a check that only some builds remove.
        let used = self.spans.get(..self.len);
        used.unwrap_or(&self.spans).iter().copied()
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.len == self.spans.len()
    }

    #[inline(always)]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a span that is not empty.
    pub(crate) fn add(&mut self, new: Span) {
        if self.covers(new) {
            return;
        }
        let last = self.spans.get_mut(self.len.wrapping_sub(1));
        if let Some(last) = last.filter(|last| last.1 == new.0) {
            last.1 = new.1;
            return;
        }
        if let Some(unused) = self.spans.get_mut(self.len) {
            *unused = new;
            self.len = self.len.wrapping_add(1);
            return;
        }
        let distance = |old: &&mut Span| old.0.max(new.0).saturating_sub(old.1.min(new.1));
        if let Some(old) = self.spans.iter_mut().min_by_key(distance) {
            *old = (old.0.min(new.0), old.1.max(new.1));
        }
    }

    /// Returns whether one span holds all of `other`.
    #[inline(always)]
    pub(crate) fn covers(&self, other: Span) -> bool {
        self.iter().any(|own| own.0 <= other.0 && other.1 <= own.1)
    }

    #[inline(always)]
    pub(crate) fn overlaps(&self, other: Span) -> bool {
        self.iter().any(|own| overlap(own, other))
    }

    /// Returns whether `addr` is in the set, and a later address up to which the answer holds.
    #[inline]
    pub(crate) fn at(&self, addr: u64) -> (bool, u64) {
        let mut next = u64::MAX;
        for (start, end) in self.iter().filter(|own| own.1 > addr) {
            if start <= addr {
                return (true, end);
            }
            next = next.min(start);
        }
        (false, next)
    }
}
