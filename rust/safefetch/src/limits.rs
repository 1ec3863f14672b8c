// SPDX-License-Identifier: GPL-2.0

//! The fixed sizes of a cache, and the reason for each. Those of an option are with that option.

/// The unit in which user memory faults, and the most that a fingerprint covers.
///
/// Kbuild supplies the architecture's. The host's tests model the smallest.
pub const PAGE_SIZE: usize = match option_env!("SAFEFETCH_PAGE_SHIFT") {
    Some(shift) => match shift.as_bytes() {
        [b'1', units] => 1024 << (*units & 0xf),
        _ => 0,
    },
    None => 1 << 12,
};

/// The bits of an address that lie within a page.
pub(crate) const IN_PAGE: u64 = PAGE_SIZE as u64 - 1;

/// The largest access that must not tear, so the largest piece that is never split.
pub(crate) const WORD: usize = 8;

/// How much of the head is wiped at a time. A fixed size is a few stores, and a variable one a
/// call.
pub(crate) const LINE: usize = 64;

/// The size of the head: as many lines as leave room for the rest of a workspace in one page.
pub const HEAD_SIZE: usize = 27 * LINE;

/// The most extents that the list holds. The longer one is for measuring what the tree is worth.
pub const LIST_CAPACITY: usize = match cfg!(feature = "long-list") {
    true => 4095,
    false => 63,
};

/// The entries in a node of the tree: the most that four halving steps can search.
pub(crate) const FANOUT: usize = 15;

/// The largest buffer: the most that the page allocator does not count as costly.
pub const MAX_BUFFER: usize = 32768;

/// The entries in a chunk of a table of buffers. One chunk then covers a mebibyte of them.
pub(crate) const CHUNK: usize = 32;

/// The longest extent that is moved to join it to another. The copy is smaller than the entry it
/// frees.
pub(crate) const ABSORB_MAX: usize = 16;

/// The most extents that the head path makes. It scans them all, and makes one for each fetch of a
/// run.
pub(crate) const HEAD_EXTENTS: usize = 8;

/// The longest fetch that opens a run.
pub(crate) const RUN_MAX: usize = 32;

/// The least and the most storage that a run claims. Opening one costs as much as wiping the most.
pub(crate) const RUN_LEAST: usize = 256;
pub(crate) const RUN_MOST: usize = 2048;

/// The runs that can be open at once.
pub(crate) const RUNS: usize = 3;

/// How many adjoining fetches get a fingerprint each. Only an array makes more, and those are
/// joined.
pub const APART: u16 = 4096;

/// The windows of a scope: enough for a few interleaved passes, and for both ends of a write.
pub(crate) const WINDOWS: usize = 4;

/// The words of the key: six for the last step of the hash, and then one for each word of a page.
pub const KEY_WORDS: usize = 6 + PAGE_SIZE / 8;

/// The least that a scan reads at a time. Most paths and names end within it.
pub(crate) const SCAN_STEP: usize = 64;

/// The stack space for bytes that are looked at, but not kept. It is wiped after each use.
pub(crate) const SCRATCH: usize = 128;

/// What a scope holds without being charged to a cap. With its workspace that is 64 KiB.
pub const ALLOWANCE: usize = 60 << 10;

/// What a scope may hold however full the caps are, if it would otherwise be refused.
///
/// With its workspace that is 128 KiB.
pub const RESERVE: usize = 124 << 10;

/// A user who holds at most one part in this many of the machine's cap has not filled it, and so
/// may go a quarter beyond it.
pub(crate) const SMALL_SHARE: usize = 64;

/// Copies give way to fingerprints once a user holds one part in this many of what the cgroup has
/// left.
pub(crate) const CGROUP_SHARE: usize = 8;

/// How much of each page of replayed iterator data is compared with live memory.
pub(crate) const SAMPLE: usize = 128;

/// A vector of up to this many segments is searched for repeats by comparing them in pairs.
pub(crate) const SHORT_VECTOR: usize = 8;

/// The names of two bytes are taken to be of one file or mapping if they are as near as this.
pub(crate) const MAPPING_REACH: u64 = 1 << 40;
