# SPDX-License-Identifier: GPL-2.0
"""How much of a user's modules a scan has seen, and what of them no scan can see."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .binary import Binary, is_helper
from .modules import Modules
from .pairs import Site
from .source_lines import SourceLines

MAPS = "maps memory to user space, which can change it at any time"
LIVE = "reads live memory"
# What a call hides from the detector, by the start of the name that it calls.
BLIND_CALLS = {
    MAPS: r"(io_)?remap_(pfn|vmalloc)_range|vmf?_(insert|map|iomap)_|dma_mmap_|mmap_action_",
    "takes user pages, whose bytes it can then read any number of times": (
        r"(get|pin)_user_pages|iov_iter_(get|extract)_|extract_iter_to_sg|hmm_range_fault"
        r"|get_vaddr_frames|ib_umem_get|blk_rq_map_user|vfio_pin_pages"
    ),
    "reads another address space": r"access_(process|remote)_vm",
    LIVE: r"safefetch_pause|\w+_user_(nofault|nmi)|kernel::uaccess::.*::read_fresh",
    "reads without recording": r"safefetch_set_once",
    "forgets what it has fetched": r"safefetch_(restart|request_end)",
}
# The same for source text that leaves no call behind.
BLIND_TEXT = {
    MAPS: r"\.mmap(_prepare)?\s*=|\bfn mmap\b",
    LIVE: r"\b(safefetch_raw_block|unsafe_try_cmpxchg_user)\(",
}
# The helpers that fetch nothing.
NO_FETCH = re.compile(r"kstrto(?!.*_from_user)|\w+_kernel(_|$)(?<!move_addr_to_kernel)")
RUST_FETCH = re.compile(r"::(read(_\w+)?|strcpy\w+|copy_from_iter\w*)$")


@dataclass(frozen=True)
class Blind:
    site: Site
    what: str


@dataclass(frozen=True)
class Reach:
    reached: list[Site]
    unreached: list[Site]
    unseen: list[Blind]


def hidden_by(function: str) -> str | None:
    name = function.lstrip("_").removeprefix("rust_helper_")
    return next((what for what, names in BLIND_CALLS.items() if re.match(names, name)), None)


def fetches(function: str) -> bool:
    if "::" in function:
        return is_helper(function) and bool(RUST_FETCH.search(function))
    return is_helper(function) and not NO_FETCH.match(function)


def calls(module: Path, lines: SourceLines) -> Iterator[tuple[Site, str | None]]:
    """Yield each site that fetches, with None, and each that hides something, with what."""
    with tempfile.TemporaryDirectory(prefix="safefetch-scan.") as scratch:
        binary = Binary(module, Path(scratch))
        found = [call for call in binary.calls() if hidden_by(call[2]) or fetches(call[2])]
        sites = binary.sites([address for address, _, _ in found])
    for site, (_, caller, name) in zip(sites, found, strict=True):
        lineless = Site(caller, symbol=f"{caller}, in a call of {name} that has no line")
        yield lines.in_source(site) if site else lineless, hidden_by(name)


def blind_text(source: Path) -> Iterator[Blind]:
    for path in source.rglob("*"):
        if path.suffix in (".c", ".h", ".rs") and path.is_file():
            for number, line in enumerate(path.read_text(errors="replace").split("\n"), start=1):
                for what, pattern in BLIND_TEXT.items():
                    if re.search(pattern, line):
                        yield Blind(Site("", str(path), number), what)


def place(site: Site) -> tuple[str, int, str]:
    return site.file or "", site.line or 0, str(site)


def measure(modules: Modules, lines: SourceLines, symbols: Iterable[str]) -> Reach:
    """Compare the modules' code with the symbols of the kernel's file fetch_sites."""
    found = {call for module in modules.files() for call in calls(module, lines)}
    unseen = {Blind(site, what) for site, what in found if what} | set(blind_text(modules.source))
    # The detector is not shown a read that is live, nor every use of pages.
    live = {blind.site for blind in unseen if blind.what == LIVE}
    sites = {site for site, what in found if not what} - live
    tags = tuple(map(Modules.tag, modules.files()))
    own = {symbol for symbol in symbols if symbol.endswith(tags)}
    reached = set(lines.resolve(own).values()) - ({blind.site for blind in unseen} - sites)
    return Reach(
        sorted(reached, key=place),
        sorted(sites - reached, key=place),
        sorted(unseen, key=lambda blind: (place(blind.site), blind.what)),
    )
