// SPDX-License-Identifier: GPL-2.0

//! What a replay does to live memory.
//!
//! It reads each page that the fetch would have read without SafeFetch, and ends where that fails.
//! Code that touches a page in order to fault it in depends on the first, and its retry loop ends
//! only because of the second. The same read notices a race that the replay has stopped.

use crate::{spans::rest_of_page, Counter, Param, Platform};

/// What live memory has where bytes are replayed.
pub(crate) struct Touched {
    /// How many of them come before a fault.
    pub(crate) readable: usize,
    /// Whether those were seen to differ.
    pub(crate) changed: bool,
}

/// Reads memory under the `bytes` at `addr`: all of it to `compare`, or else a byte of each page.
#[inline(always)]
pub(crate) fn touch<P: Platform>(addr: u64, bytes: &[u8], compare: bool) -> Touched {
    let compare = compare && Param::Compare.is_set::<P>();
    let (mut readable, mut changed) = (0, false);
    while let Some(rest @ [_, ..]) = bytes.get(readable..) {
        let at = addr.wrapping_add(readable as u64);
        let len = rest_of_page(at as usize).min(rest.len());
        let part = rest.get(..if compare { len } else { 1 });
        let Some(differs) = part.and_then(|part| P::differs(at, part)) else {
            break;
        };
        changed |= compare && differs;
        readable = readable.wrapping_add(len);
    }
    Touched { readable, changed }
}

/// Touches and counts a fetch that is replayed whole, and returns those of its `bytes` that it gets.
#[inline(never)]
pub(crate) fn hit<P: Platform>(addr: u64, bytes: &[u8]) -> &[u8] {
    let Touched { readable, changed } = touch::<P>(addr, bytes, true);
    if readable != 0 {
        P::count(Counter::Hit);
    }
    if changed {
        P::prevented(addr, readable);
    }
    P::count_fetch(readable);
    bytes.get(..readable).unwrap_or(bytes)
}
