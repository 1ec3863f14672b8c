// SPDX-License-Identifier: GPL-2.0

//! The state of the mock machine, of which each thread has one, and a log of what the core does to it.

use super::{intruder::Intruder, rng::Rng, task, user::User};
use safefetch::{Counter, Metric, Need, Obstacle, Param, Usage, PAGE_SIZE, PARAMS};
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    mem::replace,
    ops::Range,
};

pub const RAM: usize = 100 << 24;

/// The kernel's defaults, with pinning built in.
const DEFAULTS: [(Param, usize); 14] = [
    (Param::Enabled, 1),
    (Param::Compare, 1),
    (Param::TreeThreshold, 31),
    (Param::DataBuffer, PAGE_SIZE),
    (Param::MetaBuffer, PAGE_SIZE),
    (Param::ControlBudget, 64 << 20),
    (Param::BulkBudget, 16 << 20),
    (Param::IterBudget, 16 << 20),
    (Param::CopyBudget, 1 << 20),
    (Param::UserPercent, 20),
    (Param::TotalPercent, 25),
    (Param::Elide, 1),
    (Param::Pin, 1),
    (Param::PinMin, PAGE_SIZE),
];

#[derive(Clone, Copy, Default)]
pub struct Params(pub [u32; PARAMS]);

impl Params {
    pub fn get(&self, param: Param) -> usize {
        self.0[param as usize] as usize
    }

    pub fn is_set(&self, param: Param) -> bool {
        self.get(param) != 0
    }

    pub fn set(&mut self, param: Param, value: usize) {
        self.0[param as usize] = value as u32;
        self.0[Param::Generation as usize] += 1;
    }
}

/// What the core holds, and how the allocator is to answer.
#[derive(Default)]
pub struct Ledger {
    /// Calls to allocate, including those that failed.
    pub attempts: usize,
    pub failures: usize,
    /// The bytes of the arrays and buffers that have not been freed.
    pub allocated: usize,
    /// The part of that which is the tracers'.
    pub rooms: usize,
    /// The size of the largest of them that there has been.
    pub largest: usize,
    /// Each single value, such as a workspace, by its address.
    pub values: BTreeMap<usize, Value>,
    /// The number of pins on each allocation of a sink, by its identity and size.
    pub pins: BTreeMap<(usize, usize), usize>,
    /// The bytes that snapshots keep alive.
    pub frozen: usize,
    /// What the accounts are charged.
    pub charged: usize,
    /// The percentage of allocations that fail.
    pub failure_rate: usize,
    /// The number of one attempt that fails.
    pub fail_at: Option<usize>,
    pub rng: Rng,
}

pub struct Value {
    pub size: usize,
    /// The addresses within it that have been given user bytes.
    pub soiled: Option<Range<usize>>,
}

impl Ledger {
    /// Returns the bytes that arrays, buffers, pins and snapshots keep alive.
    pub fn live(&self) -> usize {
        self.allocated - self.rooms
            + self.frozen
            + self.pins.keys().map(|(_, size)| size).sum::<usize>()
    }

    /// Notes that user bytes are put in `bytes`.
    pub fn soil(&mut self, bytes: &[u8]) {
        let new = bytes.as_ptr() as usize..bytes.as_ptr() as usize + bytes.len();
        let value = self.values.range_mut(..=new.start).next_back();
        if let Some((_, value)) = value.filter(|(start, value)| new.start < *start + value.size) {
            let old = value.soiled.take().unwrap_or(new.clone());
            value.soiled = Some(old.start.min(new.start)..old.end.max(new.end));
        }
    }
}

/// One access to user memory.
#[derive(Debug)]
pub struct Read {
    pub addr: u64,
    pub len: usize,
    /// What came before the first fault.
    pub bytes: Vec<u8>,
}

impl Read {
    fn at(&self, addr: u64) -> Option<u8> {
        (self.bytes.get(addr.wrapping_sub(self.addr) as usize)).copied()
    }
}

/// What the detector is told of a second fetch.
#[derive(Debug, PartialEq)]
pub struct Again {
    pub addr: u64,
    pub len: usize,
    pub offset: usize,
    pub bytes: Option<Vec<u8>>,
    pub tags: (u32, u32),
}

/// What the core has done during one operation.
#[derive(Debug, Default)]
pub struct Log {
    pub counters: Vec<Counter>,
    /// Those of them that the administrator is told of.
    pub reports: Vec<Counter>,
    /// The bytes of each fetch that was counted.
    pub fetches: Vec<usize>,
    /// The memory of each scope that was counted.
    pub scopes: Vec<usize>,
    pub profile: Vec<(Metric, usize)>,
    pub reads: Vec<Read>,
    /// The address of each read under replayed bytes, and whether it succeeded.
    pub touches: Vec<(u64, bool)>,
    /// The bytes that those reads took in.
    pub touched: usize,
    /// The start and the number of the pages of each attempt at a snapshot.
    pub freezes: Vec<(u64, usize)>,
    /// The pages that were frozen, or were found to be still mapped.
    pub frozen: Vec<Read>,
    /// How often that was asked.
    pub lookups: usize,
    /// Whether a frozen page could not be copied.
    pub lost: bool,
    pub again: Vec<Again>,
    /// The address and length of each piece that was found to have changed.
    pub prevented: Vec<(u64, usize)>,
    /// How hard each allocation was to try, and whether it succeeded.
    pub allocations: Vec<(Need, bool)>,
    pub frees: usize,
    /// The address and value of each byte that an intruder peeked at, and whether it was tied.
    pub sightings: Vec<(u64, u8, bool)>,
}

impl Log {
    pub fn has(&self, counter: Counter) -> bool {
        self.counters.contains(&counter)
    }

    pub fn faulted(&self) -> bool {
        self.reads.iter().any(|read| read.bytes.len() < read.len)
    }

    pub fn used_allocator(&self) -> bool {
        !self.allocations.is_empty() || self.frees != 0
    }

    /// Returns whether the allocator or a cap has denied memory.
    pub fn starved(&self) -> bool {
        let failed = self.allocations.iter().any(|(_, granted)| !granted);
        failed || self.capped()
    }

    pub fn capped(&self) -> bool {
        let caps = [
            Counter::UserCapped,
            Counter::TotalCapped,
            Counter::CgroupCapped,
        ];
        caps.iter().any(|&cap| self.has(cap))
    }

    /// Returns the address and length of each access to user memory.
    pub fn accesses(&self) -> Vec<(u64, usize)> {
        self.reads.iter().map(|r| (r.addr, r.len)).collect()
    }

    /// Returns what was read at `addr`.
    pub fn read_at(&self, addr: u64) -> Option<u8> {
        self.reads.iter().find_map(|read| read.at(addr))
    }

    /// Returns whether `byte` was read or frozen at `addr`.
    pub fn saw(&self, addr: u64, byte: u8) -> bool {
        let mut all = self.reads.iter().chain(&self.frozen);
        all.any(|read| read.at(addr) == Some(byte))
    }
}

pub struct Machine {
    pub params: Params,
    pub user: User,
    pub ledger: Ledger,
    pub log: Log,
    /// Whether the current system call is on the administrator's list.
    pub exempt: bool,
    /// Whether it executes a program.
    pub executes: bool,
    /// What the other scopes of this user, and those of all users, are charged.
    pub others: Usage,
    /// What the detector knows the current fetch by.
    pub tag: u32,
    /// How many pages are allocated at a time, and how many a sink has filled.
    pub pages_per_backing: usize,
    pub pages: usize,
    /// The user pages that cannot be frozen.
    pub pinned: BTreeSet<u64>,
    /// The user page that has a memory error once it is frozen, or its copy is pinned.
    pub poisoned: Option<u64>,
    /// Whether the secret for fingerprints is the second one.
    pub seeded: bool,
    /// How often the workspace has been entered.
    pub entries: usize,
    /// What the running code is, unless it is the call's own.
    pub context: Option<Obstacle>,
    pub intruder: Option<Intruder>,
}

impl Machine {
    fn new() -> Self {
        Self {
            params: Params::default(),
            user: User::default(),
            ledger: Ledger::default(),
            log: Log::default(),
            exempt: false,
            executes: false,
            others: Usage {
                user: 0,
                total: 0,
                ram: RAM,
                spare: usize::MAX,
            },
            tag: 0,
            pages_per_backing: 1,
            pages: 0,
            pinned: BTreeSet::new(),
            poisoned: None,
            seeded: false,
            entries: 0,
            context: None,
            intruder: None,
        }
    }
}

thread_local! {
    static MACHINE: RefCell<Machine> = RefCell::new(Machine::new());
}

/// Runs `work`, which must not call the core, on this thread's machine.
pub fn machine<R>(work: impl FnOnce(&mut Machine) -> R) -> R {
    MACHINE.with_borrow_mut(work)
}

/// Starts afresh with a new task, racing memory, and the defaults for all but `params`.
pub fn boot(params: &[(Param, usize)]) {
    machine(|m| m.intruder = None);
    task::reset();
    machine(|m| {
        *m = Machine::new();
        m.user.racing = true;
        for &(param, value) in DEFAULTS.iter().chain(params) {
            m.params.set(param, value);
        }
    });
}

/// Runs `work`, and returns a log of that alone.
pub fn observe<R>(work: impl FnOnce() -> R) -> (R, Log) {
    let outer = machine(|m| std::mem::take(&mut m.log));
    let result = work();
    (result, machine(|m| replace(&mut m.log, outer)))
}
