# SPDX-License-Identifier: GPL-2.0
"""How a harness compiles the C in c-glue/ outside the kernel."""

from pathlib import Path

from ..host import CHECKOUT
from ..tree import Tree
from .job import Job

INCLUDES = ("c-glue/include", "c-glue/arch/x86/include", ".")


def inputs(job: Job) -> list[str | Path]:
    """Our headers are the real ones. The kernel's are empty, unless named by their whole path."""
    harness = job.top / job.proof.harness
    # It is as deep as our subdirectories are in a kernel tree, for includes that climb out.
    empty = job.work / "empty/security/safefetch/c-glue/part"
    empty.mkdir(parents=True)
    directories = [job.top / name for name in INCLUDES]
    directories += [CHECKOUT / "proofs", Tree.selected().unpacked()]
    search = [f"-I{directory}" for directory in directories]
    macros = [option for option in job.proof.options if option.startswith("-D")]

    # With -MP each header has a line of its own. With -MG a missing one keeps its relative name.
    rules = job.run("gcc", "-M", "-MG", "-MP", "-nostdinc", *search, *macros, harness)
    for name in (line[:-1] for line in rules.splitlines() if line.endswith(".h:")):
        if not Path(name).is_absolute():
            (empty / name).parent.mkdir(parents=True, exist_ok=True)
            (empty / name).touch()
    return [harness, *search, f"-I{empty}", "--slice-formula"]
