// SPDX-License-Identifier: GPL-2.0

//! What no sequence of fetches can show.

#[allow(dead_code)]
#[path = "../../src/range.rs"]
mod range;

use range::{Place, Range};
use safefetch::Events;

/// Only a CPU that has mispredicted a branch asks for such an offset.
#[test]
fn an_offset_outside_a_range_is_masked_to_zero() {
    let range = Range::new(1000, 16, Place::ZERO, ());
    for base in [0, 1 << 63] {
        for addr in base..base + 2000 {
            let inside = (1000..1016).contains(&addr);
            let expected = if inside { addr - 1000 } else { 0 };
            assert_eq!(range.offset_of(addr) as u64, expected, "{addr}");
        }
    }
}

#[test]
fn events_are_a_set_of_bits() {
    use Events as E;
    let all = [
        E::HIT,
        E::PARTIAL_HIT,
        E::CONVERTED,
        E::COPIED,
        E::PINNED,
        E::WROTE,
        E::PIN_ENDED,
        E::ONCE,
        E::STREAMED_BUDGET,
        E::STREAMED_NOMEM,
        E::REFUSED_CONTROL,
        E::REFUSED_BULK,
        E::REFUSED_ITER,
        E::REFUSED_NOMEM,
        E::REFUSED_AGAIN,
        E::BROKEN,
        E::SPILLED,
        E::FOUND,
        E::UNTIED,
    ];
    for (number, event) in all.into_iter().enumerate() {
        assert_eq!(event.bits(), 1 << number);
        assert_eq!(event | event, event);
    }
}
