// SPDX-License-Identifier: GPL-2.0

//! A map from addresses, which is quick for those that follow each other.

use std::{cell::Cell, collections::BTreeMap, ops::Range};

const LINE: u64 = 64;

#[derive(Default)]
pub struct ByteMap<T> {
    lines: Vec<[Option<T>; LINE as usize]>,
    /// Where each is in `lines`, by its number.
    places: BTreeMap<u64, usize>,
    /// The number and the place of the line that was found last.
    last: Cell<Option<(u64, usize)>>,
    len: usize,
}

impl<T: Copy> ByteMap<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn place(&self, addr: u64) -> Option<usize> {
        let number = addr / LINE;
        let last = self.last.get().filter(|last| last.0 == number);
        let found = last.or_else(|| Some((number, *self.places.get(&number)?)))?;
        self.last.set(Some(found));
        Some(found.1)
    }

    pub fn get(&self, addr: u64) -> Option<T> {
        self.lines[self.place(addr)?][(addr % LINE) as usize]
    }

    pub fn has(&self, addr: u64) -> bool {
        self.get(addr).is_some()
    }

    pub fn has_any(&self, span: Range<u64>) -> bool {
        self.within(span).next().is_some()
    }

    pub fn insert(&mut self, addr: u64, value: T) {
        let place = self.place(addr).unwrap_or_else(|| {
            self.places.insert(addr / LINE, self.lines.len());
            self.lines.push([None; LINE as usize]);
            self.lines.len() - 1
        });
        let old = self.lines[place][(addr % LINE) as usize].replace(value);
        self.len += usize::from(old.is_none());
    }

    /// Returns the entries in `span`, in order.
    pub fn within(&self, span: Range<u64>) -> impl Iterator<Item = (u64, T)> + '_ {
        let places = self.places.range(span.start / LINE..=span.end / LINE);
        places.flat_map(move |(number, &place)| {
            let (start, line) = (number * LINE, &self.lines[place]);
            let part = span.start.max(start)..span.end.min(start.saturating_add(LINE));
            part.filter_map(move |addr| Some((addr, line[(addr % LINE) as usize]?)))
        })
    }

    /// Returns every address, in order. The last of the address space is never fetched.
    pub fn addresses(&self) -> impl Iterator<Item = u64> + '_ {
        self.within(0..u64::MAX).map(|(addr, _)| addr)
    }
}
