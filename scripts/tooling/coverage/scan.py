# SPDX-License-Identifier: GPL-2.0
"""Find the code in a kernel tree that uses a raw primitive."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tooling.host import Failure
from tooling.tree import OUR_DIR

from . import definitions

# Not part of an x86-64 kernel, or only of one that is built for testing.
IGNORED = re.compile(
    rf"(Documentation|samples|scripts|tools|arch/(?!x86/)\w+|arch/x86/um"
    rf"|{OUR_DIR}/(c-glue/include|kunit-tests|selftests|rust/ffi/tests))/"
    r"|arch/x86/(lib/\w+|include/asm/checksum|kernel/vm86)_32\."
)
# get_user() and put_user() paste the names of their stubs together. Count that as __get_user_1.
PASTED_CALL = '"call __" #fn'
# "stac" is also in the names of sound chips, so it counts only as a call or an instruction.
IDENTIFIER = re.compile(rf'{PASTED_CALL}|(?!stac\b(?!\s*([(;"\\]|$)))\b\w+', re.M)


@dataclass(frozen=True)
class Site:
    path: str
    function: str
    primitives: frozenset[str]
    body: str
    # Where in the body its first and last uses of a primitive begin.
    first: int
    last: int

    @property
    def key(self) -> str:
        return f"{self.path}:{self.function}"


def candidates(tree: Path, primitives: Collection[str]) -> list[str]:
    suffixes = [f"--include=*.{suffix}" for suffix in ("c", "h", "S", "rs")]
    result = subprocess.run(
        ["grep", "-rlwF", *suffixes, "-e", "\n".join(primitives)],
        cwd=tree,
        env=os.environ | {"LC_ALL": "C"},
        stdout=subprocess.PIPE,
        text=True,
    )
    if result.returncode > 1:
        raise Failure(f"cannot search {tree}")
    return sorted(path for path in result.stdout.splitlines() if not IGNORED.match(path))


def names(code: str) -> Iterator[tuple[int, str]]:
    """Yield the identifiers in code, each after its offset."""
    for match in IDENTIFIER.finditer(code):
        yield match.start(), "__get_user_1" if match[0] == PASTED_CALL else match[0]


def sites(tree: Path, primitives: Collection[str]) -> Iterator[Site]:
    """Yield each definition that uses a primitive or is one."""
    for path in candidates(tree, primitives):
        source = (tree / path).read_text(errors="replace")
        for definition in definitions.split(source, path.endswith(".S")):
            found = [(start, name) for start, name in names(definition.body) if name in primitives]
            if found or definition.name in primitives:
                first, last = (found[0][0], found[-1][0]) if found else (0, 0)
                used = frozenset(name for _, name in found)
                yield Site(path, definition.name, used, definition.body, first, last)
