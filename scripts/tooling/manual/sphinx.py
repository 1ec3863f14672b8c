# SPDX-License-Identifier: GPL-2.0
"""Build our pages with the kernel's Sphinx configuration, but without its thousands of others."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tooling.host import Failure, tail

from .pages import DIRECTORY, INDEX, SECCOMP, SECURITY_INDEX
from .reference import ABI

OURS = re.compile(f"safefetch|{SECCOMP.stem}", re.IGNORECASE)
ROOT = """\
Pages
=====

.. toctree::

   security/index
   userspace-api/seccomp_filter
   abi-safefetch
"""


def checked(tree: Path, output: Path, *command: str | Path) -> str:
    """Return what a tool prints. It must not fail, or complain of our files."""
    env = os.environ | {"srctree": str(tree), "PYTHONDONTWRITEBYTECODE": "1"}
    result = subprocess.run(command, cwd=output, env=env, capture_output=True, text=True)
    # The directories themselves may have our name in theirs.
    log = result.stderr
    for directory in sorted([f"{tree}/", f"{output}/"], key=len, reverse=True):
        log = log.replace(directory, "")
    if result.returncode:
        raise Failure(f"{command[0]} failed:\n{tail(log)}")
    if warnings := list(filter(OURS.search, log.splitlines())):
        raise Failure("the documentation has warnings:\n" + "\n".join(warnings))
    return result.stdout


def abi_page(tree: Path, output: Path) -> str:
    """Check our entries among all of the kernel's, and return them as its tool renders them."""
    ours = output / "ABI"
    (ours / ABI.name).mkdir(parents=True)
    for path in (tree / ABI).glob("*-safefetch"):
        shutil.copy(path, ours / ABI.name)
    script = tree / "tools/docs/get_abi.py"
    if not script.exists():
        script = tree / "scripts/get_abi.pl"
    checked(tree, output, script, "--dir", tree / ABI.parent, "validate")
    rest = ["rest", "--rst-source"] if script.suffix == ".pl" else ["rest"]
    return "ABI\n===\n\n" + checked(tree, output, script, "--dir", ours, *rest)


def build(tree: Path, output: Path) -> None:
    """Leave the pages in output/html, and raise Failure on a warning about any of them."""
    tree, output = tree.resolve(), output.resolve()
    if not (tree / INDEX).exists():
        raise Failure(f"{tree} lacks {INDEX}: apply the series first")
    source = output / "Documentation"
    for directory in (source, output / "ABI", output / "html"):
        shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(tree / DIRECTORY, output / DIRECTORY)
    # An extension of Linux 7.3 reads MAINTAINERS from beside the source directory.
    for path in (SECURITY_INDEX, SECCOMP, Path("MAINTAINERS")):
        (output / path).parent.mkdir(exist_ok=True)
        shutil.copy(tree / path, output / path)
    (source / "index.rst").write_text(ROOT)
    (source / "abi-safefetch.rst").write_text(abi_page(tree, output))

    options = ["-q", "-c", str(tree / "Documentation"), f"-Dkerneldoc_srctree={tree}"]
    # Linux 7.3 imports its kernel-doc, and 6.12 runs a script.
    if (tree / "scripts/get_abi.pl").exists():
        options.append(f"-Dkerneldoc_bin={tree}/scripts/kernel-doc")
    checked(tree, output, "sphinx-build", *options, source, output / "html")
