# SPDX-License-Identifier: GPL-2.0
"""Which object compiles a file, and whether a build has."""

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
    patterns = "\n".join(f"/{source}" for source in sources)
    command = ["grep", "-rhoF", "--include=.*.cmd", "-e", patterns, *map(str, records)]
    named = set(subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.split())
    return sorted(source for source in sources if f"/{source}" not in named)


def object_for(source: Path) -> Path | None:
    user = Path(USERS.get(str(source), source))
    return user.with_suffix(".o") if user.suffix in (".c", ".S") else None
