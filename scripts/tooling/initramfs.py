# SPDX-License-Identifier: GPL-2.0
"""Pack the initramfs that takes a guest to its command."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .host import CACHE, CHECKOUT, Failure

SCRIPTS = CHECKOUT / "scripts/initramfs"


def command_script(command: str | None, results: Path | None, variables: Sequence[str]) -> str:
    environment = [
        f"PATH={os.environ['PATH']}:/usr/sbin:/sbin",
        f"HOME={Path.home()}",
        f"TERM={'dumb' if command else os.environ.get('TERM', 'vt100')}",
        f"XDG_CACHE_HOME={CACHE.parent}",
        *([f"RESULTS={results}"] if results else []),
        *variables,
    ]
    shell = ["/bin/bash", "-c", command] if command else ["/bin/bash", "-i"]
    start = shlex.join(["env", "-i", *environment, *shell])
    return f"cd {shlex.quote(str(CHECKOUT))} && exec {start}\n"


def pack(
    scratch: Path, command: str | None, results: Path | None, variables: Sequence[str]
) -> Path:
    """Return an archive, made in scratch. Without a command the guest opens a shell."""
    busybox = shutil.which("busybox")
    if not busybox:
        raise Failure("a statically linked busybox is missing: run make setup")
    root = scratch / "root"
    guest = root / "guest"
    guest.mkdir(parents=True)
    shutil.copy(SCRIPTS / "init", root)
    shutil.copy(SCRIPTS / "run", guest)
    shutil.copy(busybox, guest)
    (guest / "command").write_text(command_script(command, results, variables))
    (guest / "visible").write_text("".join(f"{p}\n" for p in (CHECKOUT, CACHE) if p.exists()))
    (guest / "results").write_text(f"{results}\n" if results else "")
    if not command:
        (guest / "interactive").touch()

    archive = scratch / "initramfs"
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    cpio = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", str(archive)]
    subprocess.run(cpio, cwd=root, input=names, text=True, check=True)
    return archive
