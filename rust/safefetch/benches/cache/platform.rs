// SPDX-License-Identifier: GPL-2.0

//! A platform that does what the kernel's does, with `malloc` for the slab and `memcpy` for user reads.

use divan::black_box;
use safefetch::{
    Counter, Destination, Key, Memory, Need, Notice, Param, Platform, Source, Usage, UserAccess,
    KEY_WORDS, PAGE_SIZE,
};
use std::{
    ffi::CStr,
    iter::repeat_with,
    mem::{size_of_val, take, ManuallyDrop},
    ops::{Deref, DerefMut},
    ptr,
    sync::{
        atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
        LazyLock,
    },
};

/// The size of user memory, whose addresses start at zero.
pub const MEMORY: usize = 64 << 20;

/// The address of the only NUL in user memory.
pub const NUL: usize = PAGE_SIZE - 1;

/// The kernel's default for [`Param::TreeThreshold`].
pub const TREE_THRESHOLD: usize = 31;

static USER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut memory = vec![b'x'; MEMORY];
    memory[NUL] = 0;
    memory
});

static KEY: LazyLock<Key> = LazyLock::new(|| black_box([0x9e37_79b9_7f4a_7c15; KEY_WORDS]));
static THRESHOLD: AtomicU32 = AtomicU32::new(0);
static GENERATION: AtomicU32 = AtomicU32::new(1);
static CHARGED: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

#[inline(always)]
pub fn user(addr: u64, len: usize) -> &'static [u8] {
    &USER[addr as usize..][..len]
}

pub fn set_tree_threshold(threshold: usize) {
    THRESHOLD.store(threshold as u32, Relaxed);
    GENERATION.fetch_add(1, Relaxed);
}

/// Makes `malloc` keep freed memory mapped, as the kernel does.
pub fn keep_freed_memory() {
    const M_TRIM_THRESHOLD: i32 = -1;
    extern "C" {
        fn mallopt(param: i32, value: i32) -> i32;
    }
    // SAFETY: The function takes any two numbers.
    assert_eq!(unsafe { mallopt(M_TRIM_THRESHOLD, i32::MAX) }, 1);
}

pub struct Host;

impl Memory for Host {
    type Boxed<T: ?Sized> = Block<T>;
    type Buffer = Buffer;

    fn boxed<T>(_: Need, init: impl FnOnce() -> T) -> Option<Block<T>> {
        Some(Block::new(Box::new(init())))
    }

    fn array<T>(_: Need, len: usize, init: impl FnMut() -> T) -> Option<Block<[T]>> {
        Some(Block::new(repeat_with(init).take(len).collect()))
    }

    fn buffer(_: Need, capacity: usize) -> Option<Buffer> {
        Some(Buffer(Vec::with_capacity(capacity)))
    }

    #[inline(always)]
    fn append_zeros(Buffer(bytes): &mut Buffer, len: usize) {
        bytes.resize(bytes.capacity().min(bytes.len() + len), 0);
    }

    fn charge(bytes: i64) -> Usage {
        let change = bytes as usize;
        let add = |sum: &AtomicUsize| sum.fetch_add(change, Relaxed).wrapping_add(change);
        let ([user, total], ram) = (CHARGED.each_ref().map(add), 16 << 30);
        Usage {
            user,
            total,
            ram,
            spare: ram,
        }
    }

    #[inline(always)]
    fn copy(to: &mut [u8], from: &[u8]) {
        let len = to.len().min(from.len());
        to[..len].copy_from_slice(&from[..len]);
    }
}

impl UserAccess for Host {
    type User<'a> = ();
    type Destination<'a> = Bytes<'a>;
    /// The bytes that are left.
    type Receipt<'a> = usize;

    #[inline(always)]
    fn read((): (), addr: u64, into: &mut [u8]) -> usize {
        into.copy_from_slice(user(addr, into.len()));
        into.len()
    }

    #[inline(always)]
    fn append((): (), addr: u64, len: usize, buffer: &mut Buffer) -> usize {
        buffer.0.extend_from_slice(user(addr, len));
        len
    }

    fn differs((): (), _: u64, _: &[u8]) -> Option<bool> {
        Some(false)
    }
}

impl safefetch::Host for Host {
    /// The defaults are those of `c-glue/params.h`.
    #[inline(always)]
    fn param(index: usize) -> u32 {
        let params = [
            (Param::Generation, GENERATION.load(Relaxed)),
            (Param::TreeThreshold, THRESHOLD.load(Relaxed)),
            (Param::Enabled, 1),
            (Param::Elide, 1),
            (Param::DataBuffer, PAGE_SIZE as u32),
            (Param::MetaBuffer, PAGE_SIZE as u32),
            (Param::ControlBudget, 64 << 20),
            (Param::BulkBudget, 16 << 20),
            (Param::IterBudget, 16 << 20),
            (Param::CopyBudget, 1 << 20),
            (Param::UserPercent, 20),
            (Param::TotalPercent, 25),
        ];
        let found = params
            .into_iter()
            .find(|&(param, _)| param as usize == index);
        found.map_or(0, |(_, value)| value)
    }

    fn call_is_exempt() -> bool {
        false
    }

    fn key() -> Option<&'static Key> {
        Some(&KEY)
    }

    #[inline(always)]
    fn hide(value: u64) -> u64 {
        black_box(value)
    }

    fn count(_: Counter) {}
    fn count_fetch(_: usize) {}
    fn count_scope(_: usize) {}

    fn notice(notice: Notice) {
        panic!("{notice:?}");
    }
}

impl Platform for Host {}

/// A box that is wiped when it is freed.
pub struct Block<T: ?Sized>(Box<ManuallyDrop<T>>);

impl<T: ?Sized> Block<T> {
    fn new(value: Box<T>) -> Self {
        // SAFETY: The pointer is a box's, and `ManuallyDrop<T>` has the layout of `T`.
        Self(unsafe { Box::from_raw(Box::into_raw(value) as *mut ManuallyDrop<T>) })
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
        let size = size_of_val(&*self.0);
        // SAFETY: The value is not used again.
        unsafe { ManuallyDrop::drop(&mut self.0) };
        let start = ptr::from_mut(&mut *self.0).cast::<u8>();
        // SAFETY: The box owns `size` bytes, and frees them without reading them.
        unsafe { start.write_bytes(0, size) };
        black_box(start);
    }
}

/// Bytes that are not zeroed when they are allocated, and are wiped when they are freed.
pub struct Buffer(Vec<u8>);

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.fill(0);
        black_box(self.as_ptr());
    }
}

/// The caller's buffer.
pub struct Bytes<'a>(&'a mut [u8]);

impl<'a> From<&'a mut [u8]> for Bytes<'a> {
    fn from(bytes: &'a mut [u8]) -> Self {
        Self(bytes)
    }
}

impl<'a> Destination<'a, Host> for Bytes<'a> {
    fn user(&self) {}

    #[inline(always)]
    fn left(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let (to, rest) = take(&mut self.0).split_at_mut(bytes.len());
        to.copy_from_slice(bytes);
        self.0 = rest;
    }

    #[inline(always)]
    fn stream(&mut self, addr: u64, len: usize) -> usize {
        self.put(user(addr, len));
        len
    }

    #[inline(always)]
    fn read_through(&mut self, addr: u64, into: &mut [u8]) -> usize {
        let arrived = Host::read((), addr, into);
        self.put(into);
        arrived
    }

    fn read_string(&mut self, addr: u64, into: &mut [u8]) -> usize {
        let bytes = user(addr, into.len());
        let len = CStr::from_bytes_until_nul(bytes).map_or(bytes.len(), |s| s.to_bytes().len() + 1);
        self.read_through(addr, &mut into[..len])
    }

    #[inline(always)]
    fn finish(self, _: bool) -> usize {
        self.0.len()
    }
}

impl Source for Bytes<'_> {
    #[inline(always)]
    fn written(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn get(&self, offset: usize, into: &mut [u8]) {
        Host::copy(into, self.0.get(offset..).unwrap_or_default());
    }
}
