// SPDX-License-Identifier: GPL-2.0

//! The current task, and the guard that is the only way to its workspace.

use crate::{
    abi::{self, FromC},
    kernel::Kernel,
    memory::Block,
};
use core::{
    cell::UnsafeCell,
    mem::{offset_of, size_of},
    ops::{Deref, DerefMut},
    sync::atomic::{
        compiler_fence, AtomicBool,
        Ordering::{Relaxed, SeqCst},
    },
};
use safefetch::{Gates, Obstacle, Scope, Task, Workspace};

const PROBE: usize = abi::SAFEFETCH_PROBE as usize;

type Home = Option<Block<Workspace<Kernel>>>;

/// The start of `struct safefetch_task`.
///
/// # Invariants
///
/// `busy` is set while there is a [`Guard`], and nothing else reaches `home`.
#[repr(C)]
struct Shared {
    gates: Gates,
    home: UnsafeCell<Home>,
    busy: AtomicBool,
}

const _: () = {
    use abi::safefetch_task as C;
    assert!(offset_of!(Gates, state) == offset_of!(C, state));
    assert!(offset_of!(Gates, detached) == offset_of!(C, detached));
    assert!(offset_of!(Gates, watch_start) == offset_of!(C, watch_start));
    assert!(offset_of!(Gates, watch_len) == offset_of!(C, watch_len));
    assert!(offset_of!(Shared, home) == offset_of!(C, workspace));
    assert!(offset_of!(Shared, busy) == offset_of!(C, busy));
    assert!(size_of::<Shared>() <= offset_of!(C, charged));
    // This is all the memory that a thread keeps between system calls.
    let long_list = safefetch::LIST_CAPACITY > 63;
    assert!(long_list || size_of::<Workspace<Kernel>>() <= safefetch::PAGE_SIZE);
};

/// The task that is running on this CPU. It is neither `Send` nor `Sync`.
#[derive(Clone, Copy)]
pub(crate) struct Current {
    shared: &'static Shared,
    interrupted: usize,
}

impl FromC for Scope<Current> {
    type Raw = *mut abi::safefetch_task;

    /// # Safety
    ///
    /// `task` must belong to the current task, and have started as zeros.
    #[inline(always)]
    unsafe fn from_c(task: Self::Raw, interrupted: usize) -> Self {
        // SAFETY: The layouts agree, as asserted above, and zeros are a valid value. Every field is
        // a cell, so the gates may read and write theirs. The task outlives the export that it runs.
        let shared = unsafe { &*task.cast::<Shared>() };
        Self(Current {
            shared,
            interrupted,
        })
    }
}

impl Task for Current {
    type Platform = Kernel;
    type Guard = Guard;

    #[inline(always)]
    fn gates(&self) -> &Gates {
        &self.shared.gates
    }

    #[inline(always)]
    fn enter(&self) -> Result<Guard, Obstacle> {
        match self.interrupted {
            0 => self.intrude().ok_or(Obstacle::Busy),
            PROBE => Err(Obstacle::Probe),
            _ => Err(Obstacle::Interrupt),
        }
    }

    #[inline(always)]
    fn intrude(&self) -> Option<Guard> {
        // Only this task and what interrupts it come here. An interrupt between the load and the
        // store has dropped its own guard by the time that it returns.
        if self.shared.busy.load(Relaxed) {
            return None;
        }
        // INVARIANT: There is no other guard, and whatever runs from here on sees this one.
        self.shared.busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        Some(Guard(self.shared))
    }
}

/// The use of a task's workspace. Whatever runs under it, such as a page fault, finds the task busy.
pub(crate) struct Guard(&'static Shared);

impl Deref for Guard {
    type Target = Home;

    #[inline(always)]
    fn deref(&self) -> &Home {
        // SAFETY: By the invariant of `Shared`, only this guard reaches the cell.
        unsafe { &*self.0.home.get() }
    }
}

impl DerefMut for Guard {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Home {
        // SAFETY: By the invariant of `Shared`, only this guard reaches the cell.
        unsafe { &mut *self.0.home.get() }
    }
}

impl Drop for Guard {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.0.busy.store(false, Relaxed);
    }
}
