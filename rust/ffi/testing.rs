// SPDX-License-Identifier: GPL-2.0

//! The export that only test kernels have.

use crate::{abi, Cache};
use safefetch::Corruption;

abi::check_exports!(safefetch_cache_check);

/// Damages the range at `addr` if `how` says so, then checks the invariants.
///
/// # Safety
///
/// `cache` must be held, as `exports.rs` defines it.
#[no_mangle]
unsafe extern "C" fn safefetch_cache_check(
    cache: *mut abi::safefetch_cache,
    how: abi::safefetch_corruption,
    addr: u64,
) -> abi::safefetch_summary {
    // SAFETY: A held cache is valid, and this is the only reference to it.
    let cache = unsafe { &mut *cache.cast::<Cache>() };
    match how {
        abi::SAFEFETCH_CORRUPT_ORDER => cache.corrupt(addr, Corruption::Order),
        abi::SAFEFETCH_CORRUPT_EMPTY => cache.corrupt(addr, Corruption::Empty),
        abi::SAFEFETCH_CORRUPT_STORAGE => cache.corrupt(addr, Corruption::Storage),
        abi::SAFEFETCH_CORRUPT_LENGTH => cache.corrupt(addr, Corruption::Length),
        _ => false,
    };
    let summary = cache.check();
    let sound = summary.is_some();
    let summary = summary.unwrap_or_default();
    abi::safefetch_summary {
        sound,
        ranges: summary.ranges,
        bytes: summary.bytes,
        pins: summary.pins,
        height: summary.height,
        spent: summary.spent,
    }
}
