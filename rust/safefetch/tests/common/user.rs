// SPDX-License-Identifier: GPL-2.0

//! User memory, and the other thread that can rewrite it.

use super::{rng::mix, PAGE};
use safefetch::PAGE_SIZE;
use std::{collections::BTreeMap, ops::Range, sync::OnceLock};

/// Returns what memory holds from `addr` on until it is written: a page or more, with no zero.
fn background(addr: u64) -> &'static [u8] {
    const PRIME: u64 = 65521;
    static BYTES: OnceLock<Vec<u8>> = OnceLock::new();
    let make = || (0..PRIME + PAGE).map(|n| (mix(n % PRIME) as u8).max(1));
    &BYTES.get_or_init(|| make().collect())[(addr % PRIME) as usize..]
}

/// Splits the `len` bytes at `addr` into the number of each page and the part of it that they cover.
fn pieces(addr: u64, len: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let (first, end) = ((addr % PAGE) as usize, (addr % PAGE) as usize + len);
    (0..end).step_by(PAGE_SIZE).map(move |at| {
        let part = first.saturating_sub(at)..PAGE_SIZE.min(end - at);
        (addr / PAGE + (at / PAGE_SIZE) as u64, part)
    })
}

#[derive(Default)]
pub struct User {
    /// Whether another thread rewrites each byte as soon as it has been read.
    pub racing: bool,
    /// How many in 256 of the bytes that it writes are zero.
    pub zeros: u64,
    /// Addresses that fault.
    pub holes: Vec<Range<u64>>,
    pub bytes_read: usize,
    written: BTreeMap<u64, Vec<u8>>,
    versions: BTreeMap<u64, u64>,
    noise: u64,
}

impl User {
    /// Returns how many of the `len` bytes at `addr` come before a fault.
    pub fn reach(&self, addr: u64, len: usize) -> usize {
        let ahead = self.holes.iter().filter(|hole| hole.end > addr);
        let end = ahead.map(|hole| hole.start).fold(u64::MAX, u64::min);
        len.min(end.saturating_sub(addr) as usize)
    }

    /// Returns bytes without being noticed.
    pub fn get(&self, addr: u64, len: usize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(len);
        for (number, part) in pieces(addr, len) {
            let page = self.written.get(&number).map(Vec::as_slice);
            bytes.extend(&page.unwrap_or_else(|| background(number * PAGE))[part]);
        }
        bytes
    }

    pub fn set(&mut self, addr: u64, mut bytes: &[u8]) {
        for (number, part) in pieces(addr, bytes.len()) {
            let blank = || background(number * PAGE)[..PAGE_SIZE].to_vec();
            let (now, later) = bytes.split_at(part.len());
            self.written.entry(number).or_insert_with(blank)[part].copy_from_slice(now);
            *self.versions.entry(number).or_default() += 1;
            bytes = later;
        }
    }

    /// Returns how often the page at `addr` has been written.
    pub fn version(&self, addr: u64) -> u64 {
        self.versions.get(&(addr / PAGE)).copied().unwrap_or(0)
    }

    pub fn scribble(&mut self, addr: u64, len: usize) {
        let mut next = || {
            self.noise += 1;
            match mix(self.noise) {
                noise if noise >> 56 < self.zeros => 0,
                noise => (noise as u8).max(1),
            }
        };
        let bytes: Vec<u8> = (0..len).map(|_| next()).collect();
        self.set(addr, &bytes);
    }

    /// Returns the bytes that come before the first fault.
    pub fn read(&mut self, addr: u64, len: usize) -> Vec<u8> {
        let bytes = self.get(addr, self.reach(addr, len));
        self.bytes_read += bytes.len();
        if self.racing {
            self.scribble(addr, bytes.len());
        }
        bytes
    }
}
