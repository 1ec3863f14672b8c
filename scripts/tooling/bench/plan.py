# SPDX-License-Identifier: GPL-2.0
"""What is measured, on which kernels, and by which clock."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from . import parse

TIMED_ROUNDS = 11


@dataclass(frozen=True)
class Kernel:
    """An image under build/, and its arguments."""

    name: str
    image: str = "default"
    arguments: str = ""


# Each ablation undoes one choice, as its arguments say. Kconfig describes the ablate_* switches.
BASELINE = Kernel("baseline", "baseline")
DEFAULT = Kernel("default")
PRODUCT = Kernel("packaged", "packaged")
NO_INLINE = Kernel("no-inline", "no-inline")
OFF = Kernel("off", arguments="safefetch=off")
NO_ELISION = Kernel("no-elision", arguments="safefetch.elide=0")
COPY_ONLY = Kernel("copy-only", arguments="safefetch.elide=0 safefetch.pin=0 safefetch.snapshot=0")
WHITELIST = Kernel("whitelist", arguments="safefetch.exempt=futex,execve,write,writev,pwrite64")
TREE_ONLY = Kernel("tree-only", arguments="safefetch.tree_threshold=0")
LIST_LIMIT = 4095
LINEAR_ONLY = Kernel("linear-only", "long-list", f"safefetch.tree_threshold={LIST_LIMIT}")
# The control for the next two.
SWITCHES = Kernel("switches", "ablations")
NO_HEADS = Kernel("no-heads", "ablations", "safefetch.ablate_heads=1")
NO_REGIONS = Kernel("no-regions", "ablations", "safefetch.ablate_regions=1")
COPIES = Kernel("copies", arguments="safefetch.snapshot=0 safefetch.copy_budget=1G")
FINGERPRINTS = Kernel("fingerprints", arguments="safefetch.snapshot=0 safefetch.copy_budget=0")
SNAPSHOTS = Kernel("snapshots", arguments="safefetch.snapshot=1 safefetch.snapshot_min=1")
DATA_PATHS = (WHITELIST, NO_ELISION, COPY_ONLY)
ABLATIONS = (*DATA_PATHS, TREE_ONLY, LINEAR_ONLY, SWITCHES, NO_HEADS, NO_REGIONS, SNAPSHOTS)
KERNELS = (BASELINE, PRODUCT, DEFAULT, NO_INLINE, OFF, *ABLATIONS, COPIES, FINGERPRINTS)
IMAGES = tuple(dict.fromkeys(kernel.image for kernel in KERNELS))


@dataclass(frozen=True)
class Suite:
    """A workload. The first of its kernels is the reference for the others."""

    name: str
    # A suite is the same one on fewer kernels.
    kernels: Sequence[Kernel] = field(compare=False)
    parser: Callable[[str], parse.Samples] = parse.plain
    # How many samples a counting guest takes.
    samples: int = 3


# Each suite's program in bench/workloads/ says what it runs.
COST = Suite("cost", (BASELINE, PRODUCT, DEFAULT, NO_INLINE, OFF, *ABLATIONS), samples=15)
IO = Suite("io", (BASELINE, PRODUCT, DEFAULT, NO_INLINE), samples=9)
GROWTH = Suite("growth", (BASELINE, PRODUCT, DEFAULT))
TRACERS = Suite("tracers", (OFF, DEFAULT))
MEMORY = Suite("memory", (DEFAULT,))
LATENCY = Suite(
    "lmbench-latency",
    (BASELINE, DEFAULT, WHITELIST, NO_HEADS, NO_REGIONS, SNAPSHOTS),
    parse.lmbench,
)
BANDWIDTH = Suite("lmbench-bandwidth", (BASELINE, DEFAULT, *DATA_PATHS), parse.lmbench)
OSBENCH = Suite("osbench", (BASELINE, DEFAULT, WHITELIST, SNAPSHOTS), samples=15)
APPLICATIONS = Suite("applications", (BASELINE, DEFAULT, *DATA_PATHS, SNAPSHOTS))
# These three need the driver, which the baseline lacks.
SCALING = Suite("scaling", (OFF, DEFAULT, TREE_ONLY, LINEAR_ONLY), samples=1)
THREADS = Suite("threads", (OFF, DEFAULT, SNAPSHOTS))
MECHANISMS = Suite("mechanisms", (OFF, COPIES, FINGERPRINTS, SNAPSHOTS, DEFAULT))
DRIVEN = (SCALING, THREADS, MECHANISMS)
# The Rust core alone, in native time, with malloc for the slab.
CORE = Suite("core", (DEFAULT,), parse.divan)

BRIEF_COST = replace(COST, kernels=(BASELINE, PRODUCT, DEFAULT, NO_INLINE, OFF, NO_ELISION))
QUICK = (BRIEF_COST, IO, GROWTH, TRACERS, MEMORY)
FULL = (COST, *QUICK[1:], LATENCY, BANDWIDTH, OSBENCH, APPLICATIONS, *DRIVEN, CORE)
PACKAGED = (LATENCY, BANDWIDTH, APPLICATIONS)
TIMED = (COST, IO, GROWTH, TRACERS, LATENCY, BANDWIDTH, OSBENCH, APPLICATIONS, *DRIVEN)


@dataclass(frozen=True)
class Mode:
    """A way to measure."""

    name: str
    unit: str
    suites: Sequence[Suite]
    # Without this, the suite's own.
    kernels: Sequence[Kernel] | None = None
    rounds: int = TIMED_ROUNDS
    # A multiplier for the length of a sample.
    scale: int = 1
    # Without this, the workload runs on the host.
    accel: str | None = None
    counting: bool = False


PLAIN = (BASELINE, OFF, DEFAULT)
COUNT = Mode("count", "instructions", (*TIMED, MEMORY), rounds=1, accel="tcg", counting=True)
PROFILE = replace(COUNT, name="profile", suites=(*PACKAGED, OSBENCH), kernels=(DEFAULT,))
KVM = Mode("kvm", "ns of native time under KVM", TIMED, scale=30, accel="kvm")
EMULATED = Mode("emulated", "ns of emulated time", (COST, THREADS), (OFF, DEFAULT), accel="tcg")
HOST = Mode("host", "ns of native time on the host's kernel", TIMED, PLAIN, scale=30)
NATIVE = Mode("native", "ns of native time", (CORE,), rounds=5)
# A shootdown needs a second processor, which a counting guest lacks.
EVENTS = Mode("events", "events", (THREADS, MECHANISMS), rounds=1, accel="tcg")
MODES = {mode.name: mode for mode in (COUNT, PROFILE, EVENTS, KVM, EMULATED, HOST, NATIVE)}


@dataclass(frozen=True)
class Job:
    """The suites that one kernel runs in one round. In a guest, that is one boot."""

    mode: Mode
    round: int
    kernel: Kernel
    suites: Sequence[Suite]

    def __str__(self) -> str:
        suites = ", ".join(suite.name for suite in self.suites)
        rounds = f", round {self.round + 1} of {self.mode.rounds}" if self.mode.rounds > 1 else ""
        return f"{suites} on {self.kernel.name} ({self.mode.name}{rounds})"

    def samples(self, suite: Suite) -> int:
        """Timed modes repeat by rounds, and the ablations run a long suite only once."""
        brief = self.kernel in ABLATIONS and suite not in (COST, MECHANISMS)
        return suite.samples if self.mode == COUNT and not brief else 1


def within(suite: Suite, images: Collection[str]) -> Suite:
    """Leave out the kernels that need another image."""
    return replace(suite, kernels=tuple(k for k in suite.kernels if k.image in images))


def jobs(mode: Mode, suites: Collection[Suite]) -> Iterator[Job]:
    """Interleave the kernels, starting each round with another, so that drift favours none."""
    work: dict[Kernel, list[Suite]] = {}
    for suite in suites:
        if suite in mode.suites:
            for kernel in suite.kernels:
                if kernel in (mode.kernels or suite.kernels):
                    work.setdefault(kernel, []).append(suite)
    kernels = list(work)
    for number in range(mode.rounds):
        for position in range(len(kernels)):
            kernel = kernels[(number + position) % len(kernels)]
            if mode == COUNT:
                # One boot has no rounds to even out the state that an earlier suite leaves.
                yield from (Job(mode, number, kernel, [suite]) for suite in work[kernel])
            else:
                yield Job(mode, number, kernel, work[kernel])
