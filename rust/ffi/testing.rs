// SPDX-License-Identifier: GPL-2.0

//! What only test kernels have.

use crate::{abi::export, bindings, platform::Current};
use safefetch::{Corruption, Scope};

#[cfg(CONFIG_SAFEFETCH_PROFILE)]
const _: () = {
    use safefetch::Metric;

    assert!(Metric::FetchBytes as u32 == bindings::SAFEFETCH_FETCH_BYTES);
    assert!(Metric::PinnedBytes as u32 == bindings::SAFEFETCH_PINNED_BYTES);
};

export! {
    fn safefetch_scope_check(how: bindings::safefetch_corruption, addr: u64, task + context: Current<'_>) -> bindings::safefetch_summary {
        let how = match how {
            bindings::SAFEFETCH_CORRUPT_ORDER => Some(Corruption::Order),
            bindings::SAFEFETCH_CORRUPT_EMPTY => Some(Corruption::Empty),
            bindings::SAFEFETCH_CORRUPT_STORAGE => Some(Corruption::Storage),
            bindings::SAFEFETCH_CORRUPT_LENGTH => Some(Corruption::Length),
            _ => None,
        };
        let summary = Scope(task).check(how.map(|how| (addr, how)));
        let sound = summary.is_some();
        let summary = summary.unwrap_or_default();
        bindings::safefetch_summary {
            sound,
            ranges: summary.ranges,
            bytes: summary.bytes,
            hashed: summary.hashed,
            pins: summary.pins,
            height: summary.height,
            spent: summary.spent.0,
        }
    }
}
