# SPDX-License-Identifier: GPL-2.0
"""The reviewed list of raw sites, and its comparison with the sites of a tree."""

import hashlib
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from tooling import selection
from tooling.host import CHECKOUT, Failure, say
from tooling.kconfig import for_line
from tooling.patches import series
from tooling.tree import Tree

from .scan import Site, sites

SITES = CHECKOUT / "coverage/sites.toml"
GATE = r"\bif \(safefetch_hooks_(?:reads|iter|unsafe)\(\w*\)\)"
LABEL = re.compile(r"(?<=[;}])\s*(\w+):")


@dataclass(frozen=True)
class Exemption:
    reason: str
    uses: Sequence[str]
    sites: Sequence[str]
    # The function by which each site must report what it writes.
    reports: str = ""


@dataclass(frozen=True)
class Verdict:
    subject: str
    note: str
    ok: bool = False


def leaves_block(code: str) -> bool:
    return any(depth < 0 for depth in accumulate((c == "{") - (c == "}") for c in code))


def is_hooked(site: Site, hook: str) -> bool:
    """Tell whether a gate turns off to the hook, and so past every raw access of the site."""
    body = site.body.replace("\\\n", "  ")
    before, raw, after = body[: site.first], body[site.first : site.last], body[site.last :]
    call = rf"\b{hook}\("
    block = rf"\s*\{{(?=[^{{}}]*{call})"
    exits = [r"return\b[^;{}]*", *(f"goto {label}" for label in LABEL.findall(after))]
    forms = [rf"\s*return {call}", rf"{block}(?:[^{{}}]*;)?\s*(?:{'|'.join(exits)});\s*\}}"]
    if not leaves_block(raw):
        forms.append(rf"{block}[^{{}}]*\}} else \{{[^{{}}]*\Z")
    return bool(re.search(rf"{GATE}(?:{'|'.join(forms)})", before))


class Review:
    """The sum of several lists, in which a site has one entry."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.primitives: set[str] = set()
        self.hooks: dict[str, str] = {}
        self.exemptions: list[Exemption] = []
        self.keys: list[str] = []
        for path in paths:
            self._add(path)

    def _add(self, path: Path) -> None:
        try:
            table = tomllib.loads(path.read_text())
            self.primitives.update(table["primitives"])
            hooks: dict[str, str] = table.get("hooked", {})
            exemptions = [Exemption(**entry) for entry in table["unhooked"]]
            exemptions += [
                Exemption("Hooked.", entry["uses"], entry["sites"], entry["hook"])
                for entry in table.get("hooked_writes", [])
            ]
        except (tomllib.TOMLDecodeError, KeyError, TypeError) as error:
            raise Failure(f"{path} is malformed: {error}") from error

        self.hooks |= hooks
        self.exemptions += exemptions
        self.keys += [*hooks, *(key for entry in exemptions for key in entry.sites)]
        if twice := {key for key in self.keys if self.keys.count(key) > 1}:
            raise Failure(f"{path} makes two entries for {', '.join(sorted(twice))}")
        if not all(entry.reason.strip() for entry in exemptions):
            raise Failure(f"{path} has an entry without a reason")

    def judge(self, found: Sequence[Site]) -> list[Verdict]:
        users = [site for site in found if site.function not in self.primitives]
        return [*map(self._judge_site, users), *self._stale(found, users)]

    def _judge_site(self, site: Site) -> Verdict:
        if hook := self.hooks.get(site.key):
            if is_hooked(site, hook):
                return Verdict(site.key, f"hooked by {hook}()", ok=True)
            return Verdict(site.key, f"does not turn off to {hook}() before its raw access")
        for entry in self.exemptions:
            if site.key in entry.sites:
                if new := site.primitives.difference(entry.uses):
                    return Verdict(site.key, f"was not reviewed for {', '.join(sorted(new))}")
                if not entry.reports:
                    return Verdict(site.key, " ".join(entry.reason.split()), ok=True)
                if re.search(rf"\b{entry.reports}\(", site.body):
                    return Verdict(site.key, f"hooked by {entry.reports}()", ok=True)
                return Verdict(site.key, f"does not report its write to {entry.reports}()")
        used = ", ".join(sorted(site.primitives))
        return Verdict(site.key, f"uses {used}, and is neither hooked nor reviewed")

    def _stale(self, found: Sequence[Site], users: Sequence[Site]) -> Iterator[Verdict]:
        for name in sorted(self.primitives - {site.function for site in found}):
            yield Verdict(name, "stale: the tree defines no such primitive")
        for key in sorted(set(self.keys) - {site.key for site in users}):
            yield Verdict(key, "stale: the tree has no such site")
        for entry in self.exemptions:
            used = {name for site in users if site.key in entry.sites for name in site.primitives}
            for name in sorted(set(entry.uses) - used):
                yield Verdict(entry.sites[0], f"stale: no site of this entry uses {name}")


def require_hooks(tree: Tree) -> None:
    """Fail if the patched tree lacks a hook. Name the raw accesses that are new to the lists."""
    lists = for_line(SITES)
    inputs = b"".join(path.read_bytes() for path in (*lists, *series(CHECKOUT)))
    stamp = tree.home / f"hooked-{hashlib.sha256(inputs).hexdigest()[:16]}"
    if stamp.exists():
        return
    review = Review(lists)
    hooked = {*review.hooks, *(key for e in review.exemptions if e.reports for key in e.sites)}
    faults = [v for v in review.judge(list(sites(tree.path, review.primitives))) if not v.ok]
    if lost := [f"{v.subject}: {v.note}" for v in faults if v.subject in hooked]:
        raise Failure("\n".join(["a hook is not in place:", *lost, selection.KNOWN_RELEASES]))
    new = [verdict for verdict in faults if not verdict.note.startswith("stale")]
    for verdict in new:
        say(f"Not protected, and so make coverage fails: {verdict.subject} {verdict.note}")
    if not new:
        stamp.touch()
