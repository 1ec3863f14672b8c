// SPDX-License-Identifier: GPL-2.0

//! Ranges of user addresses, and small sets of them.

use crate::limits::PAGE_SIZE;

/// Returns the number of bytes from `offset` to the end of its page.
pub(crate) fn rest_of_page(offset: usize) -> usize {
    PAGE_SIZE.wrapping_sub(offset % PAGE_SIZE)
}

/// The addresses from `start` up to, but not including, `end`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl Span {
    /// No address. Its [`hull`](Self::hull) with another span is that span.
    pub(crate) const NONE: Self = Self::new(u64::MAX, 0);

    pub(crate) const ALL: Self = Self::new(0, u64::MAX);

    pub(crate) const fn new(start: u64, end: u64) -> Self {
        Self { start, end }
    }

    /// Returns the `len` bytes at `addr`, without any that lie beyond the address space.
    pub(crate) fn at(addr: u64, len: usize) -> Self {
        Self::new(addr, addr.saturating_add(len as u64))
    }

    pub(crate) fn len(self) -> usize {
        self.end.saturating_sub(self.start) as usize
    }

    pub(crate) fn contains(self, addr: u64) -> bool {
        self.start <= addr && addr < self.end
    }

    pub(crate) fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Returns whether it has `addr`, and a later address up to which the answer holds.
    #[cfg(feature = "monitor")]
    pub(crate) fn side(self, addr: u64) -> (bool, u64) {
        match (addr < self.start, addr < self.end) {
            (true, _) => (false, self.start),
            (false, true) => (true, self.end),
            (false, false) => (false, u64::MAX),
        }
    }

    /// Returns the least span that covers both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    /// Returns what both cover. If that is nothing, it runs backwards over the gap between them.
    pub(crate) fn common(self, other: Self) -> Self {
        Self::new(self.start.max(other.start), self.end.min(other.end))
    }
}

/// The union of a few spans. It errs on the side of too many addresses: when it is full, the
/// nearest span grows to take in a new one.
#[derive(Clone, Copy)]
pub(crate) struct Spans {
    len: usize,
    spans: [Span; 4],
}

impl Spans {
    pub(crate) const EMPTY: Self = Self {
        len: 0,
        spans: [Span::new(0, 0); 4],
    };

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = Span> + '_ {
        // `take` would count down with a check for overflow, which only some compilers remove.
        let used = self.spans.get(..self.len);
        used.unwrap_or(&self.spans).iter().copied()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.len == self.spans.len()
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds a span that is not empty.
    pub(crate) fn add(&mut self, new: Span) {
        if self.covers(new) {
            return;
        }
        let last = self.spans.get_mut(self.len.wrapping_sub(1));
        let distance = |old: &&mut Span| old.common(new).start.saturating_sub(old.common(new).end);
        if let Some(last) = last.filter(|last| last.end == new.start) {
            last.end = new.end;
        } else if let Some(unused) = self.spans.get_mut(self.len) {
            *unused = new;
            self.len = self.len.wrapping_add(1);
        } else if let Some(nearest) = self.spans.iter_mut().min_by_key(distance) {
            *nearest = nearest.hull(new);
        }
    }

    /// Returns whether one span holds all of `other`.
    #[inline(always)]
    pub(crate) fn covers(&self, other: Span) -> bool {
        self.iter().any(|own| own.covers(other))
    }

    #[inline(always)]
    pub(crate) fn overlaps(&self, other: Span) -> bool {
        self.iter().any(|own| own.overlaps(other))
    }

    /// Returns whether `addr` is in the set, and addresses around it for which the answer holds.
    #[inline]
    pub(crate) fn at(&self, addr: u64) -> (bool, Span) {
        let mut gap = Span::ALL;
        for own in self.iter() {
            match (own.start > addr, own.end > addr) {
                (true, _) => gap.end = gap.end.min(own.start),
                (false, true) => return (true, own),
                (false, false) => gap.start = gap.start.max(own.end),
            }
        }
        (false, gap)
    }
}
