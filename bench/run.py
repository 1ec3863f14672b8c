# SPDX-License-Identifier: GPL-2.0
"""Measure what SafeFetch costs, and write a report. Start this with "make bench"."""

import argparse
import os
from collections.abc import Callable, Collection

from harness import about, headline, plan, prepare
from harness.paths import OUTPUT, RESULTS
from harness.plan import Mode
from harness.report import Report
from harness.results import Results
from harness.runner import Runner
from harness.store import Store

from tooling.host import Failure, run_main, say
from tooling.qemu import kvm_works


def names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def split(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return names

    return split


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--full", action="store_true", help="run every suite and ablation")
    add("--prebuilt", action="store_true", help="build only the images that do not exist")
    add("--modes", type=names_among(plan.MODES), help="measure in these ways only")
    add("--suites", type=names_among([s.name for s in plan.FULL]), help="run these only, in full")
    return parser.parse_args()


def usual_modes(full: bool, kvm: bool) -> list[Mode]:
    if full:
        return [plan.COUNT, plan.PROFILE, plan.NATIVE, plan.KVM if kvm else plan.EMULATED]
    return [plan.COUNT, plan.KVM] if kvm else [plan.COUNT]


def main() -> int:
    args = parse_arguments()
    suites = list(plan.FULL if args.full else plan.QUICK)
    if args.suites:
        suites = [suite for suite in plan.FULL if suite.name in args.suites]
    if args.modes:
        modes = [plan.MODES[name] for name in args.modes]
    else:
        kvm = kvm_works(prepare.image(plan.DEFAULT.image, args.prebuilt))
        modes = usual_modes(args.full or bool(args.suites), kvm)
    if plan.HOST in modes and os.geteuid():
        raise Failure("only root can give the workloads their own namespaces on the host")
    jobs = [job for mode in modes for job in plan.jobs(mode, suites)]
    if not jobs:
        raise Failure("none of those suites runs in those modes: try FULL=1")

    packaged = any(suite in plan.PACKAGED for job in jobs for suite in job.suites)
    if packaged:
        prepare.packages()
    names = dict.fromkeys(job.kernel.image for job in jobs if job.mode.accel)
    images = {name: prepare.image(name, args.prebuilt) for name in names}
    store = Store(OUTPUT / "raw")
    runner = Runner(store, images)
    results = Results(about.describe(images, runner.digests, packaged))
    runner.run(jobs)

    results.collect(store, jobs)
    RESULTS.write_text(results.to_json())
    report = OUTPUT / "report.md"
    report.write_text(f"# Benchmark report\n\n{Report(results, OUTPUT).render()}")
    if results.kernels(plan.COUNT, plan.COST):
        print(headline.operations(results), headline.summary(results), sep="\n\n")
    say(f"Wrote {report} and {RESULTS}")
    return 0


if __name__ == "__main__":
    run_main(main)
