// SPDX-License-Identifier: GPL-2.0

//! The mock machine as the core's platform. It panics where the kernel would decline an access.

use super::{
    frozen::Frozen,
    intruder,
    machine::{machine, Again, Read, Value},
    rng::mix,
    task,
};
use safefetch::{
    Counter, Host, Key, Memory, Metric, Need, Notice, Overlap, Platform, Source, Usage, UserAccess,
    PAGE_SIZE, PEEK_ROOM,
};
use std::{
    array,
    iter::repeat_with,
    mem::{size_of, size_of_val},
    ops::{Deref, DerefMut},
    ptr,
    sync::OnceLock,
};

pub struct Mock;

/// Returns `Some` if an allocation is to succeed, and then counts `size` more bytes.
fn allocate(need: Need, size: usize) -> Option<()> {
    intruder::strike();
    machine(|m| {
        let ledger = &mut m.ledger;
        let fails =
            ledger.rng.percent(ledger.failure_rate) || ledger.fail_at == Some(ledger.attempts);
        ledger.attempts += 1;
        m.log.allocations.push((need, !fails));
        if fails {
            ledger.failures += 1;
            return None;
        }
        ledger.allocated += size;
        ledger.largest = ledger.largest.max(size);
        Some(())
    })
}

/// Reads live user memory into `into`, and leaves alone what follows a fault.
pub fn read_user(addr: u64, into: &mut [u8]) -> usize {
    intruder::strike();
    let arrived = machine(|m| {
        let (len, bytes) = (into.len(), m.user.read(addr, into.len()));
        let arrived = bytes.len();
        into[..arrived].copy_from_slice(&bytes);
        m.ledger.soil(into);
        m.log.reads.push(Read { addr, len, bytes });
        arrived
    });
    intruder::strike();
    arrived
}

impl Memory for Mock {
    type Boxed<T: ?Sized> = Block<T>;
    type Buffer = Buffer;

    fn boxed<T>(need: Need, init: impl FnOnce() -> T) -> Option<Block<T>> {
        allocate(need, 0)?;
        let block = Block(Box::new(init()));
        let (size, soiled) = (size_of::<T>(), None);
        machine(|m| m.ledger.values.insert(block.addr(), Value { size, soiled }));
        Some(block)
    }

    fn array<T>(need: Need, len: usize, init: impl FnMut() -> T) -> Option<Block<[T]>> {
        assert_ne!(len, 0, "empty allocation");
        allocate(need, len * size_of::<T>())?;
        Some(Block(repeat_with(init).take(len).collect()))
    }

    fn buffer(need: Need, capacity: usize) -> Option<Buffer> {
        assert_ne!(capacity, 0, "empty allocation");
        allocate(need, capacity)?;
        if capacity == PEEK_ROOM {
            machine(|m| m.ledger.rooms += capacity);
        }
        let block = Block(vec![0; capacity].into_boxed_slice());
        Some(Buffer { block, len: 0 })
    }

    fn append_zeros(buffer: &mut Buffer, len: usize) {
        buffer.len = buffer.block.len().min(buffer.len + len);
    }

    fn charge(bytes: i64) -> Usage {
        machine(|m| {
            m.ledger.charged = m.ledger.charged.checked_add_signed(bytes as isize).unwrap();
            Usage {
                user: m.others.user + m.ledger.charged,
                total: m.others.total + m.ledger.charged,
                ..m.others
            }
        })
    }

    fn copy(to: &mut [u8], from: &[u8]) {
        let len = to.len().min(from.len());
        to[..len].copy_from_slice(&from[..len]);
        machine(|m| m.ledger.soil(&to[..len]));
    }
}

impl UserAccess for Mock {
    type User<'a> = ();
    type Destination<'a> = Destination<'a>;
    type Receipt<'a> = Fetched;

    fn read((): (), addr: u64, into: &mut [u8]) -> usize {
        assert!(!into.is_empty(), "empty read");
        let arrived = read_user(addr, into);
        // What follows a fault is unspecified.
        into[arrived..].fill(0xfa);
        arrived
    }

    fn append((): (), addr: u64, len: usize, buffer: &mut Buffer) -> usize {
        buffer.len += len;
        Self::read((), addr, &mut buffer.block[buffer.len - len..buffer.len])
    }

    fn differs((): (), addr: u64, bytes: &[u8]) -> Option<bool> {
        assert!((1..=PAGE_SIZE - addr as usize % PAGE_SIZE).contains(&bytes.len()));
        intruder::strike();
        machine(|m| {
            let readable = m.user.reach(addr, bytes.len()) == bytes.len();
            m.log.touches.push((addr, readable));
            m.log.touched += bytes.len();
            readable.then(|| m.user.get(addr, bytes.len()) != bytes)
        })
    }
}

impl Host for Mock {
    fn hide(value: u64) -> u64 {
        value
    }

    fn key() -> Option<&'static Key> {
        static KEYS: OnceLock<[Key; 2]> = OnceLock::new();
        let make = |salt: u64| array::from_fn(|n| mix(!(n as u64) ^ (salt << 32)));
        KEYS.get_or_init(|| [0, 1].map(make))
            .get(usize::from(machine(|m| m.seeded)))
    }

    fn param(index: usize) -> u32 {
        machine(|m| m.params.0[index])
    }

    fn call_is_exempt() -> bool {
        machine(|m| m.exempt) && !task::is_detached()
    }

    fn count(counter: Counter) {
        machine(|m| m.log.counters.push(counter));
    }

    fn count_fetch(bytes: usize) {
        machine(|m| m.log.fetches.push(bytes));
    }

    fn count_scope(bytes: usize) {
        machine(|m| m.log.scopes.push(bytes));
    }

    /// What it tells of has just been counted.
    fn notice(notice: Notice) {
        machine(|m| match (notice, *m.log.counters.last().unwrap()) {
            (Notice::Prevented(addr, len), Counter::Prevented) => m.log.prevented.push((addr, len)),
            (Notice::Broken, counter @ Counter::Broken) => m.log.reports.push(counter),
            (Notice::Refused(_), counter) if format!("{counter:?}").starts_with("Refused") => {
                m.log.reports.push(counter);
            }
            (notice, counter) => panic!("{notice:?} was counted as {counter:?}"),
        });
    }
}

impl Platform for Mock {
    type Pinned = Pinned;
    type Frozen = Frozen;

    fn profile(metric: Metric, value: usize) {
        machine(|m| m.log.profile.push((metric, value)));
    }

    fn tag() -> u32 {
        machine(|m| m.tag)
    }

    fn fetched_again((): (), overlap: Overlap, bytes: Option<&[u8]>) {
        let again = Again {
            addr: overlap.addr,
            len: overlap.len,
            offset: overlap.offset,
            bytes: bytes.map(Vec::from),
            tags: overlap.tags,
        };
        machine(|m| m.log.again.push(again));
    }
}

pub struct Block<T: ?Sized>(Box<T>);

impl<T: ?Sized> Block<T> {
    fn addr(&self) -> usize {
        ptr::from_ref(&*self.0).cast::<u8>() as usize
    }
}

impl<T: ?Sized> Deref for Block<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> DerefMut for Block<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: ?Sized> Drop for Block<T> {
    fn drop(&mut self) {
        machine(|m| {
            m.log.frees += 1;
            if m.ledger.values.remove(&self.addr()).is_none() {
                m.ledger.allocated -= size_of_val(&*self.0);
            }
        });
    }
}

pub struct Buffer {
    block: Block<[u8]>,
    len: usize,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.block.len() == PEEK_ROOM {
            machine(|m| m.ledger.rooms -= PEEK_ROOM);
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.block[..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.block[..self.len]
    }
}

/// What a fetch has delivered, and whether a scan has ended at the last byte of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fetched {
    pub done: usize,
    pub found: bool,
}

/// The caller's buffer.
pub struct Destination<'a> {
    /// As much of it as can be reached below the top of the address space.
    pub bytes: &'a mut [u8],
    pub wanted: usize,
    pub done: usize,
}

impl<'a> Destination<'a> {
    pub fn new(bytes: &'a mut [u8], wanted: usize) -> Self {
        let done = 0;
        Self {
            bytes,
            wanted,
            done,
        }
    }
}

impl<'a> safefetch::Destination<'a, Mock> for Destination<'a> {
    fn user(&self) {}

    fn left(&self) -> usize {
        self.wanted - self.done
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.done..][..bytes.len()].copy_from_slice(bytes);
        self.done += bytes.len();
    }

    fn stream(&mut self, addr: u64, len: usize) -> usize {
        let arrived = read_user(addr, &mut self.bytes[self.done..][..len]);
        self.done += arrived;
        arrived
    }

    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> usize {
        let arrived = Mock::read((), addr, into);
        self.put(&into[..arrived]);
        arrived
    }

    fn read_string(&mut self, addr: u64, into: &mut [u8]) -> usize {
        assert!(!into.is_empty() && into.len() % 8 == 0, "not whole words");
        assert!(
            addr as usize % PAGE_SIZE + into.len() <= PAGE_SIZE,
            "two pages"
        );
        let end_of = |bytes: &[u8]| bytes.iter().position(|&byte| byte == 0).map(|nul| nul + 1);
        let live = machine(|m| m.user.get(addr, into.len()));
        let mut len = end_of(&live).map_or(live.len(), |end| end.next_multiple_of(8));
        // An intruder that races must not move the NUL between that look and the read.
        let intruder = machine(|m| m.intruder.take());
        len = read_user(addr, &mut into[..len]);
        machine(|m| m.intruder = intruder);
        intruder::strike();
        let arrived = end_of(&into[..len]).unwrap_or(len);
        into[arrived..len].fill(0);
        self.put(&into[..arrived]);
        arrived
    }

    fn finish(self, found: bool) -> Fetched {
        let done = self.done;
        Fetched { done, found }
    }
}

pub struct Pinned {
    bytes: Vec<u8>,
    /// Where they came from.
    addr: u64,
    backing: (usize, usize),
}

impl safefetch::Pinned<Mock> for Pinned {
    type Promise<'a> = ();

    fn new(
        to: &mut Destination<'_>,
        (): (),
        addr: u64,
        admit: impl FnOnce(usize, usize) -> bool,
    ) -> Option<Result<Self, usize>> {
        let (pages, per_backing) = machine(|m| (m.pages, m.pages_per_backing));
        let backing = (1 + pages / per_backing, per_backing * PAGE_SIZE);
        admit(backing.0, backing.1).then_some(())?;
        Some(match safefetch::Destination::stream(to, addr, PAGE_SIZE) {
            PAGE_SIZE => {
                machine(|m| *m.ledger.pins.entry(backing).or_default() += 1);
                let bytes = to.bytes.to_vec();
                Ok(Self {
                    bytes,
                    addr,
                    backing,
                })
            }
            arrived => Err(arrived),
        })
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> bool {
        assert!(!into.is_empty(), "empty read");
        into.copy_from_slice(&self.bytes[offset..][..into.len()]);
        machine(|m| m.poisoned != Some(self.addr))
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        machine(|m| {
            *m.ledger.pins.get_mut(&self.backing).unwrap() -= 1;
            m.ledger.pins.retain(|_, count| *count != 0);
        });
    }
}

/// The bytes of one of the call's own writes.
pub struct Written<'a>(pub &'a [u8]);

impl Source for Written<'_> {
    fn written(&self) -> usize {
        self.0.len()
    }

    fn get(&self, offset: usize, into: &mut [u8]) {
        Mock::copy(into, self.0.get(offset..).unwrap_or_default());
    }
}
