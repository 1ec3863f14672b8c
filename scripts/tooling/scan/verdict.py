# SPDX-License-Identifier: GPL-2.0
"""What makes a scan fail, if the user asks for that."""

from collections.abc import Callable, Sequence

from tooling.host import Failure

from .pairs import Pair
from .reach import Reach

# Each choice, with the pairs that it objects to and what it calls them.
RULES: dict[str, tuple[Callable[[Pair], object], str]] = {
    "new": (lambda pair: not pair.suppressed, "are not suppressed"),
    "changed": (lambda pair: pair.changed, "fetched bytes that had changed"),
}


def check(choice: str, pairs: Sequence[Pair], lost: int, reach: Reach | None = None) -> None:
    objects_to, description = RULES[choice]
    if count := sum(1 for pair in pairs if objects_to(pair)):
        raise Failure(f"{count} of the {len(pairs)} pairs {description}")
    if lost:
        raise Failure(f"the kernel lost {lost} fetches, so the result is incomplete")
    if choice == "new" and reach and not reach.reached:
        raise Failure("the workload reached no fetch site of the module, so nothing was checked")
