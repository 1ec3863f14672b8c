// SPDX-License-Identifier: GPL-2.0

//! The mock machine's frozen pages.

use super::{
    intruder,
    machine::{machine, Machine, Read},
    platform::{Destination, Mock},
    PAGE,
};
use safefetch::{Counter, Destination as _, Host, PAGE_SIZE, SNAPSHOT_SPAN};

struct Page {
    bytes: Box<[u8; PAGE_SIZE]>,
    /// How often it had been written when it was frozen, unless this is a copy.
    version: Option<u64>,
}

pub struct Frozen {
    start: u64,
    pages: Vec<Option<Page>>,
    held: usize,
}

fn is_readable(m: &Machine, addr: u64) -> bool {
    m.user.reach(addr, PAGE_SIZE) == PAGE_SIZE
}

/// Notes that the core may deliver `page`, and lets a racing thread write to some such pages.
fn offer(m: &mut Machine, addr: u64, page: &Page) {
    let (len, bytes) = (PAGE_SIZE, page.bytes.to_vec());
    m.log.frozen.push(Read { addr, len, bytes });
    if m.user.racing && addr / PAGE % 3 != 0 {
        m.user.scribble(addr, PAGE_SIZE);
    }
}

fn freeze_page(m: &mut Machine, addr: u64) -> Option<Page> {
    if !is_readable(m, addr) || m.pinned.contains(&addr) {
        return None;
    }
    let page = Page {
        bytes: m.user.get(addr, PAGE_SIZE).try_into().unwrap(),
        version: Some(m.user.version(addr)),
    };
    offer(m, addr, &page);
    Some(page)
}

fn freeze(start: u64, count: usize) -> Option<(Frozen, usize)> {
    assert!(count != 0 && start % PAGE == 0, "not whole pages");
    let fits = start as usize % SNAPSHOT_SPAN + count * PAGE_SIZE <= SNAPSHOT_SPAN;
    assert!(fits, "two page tables");
    intruder::strike();
    machine(|m| m.log.freezes.push((start, count)));
    let page = |n| machine(|m| freeze_page(m, start + n as u64 * PAGE));
    let pages: Vec<_> = (0..count).map(page).collect();
    let frozen = pages.iter().flatten().count();
    if frozen < count {
        Mock::count(Counter::DeclinedPinned);
    }
    (frozen != 0).then(|| {
        let held = frozen * PAGE_SIZE;
        machine(|m| m.ledger.frozen += held);
        (Frozen { start, pages, held }, held)
    })
}

impl safefetch::Frozen<Mock> for Frozen {
    fn new(start: u64, count: usize) -> Option<(Self, usize)> {
        freeze(start, count)
    }

    fn has(&self, number: usize) -> bool {
        self.pages[number].is_some()
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> bool {
        let number = offset / PAGE_SIZE;
        let page = self.pages[number].as_ref().expect("not frozen");
        into.copy_from_slice(&page.bytes[offset % PAGE_SIZE..][..into.len()]);
        machine(|m| m.poisoned != Some(self.start + number as u64 * PAGE))
    }

    fn deliver(&self, offset: usize, len: usize, to: &mut Destination<'_>) -> bool {
        let mut bytes = vec![0; len];
        self.read(offset, &mut bytes)
            .then(|| to.put(&bytes))
            .is_some()
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        let page = &mut self.pages[offset / PAGE_SIZE];
        let shared = page
            .as_mut()
            .is_some_and(|page| page.version.take().is_some());
        if shared && machine(|m| m.ledger.rng.percent(m.ledger.failure_rate)) {
            machine(|m| m.log.lost = true);
            *page = None;
        }
        if let Some(page) = page {
            page.bytes[offset % PAGE_SIZE..][..bytes.len()].copy_from_slice(bytes);
        }
    }

    fn is_mapped(&self, number: usize) -> bool {
        let (addr, page) = (self.start + number as u64 * PAGE, &self.pages[number]);
        let page = page.as_ref().expect("not frozen");
        machine(|m| {
            m.log.lookups += 1;
            let mapped = is_readable(m, addr) && page.version == Some(m.user.version(addr));
            if mapped {
                offer(m, addr, page);
            }
            mapped
        })
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        machine(|m| m.ledger.frozen -= self.held);
    }
}
