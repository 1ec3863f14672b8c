#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Plant small faults in the core, and fail on a survivor that survivors.txt does not explain.

The results are in build/mutants.out: caught.txt, unviable.txt and missed.txt list the mutants,
and log.txt says why. put-off.txt lists those that no short test catches, long before the end.
"""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "scripts"))

from planting import CRATE, HERE, NO_MUTANT, Copy, Mutant
from suite import Suite

from tooling import options
from tooling.host import BUILD, Failure, run_main, say

RESULTS = BUILD / "mutants.out"


def results(outcome: str) -> list[str]:
    path = RESULTS / f"{outcome}.txt"
    return path.read_text().splitlines() if path.exists() else []


def record(mutant: Mutant, outcome: str, how: str) -> None:
    for file, line in ((outcome, mutant.name), ("log", f"{outcome}\t{mutant.name}\t{how}")):
        with open(RESULTS / f"{file}.txt", "a") as output:
            print(line, file=output)


def entry(name: str) -> str:
    """Without line numbers, a mutant that survives twice in a function is listed twice."""
    return re.sub(r":\d+:\d+:", ":", name.removeprefix(f"{CRATE}/src/"), count=1)


def explained() -> Counter[str]:
    lines = (HERE / "survivors.txt").read_text().splitlines()
    return Counter(line for line in lines if line and not line.startswith("#"))


def try_without_options(copy: Copy, mutants: list[Mutant]) -> list[Mutant]:
    """Return those that also survive in a core that has the defaults of its seams."""
    switched, _ = copy.together([it for it in mutants if it.body], "--no-default-features")
    suite = Suite(switched)
    left = []
    for mutant in mutants:
        if mutant.body and (
            how := suite.glance(switched, mutant) or suite.finish(switched, mutant)
        ):
            record(mutant, "caught", how)
        else:
            record(mutant, "put-off", "no short test fails")
            left.append(mutant)
    return left


def try_all(copy: Copy, mutants: list[Mutant]) -> None:
    """Glance at every mutant before the whole suite runs on any, so that news comes early."""
    say(f"mutants: building and timing the tests, for {len(mutants)} mutants")
    switched, unviable = copy.together([it for it in mutants if it.body])
    suite = Suite(switched)
    unchanged = copy.build({}, "mutants-alone")
    if not unchanged or suite.glance_unoptimised(unchanged, NO_MUTANT):
        raise Failure("the tests fail without a mutant, and without optimisation")
    original = unchanged.read_bytes()

    say("mutants: running the short tests")
    left = []
    for mutant in sorted(mutants, key=lambda it: not it.body):
        program = switched if mutant.body else copy.alone(mutant, "mutants-alone")
        glance = suite.glance if mutant.body else suite.glance_unoptimised
        if mutant in unviable or not program:
            record(mutant, "unviable", "it does not compile")
        elif not mutant.body and program.read_bytes() == original:
            record(mutant, "missed", "the program is the same")
        elif how := glance(program, mutant):
            record(mutant, "caught", how)
        else:
            left.append(mutant)
    left = try_without_options(copy, left)

    say(f"mutants: running the long tests, on {len(left)} mutants")
    expected = explained()
    for mutant in sorted(left, key=lambda it: entry(it.name) in expected):
        program = switched if mutant.body else copy.alone(mutant, "mutants")
        if not program:
            raise Failure(f"this compiles only without optimisation: {mutant.name}")
        how = suite.finish(program, mutant)
        record(mutant, "caught" if how else "missed", how or "no test fails")


def main() -> int:
    parser = options.parser(__doc__)
    parser.add_argument("--file", action="append", default=[], help="a glob of files to mutate")
    parser.add_argument("--iterate", action="store_true", help="skip those caught or unviable")
    args = parser.parse_args()
    if args.dry_run:
        return 0

    copy = Copy()
    mutants = copy.mutants(args.file)
    if not args.iterate:
        shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir(exist_ok=True)
    for outcome in ("missed", "put-off"):
        (RESULTS / f"{outcome}.txt").write_text("")
    settled = {*results("caught"), *results("unviable")}
    try_all(copy, [it for it in mutants if it.name not in settled])

    # A run over some of the files says nothing about the survivors in the others.
    files = tuple({entry(it.file) + ":" for it in mutants}) if args.file else ""
    listed = Counter(line for line in explained().elements() if line.startswith(files))
    missed = Counter(map(entry, results("missed")))
    for line in (missed - listed).elements():
        say(f"kill or explain: {line}")
    for line in (listed - missed).elements():
        say(f"take off the list: {line}")
    if missed != listed:
        raise Failure("the survivors are not those in survivors.txt")
    print(f"mutants: survivors.txt explains all {missed.total()} survivors of {len(mutants)}")
    return 0


if __name__ == "__main__":
    run_main(main)
