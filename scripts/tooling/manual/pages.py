# SPDX-License-Identifier: GPL-2.0
"""Which text of the manual goes into which of the kernel's pages."""

from dataclasses import dataclass
from pathlib import Path

DIRECTORY = Path("Documentation/security/safefetch")
INDEX = DIRECTORY / "index.rst"
SECURITY_INDEX = Path("Documentation/security/index.rst")
SECCOMP = Path("Documentation/userspace-api/seccomp_filter.rst")


@dataclass(frozen=True)
class Page:
    """A file of docs/, or the section at an anchor, which then appears on no other page."""

    path: Path
    source: str
    anchor: str = ""
    title: str = ""
    # Headers whose kernel-doc ends the page, each with the part that it comes with.
    headers: tuple[tuple[str, str], ...] = ()


PAGES = (
    Page(DIRECTORY / "guarantee.rst", "guarantee.md"),
    Page(DIRECTORY / "parameters.rst", "parameters.md"),
    Page(
        DIRECTORY / "api.rst",
        "contributing.md",
        "hook-or-opt-out-a-site",
        "Writing code that reads user memory",
        (
            ("include/linux/safefetch.h", "least"),
            ("include/linux/safefetch_uaccess.h", "least"),
            ("include/linux/safefetch_scope.h", "least"),
            ("include/linux/safefetch_iter.h", "elision"),
        ),
    ),
    Page(DIRECTORY / "architecture.rst", "architecture.md"),
    Page(DIRECTORY / "safety.rst", "safety.md"),
    Page(DIRECTORY / "detector.rst", "detector.md"),
    Page(DIRECTORY / "monitors.rst", "monitors.md"),
    Page(
        SECCOMP,
        "monitors.md",
        "seccomp-supervisors",
        "Reading and Replacing Arguments with SafeFetch",
        (("include/uapi/linux/safefetch_monitor.h", "monitors"),),
    ),
)

# This follows the README's first paragraph in the index. It holds only in the kernel's tree.
ABOUT_THE_TREE = """\
``CONFIG_SAFEFETCH`` needs x86-64 and ``CONFIG_RUST``, and builds with GCC or
clang. These pages name its files from ``security/safefetch/``.
``CONFIG_SAFEFETCH_KUNIT_TEST`` builds the KUnit suites, and the selftests are
in ``tools/testing/selftests/safefetch/``.
"""
