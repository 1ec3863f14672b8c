// SPDX-License-Identifier: GPL-2.0

//! What safe code can do with the FFI crate's types, whether or not the core does it.

#![allow(unused)]

#[path = "../abi.rs"]
mod abi;
#[path = "../kernel.rs"]
mod kernel;
#[path = "../memory.rs"]
mod memory;
#[path = "../snapshot.rs"]
mod snapshot;
#[path = "../task.rs"]
mod task;
#[path = "../user.rs"]
mod user;

use memory::{Block, Buffer};
use safefetch::{Buffer as _, Destination as _, Need, PAGE_SIZE};
use user::Destination;

// As in `mock.h`.
const USER: u64 = 0x7f00_0000_0000;
const USER_END: u64 = USER + 8 * PAGE_SIZE as u64;
const POISON: u8 = 0xa5;

/// Each of these must fail to compile, whatever the fields are called. One that cannot be moved is named.
macro_rules! forgeries {
    ($($name:literal: $module:ident::$type:ident $(<$parameter:ty>)? $([$field:ident])?,)+) => {$(
        #[cfg(forge = $name)]
        fn forge(real: $module::$type $(<$parameter>)?) {
            let _ = $module::$type { $($field: todo!(),)? ..real };
        }
    )+};
}

forgeries! {
    "Destination": user::Destination,
    "Written": user::Written,
    "PinnedPage": user::PinnedPage,
    "Frozen": snapshot::Frozen [pages],
    "Current": task::Current,
    "Guard": task::Guard,
    "Block": memory::Block<u8>,
    "Buffer": memory::Buffer,
    "Promise": user::Promise,
}

#[test]
fn a_buffer_shows_only_written_bytes() {
    let mut buffer = Buffer::new(Need::Optional, 64).unwrap();
    assert!(buffer.is_empty());
    assert_eq!(buffer.append_user(USER_END - 3, 16), Some(3));
    assert_eq!(buffer[3..], [0; 13]);
    assert_eq!(buffer.append_user(USER, 49), None);
    assert_eq!(buffer.append_user(USER, usize::MAX), None);
    buffer.grow(8);
    assert_eq!(buffer.len(), 16);
    buffer.grow(usize::MAX);
    assert_eq!(buffer.len(), 64);
    assert!(!buffer.contains(&POISON));
}

#[test]
fn an_impossible_allocation_fails() {
    #[repr(align(16))]
    struct Wide(u8);

    assert!(Buffer::new(Need::Optional, 0).is_none());
    assert!(Buffer::new(Need::Optional, (1 << 32) + 8).is_none());
    assert!(Block::array(Need::Optional, usize::MAX / 8 + 2, || 0u64).is_none());
    assert!(Block::new(Need::Optional, || Wide(0)).is_none());
}

#[test]
fn a_block_drops_each_element_once() {
    let shared = std::rc::Rc::new(());
    let block = Block::array(Need::Optional, 5, || shared.clone());
    assert_eq!(std::rc::Rc::strong_count(&shared), 6);
    drop(block);
    assert_eq!(std::rc::Rc::strong_count(&shared), 1);
}

#[test]
fn nothing_is_put_outside_a_destination() {
    let mut bytes = [POISON; 24];
    let mut to = Destination::from(&mut bytes[8..16]);
    for (offset, len) in [(0, 9), (8, 1), (9, 0), (usize::MAX, 2)] {
        assert_eq!(to.put(offset, &[0; 9][..len]), None);
        assert_eq!(to.stream(USER, offset, len), None);
    }
    assert_eq!(to.read_through(USER, &mut [0; 9]), None);
    assert_eq!(to.read_string(USER, &mut [0; 16]), None);
    assert_eq!(bytes, [POISON; 24]);
}
