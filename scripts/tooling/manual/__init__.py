# SPDX-License-Identifier: GPL-2.0
"""The kernel's Documentation/, made from the manual. markdown.py says how to mark its text."""

from collections.abc import Collection
from pathlib import Path

from tooling.host import Failure

from . import reference, rst
from .markdown import PARTS
from .pages import SECCOMP, SECURITY_INDEX
from .sphinx import build

__all__ = ["EDITED", "build", "render"]

BOOT_PARAMETERS = Path("Documentation/admin-guide/kernel-parameters.txt")
EDITED = [BOOT_PARAMETERS, SECURITY_INDEX, SECCOMP]


def inserted(file: Path, text: str, before: str) -> str:
    head, found, rest = file.read_text().partition(f"\n\n{before}")
    if not found:
        raise Failure(f"{file} has no paragraph that starts with {before!r}, to put ours before")
    return f"{head}\n\n{text}\n{before}{rest}"


def render(pristine: Path, parts: Collection[str]) -> dict[Path, str]:
    """Return the whole text of each file that a tree with these parts adds or edits."""
    if unknown := set(parts) - set(PARTS):
        raise Failure(f"no part is named {', '.join(sorted(unknown))}: choose {', '.join(PARTS)}")
    if PARTS[0] not in parts:
        raise Failure(f"every other part needs the part {PARTS[0]}")

    files = rst.render(parts) | reference.abi_files(parts)
    entries = reference.boot_parameters(parts)
    files[BOOT_PARAMETERS] = inserted(pristine / BOOT_PARAMETERS, entries, "\tsched_")
    files[SECURITY_INDEX] = (pristine / SECURITY_INDEX).read_text() + "   safefetch/index\n"
    if SECCOMP in files:
        files[SECCOMP] = inserted(pristine / SECCOMP, files[SECCOMP], "Sysctls\n=")
    return files
