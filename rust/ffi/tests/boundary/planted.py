# SPDX-License-Identifier: GPL-2.0
"""Faults in the boundary. The hostile core must find each, or it proves nothing."""

from dataclasses import dataclass

from edits import Edit


@dataclass(frozen=True)
class Fault:
    name: str
    report: str
    edit: Edit
    sanitizer: str = "address"


def unasked(path: str, function: str, question: str = "safefetch_may_allocate()") -> Edit:
    """Make a helper take its context for granted."""
    return Edit(f"c-glue/{path}", question, "true", within=f"{function}(")


OUT_OF_BOUNDS = "AddressSanitizer: (SEGV|use-after-poison|unknown-crash)"
UNWRITTEN = "MemorySanitizer: use-of-uninitialized-value"
NO_DISABLING = "\n#undef pagefault_enable\n#define pagefault_enable()\n"

FAULTS = [
    Fault(
        "a destination counts bytes that never arrived",
        UNWRITTEN,
        Edit("rust/ffi/user.rs", "skip(arrived)", "skip(len)", within="fn stream("),
        "memory",
    ),
    Fault(
        "a buffer shows bytes that were never written",
        UNWRITTEN,
        Edit("rust/ffi/memory.rs", "rest.fill(MaybeUninit::new(0))", "let _ = rest"),
        "memory",
    ),
    Fault(
        "a copy runs past its space",
        OUT_OF_BOUNDS,
        Edit("rust/ffi/space.rs", "self.len.min(from.len)", "from.len"),
    ),
    Fault(
        "there are two guards",
        "AddressSanitizer: use-after-poison",
        Edit("rust/ffi/task.rs", "self.shared.busy.load(Relaxed)", "false"),
    ),
    Fault(
        "a string is not terminated",
        "a string has no end|" + OUT_OF_BOUNDS,
        Edit("rust/ffi/user.rs", "space.put(&[0])", "let _ = space"),
    ),
    Fault(
        "an empty read looks at the next page",
        "a page that is not held",
        Edit("rust/ffi/user/page.rs", "offset >= PAGE_SIZE", "offset > PAGE_SIZE"),
    ),
    Fault(
        "a shim promises a byte too many",
        OUT_OF_BOUNDS,
        Edit("c-glue/uaccess.c", "from, n, ", "from, n + 1, ", within="pagefault_disable()"),
    ),
    Fault(
        "a user address is not masked",
        "a user access to the kernel",
        Edit("c-glue/arch/x86/raw.c", "mask_user_address(", "("),
    ),
    Fault(
        "a tracer reads another address space",
        "a user access to another address space",
        unasked("monitor/bpf.c", "peek", "nmi_uaccess_okay()"),
    ),
    Fault(
        "a tracer takes page faults",
        "may sleep",
        Edit("c-glue/monitor/bpf.c", "pagefault_disable();", NO_DISABLING, within=" peek("),
    ),
    Fault(
        "an allocation sleeps under a lock",
        r"kmalloc\(\) may sleep",
        Edit("c-glue/memory.c", "faulthandler_disabled()", "false"),
    ),
    Fault("any context allocates", r"kmalloc\(\) enters", unasked("memory.c", "safefetch_alloc")),
    Fault("any context frees", r"kfree\(\) enters", unasked("memory.c", "safefetch_free")),
    Fault("any context pins", r"folio_get\(\) enters", unasked("memory.c", "safefetch_pin")),
    Fault("any context unpins", r"folio_put\(\) enters", unasked("memory.c", "safefetch_unpin")),
    Fault("any context charges", r"free_uid\(\) enters", unasked("memory.c", "safefetch_charge")),
    Fault("any context draws the key", "get_random_once", unasked("memory.c", "_hash_key")),
    Fault("any context looks up a page", "GUP", unasked("snapshot/pages.c", "safefetch_maps")),
    Fault(
        "any context logs",
        r"(printk|WARN)\(\) takes a lock",
        unasked("notice.c", "safefetch_notice", "safefetch_may_lock()"),
    ),
    Fault(
        "memory is freed unwiped",
        "not wiped",
        Edit("c-glue/memory.c", "memset64(block, 0, used / 8);", ""),
    ),
]
