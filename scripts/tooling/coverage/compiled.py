# SPDX-License-Identifier: GPL-2.0
"""Which object compiles a file, and whether a build has."""

import os
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

# For a header that few files need: one that uses its patched code.
USERS = {
    "arch/x86/include/asm/uaccess.h": "lib/usercopy.c",
    "include/linux/entry-common.h": "arch/x86/kernel/signal.c",
    "include/linux/sched/user.h": "kernel/user.c",
    "arch/x86/kvm/mmu/paging_tmpl.h": "arch/x86/kvm/mmu/mmu.c",
    "drivers/gpu/drm/amd/amdgpu/amdgpu_amdkfd.h": (
        "drivers/gpu/drm/amd/amdgpu/amdgpu_amdkfd_gfx_v8.c"
    ),
}


def left_out(sources: Collection[Path], records: Iterable[Path]) -> list[Path]:
    """Return the sources that none of Kbuild's .cmd files at or below records names."""
    # A file that is included by a relative path is recorded with its "..".
    patterns = "\n".join(f"/{source.name}" for source in sources)
    command = ["grep", "-rhF", "--include=.*.o.cmd", "--include=.bindings.rs.cmd", "-e", patterns]
    found = subprocess.run([*command, *records], stdout=subprocess.PIPE, text=True).stdout
    named = {os.path.normpath(word) for word in set(found.split())}
    return sorted(each for each in sources if not any(n.endswith(f"/{each}") for n in named))


def object_for(source: Path) -> Path | None:
    user = Path(USERS.get(str(source), source))
    return user.with_suffix(".o") if user.suffix in (".c", ".S") else None
