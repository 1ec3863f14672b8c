# SPDX-License-Identifier: GPL-2.0
"""Turn the patch series into git commits, and back."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from . import hunks, patches
from .host import Failure, output_of, say
from .patches import PARTS, Patch, part_of

BASE_TAG = "pristine"
# What format-patch leaves of a subject in a file name.
SLUG_LENGTH = 52
# The line of a commit's message that names its patch's directory. The patch does not keep it.
PART_LINE = re.compile(r"^Part: *(.*)\n", re.MULTILINE)
UNSUPPORTED = re.compile(r"^(deleted file|old mode|new file mode (?!100644)|\\ No newline)", re.M)


class PatchEditor:
    """A git repository of the kernel, with one commit for each patch of a checkout."""

    def __init__(self, checkout: Path, repository: Path) -> None:
        self.checkout = checkout
        self.repository = repository
        # The series that the commits came from. It exists until they are saved.
        self.origin = repository / ".git/series-origin"

    def git(self, *arguments: str) -> str:
        return output_of(["git", *arguments], cwd=self.repository)

    def create(self, pristine: Path) -> None:
        if self.repository.exists():
            return
        say(f"Making a git repository of the kernel in {self.repository}")
        partial = PatchEditor(self.checkout, self.repository.with_suffix(".partial"))
        shutil.rmtree(partial.repository, ignore_errors=True)
        shutil.copytree(pristine, partial.repository, symlinks=True)
        partial.start([Path()])
        partial.repository.rename(self.repository)

    def start(self, paths: Iterable[Path]) -> None:
        """Make the first commit, of these paths."""
        self.git("init")
        # The patches carry no author, so any will do.
        settings = {"user.name": "SafeFetch", "user.email": "safefetch@localhost"}
        settings |= {"commit.gpgSign": "false", "gc.auto": "0", "core.compression": "1"}
        for name, value in settings.items():
            self.git("config", name, value)
        self.git("add", "--force", "--", *map(str, paths))
        self.git("commit", "--quiet", "--message=Pristine source")
        self.git("update-ref", f"refs/tags/{BASE_TAG}", "HEAD")

    def load(self) -> None:
        if self.origin.exists():
            say("Resuming an edit that was not saved")
            return
        self.git("reset", "--hard", BASE_TAG)
        self.git("clean", "-fd")
        for patch in patches.read(self.checkout):
            # What was left out here would be lost on saving.
            patch.apply(self.repository, dispensable=())
            paths = {hunk.path for hunk in patch.hunks}
            self.commit(f"{patch.message}\n\nPart: {part_of(patch.name)}\n", paths)
        self.origin.write_text(self._series_text())

    def commit(self, message: str, paths: Iterable[Path] = (Path(),)) -> None:
        self.git("add", "--force", "--", *map(str, paths))
        if self.git("diff", "--cached", "--name-only"):
            self.git("commit", f"--message={message}")

    def save(self) -> None:
        state = self.repository / ".git"
        if self.git("status", "--porcelain") or any(state.glob("rebase-*")):
            raise Failure(f"{self.repository} has unfinished work: run this again to finish it")
        if self.origin.read_text() != self._series_text():
            raise Failure(
                f"the series changed during the edit. The commits are in {self.repository}; "
                f"remove {self.origin} to discard them"
            )
        commits = self.git("rev-list", "--reverse", f"{BASE_TAG}..").split()
        patches.write(self.checkout, [self._export(*each) for each in enumerate(commits, 1)])
        self.origin.unlink()
        say(f"Saved {len(commits)} patches")

    def _export(self, number: int, commit: str) -> tuple[Patch, dict[Path, list[str]]]:
        """Return a commit's patch, and the files that it edits as it finds them."""
        slug, message = self.git("log", "-1", "--format=%f%n%B", commit).split("\n", 1)
        name = f"{number:04}-{slug[:SLUG_LENGTH]}.patch"
        parts = set(PART_LINE.findall(message))
        if len(parts) > 1 or not parts <= set(PARTS):
            raise Failure(
                f'the "Part:" line of {name} must name one of {", ".join(PARTS)}: '
                "run this again to correct it"
            )
        if not parts:
            say(f'{name} has no "Part:" line, so it goes into {PARTS[0]}/')

        text = self.git("diff-tree", "--patch", "--no-commit-id", commit)
        diff = list(hunks.parse(text))
        names = self.git("diff-tree", "-r", "--name-only", commit).splitlines()[1:]
        if UNSUPPORTED.search(text) or set(map(Path, names)) != {hunk.path for hunk in diff}:
            raise Failure(f"{name} may only change lines, and add plain text files: run this again")
        old = self.git("diff-tree", "-r", "--name-only", "--diff-filter=M", commit).split()[1:]
        sources = {Path(path): self.git("show", f"{commit}^:{path}").split("\n") for path in old}
        for position, hunk in enumerate(diff):
            lines = sources.get(hunk.path, [])
            diff[position] = replace(hunk, function=hunks.definitions(hunk.path, lines)[hunk.index])
            if diff[position].place(lines) != hunk.index:
                raise Failure(
                    f"the edit of {name} at {hunk.path}:{hunk.index + 1} fits more than one place "
                    "in its function: run this again to move it"
                )
        path = Path(min(parts, default=PARTS[0]), name)
        return Patch(path, PART_LINE.sub("", message).strip(), diff), sources

    def _series_text(self) -> str:
        return "".join(f"{patch.name}{patch.text()}" for patch in patches.read(self.checkout))
