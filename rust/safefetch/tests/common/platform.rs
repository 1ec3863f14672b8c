// SPDX-License-Identifier: GPL-2.0

//! A platform that accounts for every allocation and pin, and fails on demand.

use super::rng::Rng;
use safefetch::{Class, Pin, Platform, Pool, PAGE_SIZE};
use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeMap,
    iter::repeat_with,
    mem::{size_of, size_of_val},
    ops::{Deref, DerefMut},
    rc::Rc,
};

/// What has been asked of a [`Mock`], and how it is to answer.
#[derive(Default)]
pub struct Ledger {
    /// Calls to allocate, including those that failed.
    pub attempts: usize,
    pub failures: usize,
    pub frees: usize,
    /// The bytes that each class has allocated and not freed.
    pub allocated: [usize; 3],
    /// The size of the largest allocation.
    pub largest: usize,
    /// The number of pins on each backing allocation.
    pub pins: BTreeMap<(usize, usize), usize>,
    /// The percentage of allocations that fail.
    pub failure_rate: usize,
    /// The number of one attempt that fails.
    pub fail_at: Option<usize>,
    pub rng: Rng,
}

impl Ledger {
    /// Returns the bytes that each class keeps alive, by allocation or by pin.
    pub fn live(&self) -> [usize; 3] {
        let mut live = self.allocated;
        live[Class::Iter as usize] += self.pins.keys().map(|(_, size)| size).sum::<usize>();
        live
    }
}

#[derive(Clone, Default)]
pub struct Mock(pub Rc<RefCell<Ledger>>);

impl Platform for Mock {
    type Block<T> = Block<T>;
    type Pin = PageRef;
    type Tag = u8;
    const NO_TAG: u8 = 0;

    fn allocate<T>(
        &self,
        pool: Pool,
        class: Class,
        len: usize,
        init: impl FnMut() -> T,
    ) -> Option<Block<T>> {
        assert_ne!(len, 0, "empty allocation");
        assert_eq!(pool == Pool::Data, size_of::<T>() == 1, "wrong pool");
        let mut ledger = self.0.borrow_mut();
        let rate = ledger.failure_rate;
        let fails = ledger.rng.percent(rate) || ledger.fail_at == Some(ledger.attempts);
        ledger.attempts += 1;
        if fails {
            ledger.failures += 1;
            return None;
        }
        let size = len * size_of::<T>();
        ledger.allocated[class as usize] += size;
        ledger.largest = ledger.largest.max(size);
        drop(ledger);
        Some(Block {
            items: repeat_with(init).take(len).collect(),
            class,
            owner: self.clone(),
        })
    }
}

pub struct Block<T> {
    items: Box<[T]>,
    class: Class,
    owner: Mock,
}

impl<T> Deref for Block<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Block<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Drop for Block<T> {
    fn drop(&mut self) {
        let mut ledger = self.owner.0.borrow_mut();
        ledger.frees += 1;
        ledger.allocated[self.class as usize] -= size_of_val(&*self.items);
    }
}

/// A sink's page, which is filled once.
pub struct Page {
    pub bytes: OnceCell<Vec<u8>>,
    pub pinned: Cell<bool>,
    backing: (usize, usize),
}

impl Page {
    /// Makes page `number` of a sink that allocates `per_backing` pages at a time.
    pub fn new(number: usize, per_backing: usize) -> Rc<Self> {
        Rc::new(Self {
            bytes: OnceCell::new(),
            pinned: Cell::new(false),
            backing: (number / per_backing, per_backing * PAGE_SIZE),
        })
    }
}

pub struct PageRef(Rc<Page>, Mock);

impl PageRef {
    pub fn new(page: Rc<Page>, owner: Mock) -> Self {
        page.pinned.set(true);
        *owner.0.borrow_mut().pins.entry(page.backing).or_default() += 1;
        Self(page, owner)
    }
}

impl Deref for PageRef {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.bytes.get().expect("a page was kept unfilled")
    }
}

impl Pin for PageRef {
    fn backing(&self) -> (usize, usize) {
        self.0.backing
    }
}

impl Drop for PageRef {
    fn drop(&mut self) {
        let Self(page, owner) = self;
        page.pinned.set(false);
        let pins = &mut owner.0.borrow_mut().pins;
        *pins.get_mut(&page.backing).unwrap() -= 1;
        pins.retain(|_, count| *count != 0);
    }
}
