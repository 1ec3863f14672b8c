# SPDX-License-Identifier: GPL-2.0
"""From Rust sources, through LLVM IR, to C for CBMC."""

import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..host import Failure
from . import translator
from .job import Job

# Debug assertions make libcore check the preconditions of its unsafe functions.
RUSTC = shlex.split("""
    --edition=2021 --crate-type=rlib --emit=metadata,llvm-bc --cap-lints=allow -L. -Cpanic=abort
    -Copt-level=2 -Cno-prepopulate-passes -Ccodegen-units=1 -Cdebug-assertions=y
    -Crelocation-model=static -Zmir-opt-level=1 -Zmerge-functions=disabled -Zlocation-detail=none
""")
# Which loops one round unrolls in time to fold their loads depends on LLVM's version. A second
# round folds the rest, which would reach the solver as accesses at unknown offsets.
OPTIMISE = shlex.split("""
    -passes=default<O2>,default<O2>
    -vectorize-loops=false -vectorize-slp=false -unroll-runtime=false
    -disable-vector-combine -disable-builtin=memcmp -disable-builtin=bcmp -disable-builtin=strlen
""")
DISTRUSTED = """
declare void @"check: what rustc assumes"(i1) inaccessiblememonly nounwind
define internal void @distrusted(i1 %holds) alwaysinline nounwind {
  br i1 %holds, label %yes, label %no
yes:
  ret void
no:
  call void @"check: what rustc assumes"(i1 false)
  unreachable
}
"""


@dataclass(frozen=True)
class Settings:
    """The "rust" table of a proof. Every path is relative to the checkout."""

    # The root of the crate, if that is not the harness.
    root: str = ""
    # For a source file, the file that becomes its child module "proof".
    graft: Mapping[str, str] = field(default_factory=dict)
    # For a directory of sources, the one whose files replace those of the same names.
    overlay: Mapping[str, str] = field(default_factory=dict)
    # The names and roots of the crates that it depends on, in order.
    crates: Mapping[str, str] = field(default_factory=dict)
    cfg: Sequence[str] = ()
    # Whether it needs what bindgen makes of c-glue/abi.h.
    bindings: bool = False


def build(job: Job, settings: Settings, *options: str) -> list[str]:
    """Compile a copy of the sources, and return a file of bitcode for each crate."""
    for name in ("proofs", "rust"):
        ignored = shutil.ignore_patterns("target", "corpus")
        shutil.copytree(job.top / name, job.work / name, ignore=ignored)
    for directory, files in settings.overlay.items():
        shutil.copytree(job.top / files, job.work / directory, dirs_exist_ok=True)
    for parent, child in settings.graft.items():
        path = job.work / child
        text = (job.work / parent).read_text()
        (job.work / parent).write_text(f'{text}#[path = "{path}"]\npub(crate) mod proof;\n')
    if settings.bindings:
        config = " ".join(option for option in settings.cfg if option.startswith("CONFIG_"))
        variables = [f"BUILD={job.work}", f"OPTIONS={config}"]
        job.run("make", "-C", job.top / "rust/ffi/tests", "shared", *variables)

    command = ["env", "RUSTC_BOOTSTRAP=1", f"SAFEFETCH_BINDINGS={job.work}/bindings.rs", "rustc"]
    command += [*RUSTC, *options, f"--remap-path-prefix={job.work}/="]
    command += [f"--cfg={option}" for option in settings.cfg]
    crates = {"prover": "proofs/rust/prover.rs", **settings.crates}
    crates["harness"] = settings.root or job.proof.harness
    for name, root in crates.items():
        job.run(*command, f"--crate-name={name}", root)
        command.append(f"--extern={name}=lib{name}.rmeta")
    for name in ("proofs", "rust"):
        shutil.rmtree(job.work / name)
    return [f"{name}.bc" for name in crates]


def reachable(job: Job, files: Sequence[str], entries: Sequence[str]) -> str:
    """Return the IR of all that the entries can call, before any optimisation."""
    job.run("llvm-link", *files, "-o", "all.bc")
    keep = f"-internalize-public-api-list={','.join(entries)}"
    job.run("opt", "-S", "-passes=internalize,globaldce", keep, "all.bc", "-o", "plain.ll")
    return (job.work / "plain.ll").read_text()


def distrust(text: str) -> str:
    """Turn what the optimiser would take on trust into checks, which it has to prove or keep."""
    text = re.sub(r"@llvm\.assume(\(i1 %[^\n\[]*)$", r"@distrusted\1", text, flags=re.M)
    text = re.sub(r"^  unreachable", r"  call void @distrusted(i1 false)\n\g<0>", text, flags=re.M)
    return text + DISTRUSTED


def translate(job: Job) -> list[str | Path]:
    try:
        settings = Settings(**job.proof.rust)
    except TypeError as error:
        raise Failure(f"the rust table of {job.proof.name}: {error}") from None
    plain = reachable(job, build(job, settings), [job.proof.entry])
    (job.work / "plain.ll").write_text(distrust(plain))
    job.run("opt", "-S", *OPTIMISE, "plain.ll", "-o", "optimised.ll")

    # The optimiser deletes a cover that it finds unreachable, which must still count as unmet.
    covers = re.findall(r'^declare .*@"cover: ([^"]*)"', plain, re.M)
    text = translator.translate((job.work / "optimised.ll").read_text(), job.proof.entry, covers)
    (job.work / "harness.c").write_text(text)
    return ["harness.c", "--object-bits", "12"]
