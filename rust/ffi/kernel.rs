// SPDX-License-Identifier: GPL-2.0

//! The kernel as the core's platform.

use crate::{
    abi,
    memory::{Block, Buffer},
    user::{read_user, Destination, PinnedPage, Promise},
};
use core::{
    arch::asm,
    ffi::CStr,
    ptr::{self, addr_of},
    sync::atomic::{AtomicU32, Ordering::Acquire},
};
use safefetch::{Counter, Key, Metric, Need, Overlap, Param, Platform, Usage};

/// Makes safe functions of helpers that take only numbers, and check those that they index with.
macro_rules! safe_helpers {
    ($($(#[$attribute:meta])* fn $name:ident($($arg:ident: $type:ty),*) $(-> $output:ty)?;)+) => {$(
        $(#[$attribute])*
        #[inline(always)]
        fn $name($($arg: $type),*) $(-> $output)? {
            // SAFETY: The helper is given no pointer, and can be called with any values.
            unsafe { abi::$name($($arg),*) }
        }
    )+};
}

safe_helpers! {
    fn safefetch_call_is_exempt() -> bool;
    fn safefetch_charge(bytes: i64) -> abi::safefetch_usage;
    fn safefetch_hash_key() -> *const u64;
    fn safefetch_prevented(addr: u64, len: usize);
    #[cfg(CONFIG_SAFEFETCH_STATS)]
    fn safefetch_count(counter: u32);
    #[cfg(CONFIG_SAFEFETCH_STATS)]
    fn safefetch_count_fetch(bytes: usize);
    #[cfg(CONFIG_SAFEFETCH_STATS)]
    fn safefetch_count_scope(bytes: usize);
    #[cfg(CONFIG_SAFEFETCH_DETECT)]
    fn safefetch_detect_tag() -> u32;
    #[cfg(CONFIG_SAFEFETCH_PROFILE)]
    fn safefetch_profile(metric: abi::safefetch_metric, value: usize);
}

/// Returns the index of a parameter in `safefetch_params`, unless this kernel lacks it.
#[inline(always)]
fn index(param: Param) -> Option<abi::safefetch_param> {
    let (index, present) = match param {
        Param::Generation => (abi::SAFEFETCH_GENERATION, true),
        Param::Enabled => (abi::SAFEFETCH_ENABLED, true),
        Param::Observe => (abi::SAFEFETCH_OBSERVE, true),
        Param::Compare => (abi::SAFEFETCH_COMPARE, true),
        Param::AnyExempt => (abi::SAFEFETCH_ANY_EXEMPT, true),
        Param::TreeThreshold => (abi::SAFEFETCH_TREE_THRESHOLD, true),
        Param::DataBuffer => (abi::SAFEFETCH_DATA_BUFFER, true),
        Param::MetaBuffer => (abi::SAFEFETCH_META_BUFFER, true),
        Param::ControlBudget => (abi::SAFEFETCH_CONTROL_BUDGET, true),
        Param::BulkBudget => (abi::SAFEFETCH_BULK_BUDGET, true),
        Param::IterBudget => (abi::SAFEFETCH_ITER_BUDGET, true),
        Param::CopyBudget => (abi::SAFEFETCH_COPY_BUDGET, true),
        Param::UserPercent => (abi::SAFEFETCH_USER_PERCENT, true),
        Param::TotalPercent => (abi::SAFEFETCH_TOTAL_PERCENT, true),
        Param::Strict => (abi::SAFEFETCH_STRICT, true),
        Param::Elide => (abi::SAFEFETCH_ELIDE, true),
        Param::Pin => (abi::SAFEFETCH_PIN, cfg!(CONFIG_SAFEFETCH_PIN)),
        Param::PinMin => (abi::SAFEFETCH_PIN_MIN, true),
        Param::Snapshot => (abi::SAFEFETCH_SNAPSHOT, cfg!(CONFIG_SAFEFETCH_SNAPSHOT)),
        Param::SnapshotMin => (abi::SAFEFETCH_SNAPSHOT_MIN, true),
        Param::Detect => (abi::SAFEFETCH_DETECT, cfg!(CONFIG_SAFEFETCH_DETECT)),
        Param::Monitor => (abi::SAFEFETCH_MONITOR, cfg!(CONFIG_SAFEFETCH_MONITOR)),
        #[cfg(CONFIG_SAFEFETCH_TEST)]
        Param::Profile => (abi::SAFEFETCH_PROFILE, true),
        #[cfg(CONFIG_SAFEFETCH_TEST)]
        Param::Poison => (abi::SAFEFETCH_POISON, true),
        #[cfg(CONFIG_SAFEFETCH_ABLATIONS)]
        Param::AblateHeads => (abi::SAFEFETCH_ABLATE_HEADS, true),
        #[cfg(CONFIG_SAFEFETCH_ABLATIONS)]
        Param::AblateRegions => (abi::SAFEFETCH_ABLATE_REGIONS, true),
        #[cfg(not(CONFIG_SAFEFETCH_ABLATIONS))]
        _ => return None,
    };
    present.then_some(index)
}

/// What one cache has been charged.
pub(crate) struct Account(usize);

impl safefetch::Account for Account {
    const NEW: Self = Self(0);

    #[inline]
    fn set(&mut self, bytes: usize) -> Usage {
        let change = bytes.wrapping_sub(self.0) as i64;
        self.0 = bytes;
        let abi::safefetch_usage { user, total, ram } = safefetch_charge(change);
        Usage { user, total, ram }
    }
}

impl Drop for Account {
    #[inline]
    fn drop(&mut self) {
        if self.0 != 0 {
            safefetch::Account::set(self, 0);
        }
    }
}

/// The machine that the kernel runs on.
pub(crate) struct Kernel;

impl Platform for Kernel {
    type Boxed<T: ?Sized> = Block<T>;
    type Buffer = Buffer;
    type PinnedPage = PinnedPage;
    type Promise = Promise;
    #[cfg(CONFIG_SAFEFETCH_SNAPSHOT)]
    type Frozen = crate::snapshot::Frozen;
    #[cfg(not(CONFIG_SAFEFETCH_SNAPSHOT))]
    type Frozen = core::convert::Infallible;
    type Destination<'a> = Destination<'a>;
    type Account = Account;

    #[inline(always)]
    fn boxed<T>(need: Need, init: impl FnOnce() -> T) -> Option<Block<T>> {
        Block::new(need, init)
    }

    #[inline(always)]
    fn array<T>(need: Need, len: usize, init: impl FnMut() -> T) -> Option<Block<[T]>> {
        Block::array(need, len, init)
    }

    #[inline(always)]
    fn buffer(need: Need, capacity: usize) -> Option<Buffer> {
        Buffer::new(need, capacity)
    }

    #[inline(always)]
    fn read(addr: u64, into: &mut [u8]) -> usize {
        // SAFETY: A slice is valid for writes of its length.
        unsafe { read_user(into.as_mut_ptr(), addr, into.len()) }
    }

    #[inline(always)]
    fn freeze(_start: u64, _pages: usize) -> Option<(Self::Frozen, usize)> {
        #[cfg(CONFIG_SAFEFETCH_SNAPSHOT)]
        return Self::Frozen::new(_start, _pages);
        #[cfg(not(CONFIG_SAFEFETCH_SNAPSHOT))]
        None
    }

    #[inline(always)]
    fn differs(addr: u64, bytes: &[u8]) -> Option<bool> {
        // SAFETY: The helper takes any user address, and only reads the slice.
        let differs = unsafe { abi::safefetch_differs(bytes.as_ptr().cast(), addr, bytes.len()) };
        (differs >= 0).then_some(differs != 0)
    }

    #[inline(always)]
    fn copy(to: &mut [u8], from: &[u8]) {
        let from = from.get(..to.len()).unwrap_or(from);
        safefetch::Destination::put(&mut Destination::from(to), 0, from);
    }

    #[inline(always)]
    fn hide(mut value: u64) -> u64 {
        // SAFETY: There is no instruction.
        unsafe {
            asm!("/* {0} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
        };
        value
    }

    fn key() -> &'static Key {
        // SAFETY: The helper returns `KEY_WORDS` static words, which never change again.
        unsafe { &*safefetch_hash_key().cast::<Key>() }
    }

    #[inline(always)]
    fn param(param: Param) -> u32 {
        type Params = [AtomicU32; abi::SAFEFETCH_NR_PARAMS as usize];
        // Taking the address reads nothing, but Rust 1.78 wants it inside the block.
        #[allow(clippy::multiple_unsafe_ops_per_block)]
        // SAFETY: The array is static, and C writes each element with a single store.
        let params = unsafe { &*addr_of!(abi::safefetch_params).cast::<Params>() };
        let value = index(param).and_then(|index| params.get(index as usize));
        value.map_or(0, |value| value.load(Acquire))
    }

    #[inline(always)]
    fn call_is_exempt() -> bool {
        safefetch_call_is_exempt()
    }

    #[inline(always)]
    fn count(_counter: Counter) {
        #[cfg(CONFIG_SAFEFETCH_STATS)]
        safefetch_count(_counter as u32);
    }

    #[inline(always)]
    fn count_fetch(_bytes: usize) {
        #[cfg(CONFIG_SAFEFETCH_STATS)]
        safefetch_count_fetch(_bytes);
    }

    fn count_scope(_bytes: usize) {
        #[cfg(CONFIG_SAFEFETCH_STATS)]
        safefetch_count_scope(_bytes);
    }

    #[cold]
    fn report(reason: Counter) {
        Self::count(reason);
        // SAFETY: The helper takes null or a string, which it only reads.
        unsafe { abi::safefetch_refusal(reason.advice().map_or(ptr::null(), CStr::as_ptr).cast()) };
    }

    #[cold]
    fn prevented(addr: u64, len: usize) {
        Self::count(Counter::Prevented);
        safefetch_prevented(addr, len);
    }

    fn profile(_metric: Metric, _value: usize) {
        #[cfg(CONFIG_SAFEFETCH_PROFILE)]
        safefetch_profile(crate::testing::metric(_metric), _value);
    }

    #[inline(always)]
    fn tag() -> u32 {
        #[cfg(CONFIG_SAFEFETCH_DETECT)]
        return safefetch_detect_tag();
        #[cfg(not(CONFIG_SAFEFETCH_DETECT))]
        0
    }

    #[inline(always)]
    fn fetched_again(_overlap: Overlap, _bytes: Option<&[u8]>) {
        #[cfg(CONFIG_SAFEFETCH_DETECT)]
        {
            let overlap = abi::safefetch_overlap {
                addr: _overlap.addr,
                bytes: _bytes.map_or(ptr::null(), <[u8]>::as_ptr),
                len: _bytes.map_or(_overlap.len, <[u8]>::len),
                offset: _overlap.offset,
                first: _overlap.tags.0,
                second: _overlap.tags.1,
                iterator: _overlap.kind.class(0) == safefetch::Class::Iter,
                string: _overlap.kind == safefetch::Kind::String,
            };
            // SAFETY: The helper takes null or `len` bytes, which it only reads during the call, and
            // checks the tags.
            unsafe { abi::safefetch_fetched_again(&overlap) };
        }
    }
}
