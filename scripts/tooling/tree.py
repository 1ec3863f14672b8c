# SPDX-License-Identifier: GPL-2.0
"""The kernel tree: pristine source, with the series and this checkout laid over it."""

import filecmp
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import debian, patches, selection
from .host import CACHE, CHECKOUT, Failure, build_lock, say

OUR_DIR = Path("security/safefetch")
# What Kbuild may read of the checkout.
OUR_SOURCES = (
    "Kbuild",
    "Kconfig",
    "c-glue",
    "kunit-tests",
    "rust",
)


def files_under(top: Path) -> Iterator[Path]:
    """Yield the files at or below top, without those of git, cargo and Python."""
    if top.is_file():
        yield top
    for parent, dirs, files in os.walk(top):
        dirs[:] = sorted(set(dirs) - {".git", "__pycache__"})
        if "Cargo.toml" in files and "target" in dirs:
            dirs.remove("target")
        yield from (Path(parent, name) for name in sorted(files))


def copy_if_different(source: Path, target: Path) -> None:
    """Replace target by rename, as it may be a hard link to a pristine file."""
    if target.exists() and filecmp.cmp(source, target, shallow=False):
        shutil.copymode(source, target)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    shutil.copy(source, partial)
    partial.replace(target)


def fingerprint(source: Path) -> str:
    digest = hashlib.sha256()
    for path in files_under(source):
        stat = path.lstat()
        digest.update(f"{path} {stat.st_size} {stat.st_mtime_ns}\n".encode())
    return digest.hexdigest()


class Tree:
    """What is cached for one kernel source. Changing it takes the build lock."""

    def __init__(self, source: Path, cache: Path = CACHE) -> None:
        self.source = source.resolve()
        self.home = cache / "kernels" / hashlib.sha256(bytes(self.source)).hexdigest()[:8]
        self.pristine = self.home / "pristine"
        self.path = self.home / "linux"
        self.stamp = self.home / "fingerprint"
        self.defconfig = self.path / "arch/x86/configs/x86_64_defconfig"

    @classmethod
    def selected(cls) -> "Tree":
        line = selection.line()
        if re.search(r"[\s:]", str(CACHE)):
            raise Failure(
                f"the cache path {CACHE} has a space or a colon, which Kbuild cannot handle: "
                "set XDG_CACHE_HOME to a directory without one"
            )
        return cls(selection.own_source() or debian.kernel_source(line))

    def objects(self, name: str) -> Path:
        compiler = selection.toolchain()
        return self.home / ("obj" if compiler == "clang" else f"obj-{compiler}") / name

    def discard_if_older(self, name: str, other: str) -> None:
        """Remove an object directory, unless it linked a kernel after the other did."""
        ours, theirs = (self.objects(each) / "vmlinux" for each in (name, other))
        current = ours.exists() and ours.stat().st_mtime >= theirs.stat().st_mtime
        if ours.parent.exists() and not current:
            shutil.rmtree(ours.parent)

    def is_unpacked(self) -> bool:
        return self.stamp.exists() and self.stamp.read_text() == fingerprint(self.source)

    def unpacked(self) -> Path:
        """Return the pristine tree, for a caller that does not hold the lock."""
        if not self.is_unpacked():
            with build_lock():
                self.unpack()
        return self.pristine

    def unpack(self) -> None:
        """Make the pristine tree, and start afresh if the source has changed."""
        selection.line_of(self.source)
        if self.is_unpacked():
            return

        say(f"Unpacking {self.source} into {self.home}")
        self.stamp.unlink(missing_ok=True)
        if self.home.exists():
            shutil.rmtree(self.home)
        self.pristine.mkdir(parents=True)
        if self.source.is_dir():
            command = ["rsync", "-rlpt", "--exclude=/.git", f"{self.source}/", "."]
        else:
            command = ["tar", "-xf", str(self.source), "--strip-components=1", "--no-same-owner"]
        if subprocess.run(command, cwd=self.pristine).returncode:
            raise Failure(f"cannot unpack {self.source}")
        subprocess.run(["cp", "-al", self.pristine, self.path], check=True)
        self.stamp.write_text(fingerprint(self.source))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the build lock, with the tree matching this checkout."""
        with build_lock():
            self.unpack()
            self.update(CHECKOUT)
            yield

    def update(self, checkout: Path) -> None:
        """Match the checkout. Only files whose content changes get a new mtime."""
        with tempfile.TemporaryDirectory() as stage:
            self._lay_over(self._patched(checkout, Path(stage)) | our_files(checkout))

    def _patched(self, checkout: Path, stage: Path) -> dict[Path, Path]:
        line = selection.line_of(self.source)
        names = patches.patched_files(patches.series(checkout, line))
        self.copy_pristine(names, stage)
        for patch in patches.read(checkout, line):
            patch.apply(stage)
        return {name: stage / name for name in names}

    def copy_pristine(self, names: Iterable[Path], directory: Path) -> None:
        for name in names:
            if (self.pristine / name).exists():
                copy_if_different(self.pristine / name, directory / name)

    def _lay_over(self, overlay: dict[Path, Path]) -> None:
        """Give each named file the content of its source, and undo earlier overlays."""
        manifest = self.home / "overlay"
        earlier = manifest.read_text().splitlines() if manifest.exists() else []
        names = {*map(Path, earlier), *overlay}
        # The list grows first, so that the next run can undo an interrupted one.
        write_list(manifest, names)
        for name in names:
            source = overlay.get(name, self.pristine / name)
            if source.exists():
                copy_if_different(source, self.path / name)
            else:
                (self.path / name).unlink(missing_ok=True)
        write_list(manifest, overlay)


def our_files(checkout: Path) -> dict[Path, Path]:
    """Map paths in the kernel tree to the files of the checkout that go there."""
    files = {
        OUR_DIR / path.relative_to(checkout): path
        for name in OUR_SOURCES
        for path in files_under(checkout / name)
    }
    for headers in (checkout / "c-glue/include", *checkout.glob("c-glue/arch/*/include")):
        for path in files_under(headers):
            files[path.relative_to(checkout / "c-glue")] = path
    return files


def write_list(path: Path, names: Iterable[Path]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_text("".join(f"{name}\n" for name in sorted(names)))
    partial.replace(path)
