// SPDX-License-Identifier: GPL-2.0

//! What the tests share: a mock of the kernel's side, a seeded generator and the model.

pub mod frozen;
pub mod intruder;
pub mod machine;
pub mod model;
pub mod platform;
pub mod rng;
pub mod task;
pub mod uaccess;
pub mod user;
pub mod workload;

use safefetch::{Kind, Param, PAGE_SIZE};
use uaccess::{Request, Via};

/// An ordinary, page-aligned user address.
pub const BASE: u64 = 0x7f00_0000_0000;

/// [`PAGE_SIZE`] as a distance between addresses.
pub const PAGE: u64 = PAGE_SIZE as u64;

pub const KINDS: [Kind; 6] = [
    Kind::Copy,
    Kind::Control,
    Kind::Iter,
    Kind::IterRest,
    Kind::String,
    Kind::Zeros,
];

/// Parameters under which there is no head and nothing is copied, so every byte is fingerprinted.
pub const NO_COPIES: [(Param, usize); 2] = [(Param::CopyBudget, 0), (Param::AblateRegions, 1)];

pub const fn request(kind: Kind, addr: u64, len: usize) -> Request {
    Request {
        kind,
        addr,
        len,
        via: Via::Plain,
        tag: 0,
    }
}

pub const fn copy(addr: u64, len: usize) -> Request {
    request(Kind::Copy, addr, len)
}

pub const fn iter(addr: u64, len: usize) -> Request {
    request(Kind::Iter, addr, len)
}

pub const fn word(addr: u64, len: usize) -> Request {
    request(Kind::Control, addr, len).via(Via::Word)
}

/// A page of iterator data whose sink allows pins.
pub const fn page(addr: u64) -> Request {
    iter(addr, PAGE_SIZE).via(Via::Pinnable(PAGE_SIZE))
}
