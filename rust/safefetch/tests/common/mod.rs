// SPDX-License-Identifier: GPL-2.0

//! What the tests share: mocks of the kernel's side, a seeded generator and the model.

pub mod model;
pub mod platform;
pub mod rig;
pub mod rng;
pub mod user;
pub mod workload;

use safefetch::{Kind, Limits, Request, LIST_CAPACITY, PAGE_SIZE};

/// An ordinary, page-aligned user address.
pub const BASE: u64 = 0x7f00_0000_0000;

/// [`PAGE_SIZE`] as a distance between addresses.
pub const PAGE: u64 = PAGE_SIZE as u64;

pub const KINDS: [Kind; 5] = [
    Kind::Copy,
    Kind::Control,
    Kind::Iter,
    Kind::String,
    Kind::Zeros,
];

/// The limits of the design, with pinning on.
pub const LIMITS: Limits = Limits {
    threshold: LIST_CAPACITY,
    data_buffer: PAGE_SIZE,
    meta_buffer: PAGE_SIZE,
    budgets: [64 << 20, 16 << 20, 16 << 20],
    pin_min: PAGE_SIZE,
    elide: true,
    ..Limits::NONE
};

pub fn request(kind: Kind, addr: u64, len: usize) -> Request<u8> {
    Request {
        addr,
        len,
        kind,
        once: false,
        tag: 0,
    }
}

pub fn copy(addr: u64, len: usize) -> Request<u8> {
    request(Kind::Copy, addr, len)
}
