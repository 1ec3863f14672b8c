// SPDX-License-Identifier: GPL-2.0

//! What only test kernels have.

use crate::{
    abi::{self, export},
    task::Current,
};
use safefetch::{Corruption, Scope};

#[cfg(CONFIG_SAFEFETCH_PROFILE)]
pub(crate) fn metric(metric: safefetch::Metric) -> abi::safefetch_metric {
    use safefetch::Metric;

    match metric {
        Metric::FetchBytes => abi::SAFEFETCH_FETCH_BYTES,
        Metric::DoubleFetchBytes => abi::SAFEFETCH_DOUBLE_FETCH_BYTES,
        Metric::ElidedBytes => abi::SAFEFETCH_ELIDED_BYTES,
        Metric::Ranges => abi::SAFEFETCH_RANGES,
        Metric::CachedBytes => abi::SAFEFETCH_CACHED_BYTES,
        Metric::AllocatedBytes => abi::SAFEFETCH_ALLOCATED_BYTES,
        Metric::PinnedBytes => abi::SAFEFETCH_PINNED_BYTES,
    }
}

export! {
    fn safefetch_scope_check(how: abi::safefetch_corruption, addr: u64, scope + irq: Scope<Current>) -> abi::safefetch_summary {
        let how = match how {
            abi::SAFEFETCH_CORRUPT_ORDER => Some(Corruption::Order),
            abi::SAFEFETCH_CORRUPT_EMPTY => Some(Corruption::Empty),
            abi::SAFEFETCH_CORRUPT_STORAGE => Some(Corruption::Storage),
            abi::SAFEFETCH_CORRUPT_LENGTH => Some(Corruption::Length),
            _ => None,
        };
        let summary = scope.check(how.map(|how| (addr, how)));
        let sound = summary.is_some();
        let summary = summary.unwrap_or_default();
        abi::safefetch_summary {
            sound,
            ranges: summary.ranges,
            bytes: summary.bytes,
            folded: summary.folded,
            pins: summary.pins,
            height: summary.height,
            spent: [summary.spent.control, summary.spent.bulk, summary.spent.iter],
        }
    }
}
