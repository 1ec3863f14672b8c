// SPDX-License-Identifier: GPL-2.0

//! The current task, and the guard that is the only way to its workspace.

use crate::{abi::FromC, bindings, memory::Block};
use core::{
    cell::UnsafeCell,
    mem::{offset_of, size_of},
    sync::atomic::{
        compiler_fence, AtomicBool, AtomicU32, AtomicU64,
        Ordering::{Relaxed, SeqCst},
    },
};

/// The start of `struct safefetch_task`, with a workspace of type `W`.
///
/// C only tests the public fields, so any value will do in them.
///
/// # Invariants
///
/// `busy` is set while there is a [`Guard`], and nothing else reaches `home`.
#[repr(C)]
pub(crate) struct Shared<W> {
    pub(crate) state: AtomicU32,
    pub(crate) stage: AtomicU32,
    pub(crate) watch_start: AtomicU64,
    pub(crate) watch_len: AtomicU64,
    home: UnsafeCell<Option<Block<W>>>,
    busy: AtomicBool,
    pub(crate) detached: AtomicBool,
    /// This is C's own, and is here so that no padding covers it.
    _probes: AtomicU32,
}

// `W` is behind a thin pointer, so the layout does not depend on it.
const _: () = {
    use bindings::safefetch_task as C;
    assert!(offset_of!(Shared<u8>, state) == offset_of!(C, state));
    assert!(offset_of!(Shared<u8>, stage) == offset_of!(C, stage));
    assert!(offset_of!(Shared<u8>, detached) == offset_of!(C, detached));
    assert!(offset_of!(Shared<u8>, watch_start) == offset_of!(C, watch_start));
    assert!(offset_of!(Shared<u8>, watch_len) == offset_of!(C, watch_len));
    assert!(offset_of!(Shared<u8>, home) == offset_of!(C, workspace));
    assert!(offset_of!(Shared<u8>, busy) == offset_of!(C, busy));
    assert!(size_of::<Shared<u8>>() == offset_of!(C, charged));
};

/// The task that is running on this CPU. It is neither `Send` nor `Sync`.
pub(crate) struct Current<'a, W> {
    shared: &'a Shared<W>,
    /// Zero if the caller is the task's own code.
    context: usize,
}

impl<W> Clone for Current<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Current<'_, W> {}

impl<W: 'static> FromC for Current<'_, W> {
    type Raw = *mut bindings::safefetch_task;
    type Within<'a> = Current<'a, W>;

    /// # Safety
    ///
    /// `task` must belong to the current task and have started as zeros. `W` must be the same type
    /// in every call.
    unsafe fn from_c(task: Self::Raw, context: usize, (): &()) -> Current<'_, W> {
        // SAFETY: The layouts agree, as asserted above, and zeros are a valid value. Every field is
        // a cell, so the gates may read and write theirs. A task outlives the calls that it makes.
        let shared = unsafe { &*task.cast::<Shared<W>>() };
        Current { shared, context }
    }
}

impl<'a, W> Current<'a, W> {
    pub(crate) fn shared(self) -> &'a Shared<W> {
        self.shared
    }

    pub(crate) fn context(self) -> usize {
        self.context
    }

    /// Returns the guard, if the caller is the task's own code and nothing else has it.
    pub(crate) fn enter(self) -> Option<Guard<'a, W>> {
        (self.context == 0).then(|| self.lock())?
    }

    /// Shows `look` the workspace in any context, or `None` if something has the guard.
    #[inline(always)]
    pub(crate) fn view<R>(self, look: impl FnOnce(Option<&Option<Block<W>>>) -> R) -> R {
        look(self.lock().as_mut().map(|guard| &*guard.as_mut()))
    }

    fn lock(self) -> Option<Guard<'a, W>> {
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

/// The use of a task's workspace. Whatever runs under it, such as a page fault, finds the task
/// busy.
pub(crate) struct Guard<'a, W>(&'a Shared<W>);

impl<W> AsMut<Option<Block<W>>> for Guard<'_, W> {
    fn as_mut(&mut self) -> &mut Option<Block<W>> {
        // SAFETY: By the invariant of `Shared`, only this guard reaches the cell.
        unsafe { &mut *self.0.home.get() }
    }
}

impl<W> Drop for Guard<'_, W> {
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.0.busy.store(false, Relaxed);
    }
}
