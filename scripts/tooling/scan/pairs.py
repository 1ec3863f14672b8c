# SPDX-License-Identifier: GPL-2.0
"""Read the kernel's table of double fetches, and sum it by place in the source."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tooling.host import Failure

HEADER = "count\tchanged\tbytes\tsyscall\tfirst\tsecond"
# The file double_fetch_details has these too.
DETAILS = "\taliased\toffset\tsize\tprocess"
# The marks that can end the name of a system call, and why each is not protected.
UNPROTECTED = {
    "pinned": "the second site takes the pages, and can read them live",
    "worker": "a kernel thread made both fetches",
}


@dataclass(frozen=True)
class Example:
    """The first overlap of a pair."""

    offset: int
    size: int
    process: str


@dataclass(frozen=True)
class Row:
    """A line of the debugfs file double_fetches. The sites are as %pS prints them."""

    count: int
    changed: int
    bytes: int
    syscall: str
    first: str
    second: str
    aliased: int = 0
    example: Example | None = None
    unprotected: str | None = None


@dataclass(frozen=True)
class Site:
    function: str
    file: str | None = None
    line: int | None = None
    # The kernel's name for the site, if its line is unknown.
    symbol: str | None = None

    def __str__(self) -> str:
        return self.symbol or f"{self.file}:{self.line} {self.function}".rstrip()


@dataclass
class Pair:
    first: Site
    second: Site
    syscalls: list[str] = field(default_factory=list)
    count: int = 0
    changed: int = 0
    bytes: int = 0
    # Why the pair is harmless, if a suppression says so.
    reason: str | None = None
    # How often the program seemed to have passed one buffer twice.
    aliased: int = 0
    example: Example | None = None
    # A key of UNPROTECTED, if SafeFetch would not stop a race here.
    unprotected: str | None = None

    @property
    def suppressed(self) -> bool:
        """No suppression hides that bytes changed."""
        return bool(self.reason) and not self.changed


def parse_row(cells: Mapping[str, str]) -> Row:
    count, changed, size = (int(cells[name]) for name in ("count", "changed", "bytes"))
    mark = next((mark for mark in UNPROTECTED if cells["syscall"].endswith(f"({mark})")), None)
    syscall = cells["syscall"].removesuffix("(pinned)")
    row = Row(count, changed, size, syscall, cells["first"], cells["second"], unprotected=mark)
    if "process" not in cells:
        return row
    example = Example(int(cells["offset"]), int(cells["size"]), cells["process"])
    return replace(row, aliased=int(cells["aliased"]), example=example)


def read_table(path: Path) -> tuple[list[Row], int]:
    """Return the rows, and the number of fetches that the kernel had no room for."""
    lines = path.read_text(errors="replace").splitlines()
    lost = lines[0].removeprefix("lost\t") if lines else ""
    if not lost.isdecimal() or lines[1:2] not in ([HEADER], [HEADER + DETAILS]):
        raise Failure(f"{path} is not a copy of /sys/kernel/debug/safefetch/double_fetches")
    rows = []
    for number, line in enumerate(lines[2:], start=3):
        try:
            rows.append(parse_row(dict(zip(lines[1].split(), line.split("\t"), strict=True))))
        except ValueError:
            raise Failure(f"{path}:{number}: expected {', '.join(lines[1].split())}") from None
    return rows, int(lost)


def merge(rows: Iterable[Row], sites: Mapping[str, Site]) -> list[Pair]:
    """One line of source can be many sites in the binary. The commonest pair comes first."""
    pairs: dict[tuple[Site, Site], Pair] = {}
    for row in rows:
        key = sites[row.first], sites[row.second]
        pair = pairs.setdefault(key, Pair(*key))
        pair.syscalls = sorted({*pair.syscalls, row.syscall})
        pair.count += row.count
        pair.changed += row.changed
        pair.bytes += row.bytes
        pair.aliased += row.aliased
        pair.example = pair.example or row.example
        pair.unprotected = pair.unprotected or row.unprotected
    return sorted(pairs.values(), key=lambda pair: (-pair.count, str(pair.first), str(pair.second)))
