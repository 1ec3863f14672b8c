# SPDX-License-Identifier: GPL-2.0
"""The reviewed list of raw sites, and its comparison with the sites of a tree."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tooling.host import Failure

from .scan import Site

GATE = r"\bif \(safefetch_hooks_(?:reads|iter)\(\w*\)\)"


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


def is_hooked(site: Site, hook: str) -> bool:
    """Tell whether a gate turns off to the hook before the site's first raw access."""
    call = rf"\b{hook}\("
    returns = rf"\s*return {call}|\s*\{{(?=[^{{}}]*{call})[^{{}}]*\breturn\b[^{{}}]*\}}"
    has_else = rf"\s*\{{[^{{}}]*{call}[^{{}}]*\}} else \{{[^{{}}]*\Z"
    code = site.lead_in.replace("\\\n", "")
    return bool(re.search(rf"{GATE}(?:{returns}|{has_else})", code))


class Review:
    def __init__(self, path: Path) -> None:
        try:
            table = tomllib.loads(path.read_text())
            self.primitives = frozenset[str](table["primitives"])
            self.hooks: dict[str, str] = table["hooked"]
            self.exemptions = [Exemption(**entry) for entry in table["unhooked"]]
            self.exemptions += [
                Exemption("Hooked.", entry["uses"], entry["sites"], entry["hook"])
                for entry in table.get("hooked_writes", [])
            ]
        except (tomllib.TOMLDecodeError, KeyError, TypeError) as error:
            raise Failure(f"{path} is malformed: {error}") from error

        self.keys = [*self.hooks, *(key for entry in self.exemptions for key in entry.sites)]
        if twice := {key for key in self.keys if self.keys.count(key) > 1}:
            raise Failure(f"{path} has two entries for {', '.join(sorted(twice))}")
        if not all(entry.reason.strip() for entry in self.exemptions):
            raise Failure(f"{path} has an entry without a reason")

    def judge(self, sites: Sequence[Site]) -> list[Verdict]:
        users = [site for site in sites if site.function not in self.primitives]
        return [*map(self._judge_site, users), *self._stale(sites, users)]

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

    def _stale(self, sites: Sequence[Site], users: Sequence[Site]) -> Iterator[Verdict]:
        for name in sorted(self.primitives - {site.function for site in sites}):
            yield Verdict(name, "stale: the tree defines no such primitive")
        for key in sorted(set(self.keys) - {site.key for site in users}):
            yield Verdict(key, "stale: the tree has no such site")
        for entry in self.exemptions:
            used = {name for site in users if site.key in entry.sites for name in site.primitives}
            for name in sorted(set(entry.uses) - used):
                yield Verdict(entry.sites[0], f"stale: no site of this entry uses {name}")
