# SPDX-License-Identifier: GPL-2.0
"""The mutants that cargo-mutants proposes, and test programs that have them.

A build takes far longer than the tests need to catch most mutants. So one program has
nearly all of them, each as a copy of its function's body behind a switch. Only those that cannot
be chosen at run time, such as the mutants of a constant, get a build of their own.
"""

import json
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tooling.host import BUILD, CHECKOUT, Failure, output_of, tail

HERE = Path(__file__).resolve().parent
CRATE = "rust/safefetch"
COPY = BUILD / "mutants"


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    file: str
    start: int
    end: int
    replacement: str
    # Where the function's body lies within its braces, if a switch can stand there.
    body: tuple[int, int] | None

    @property
    def function(self) -> str:
        return f"{self.file} {self.body}"

    def planted(self, source: str, start: int = 0, end: int | None = None) -> str:
        return source[start : self.start] + self.replacement + source[self.end : end]


NO_MUTANT = Mutant(2**31, "", "", 0, 0, "", None)


def offsets(source: str, span: dict[str, dict[str, int]]) -> tuple[int, int]:
    lines = source.splitlines(keepends=True)
    start, end = (
        sum(map(len, lines[: place["line"] - 1])) + place["column"] - 1
        for place in (span["start"], span["end"])
    )
    return start, end


def body_of(source: str, function: dict[str, Any] | None) -> tuple[int, int] | None:
    """The copies of a body must have one type, and be free to read the switch."""
    if not function or "impl " in function["return_type"]:
        return None
    start, end = offsets(source, function["span"])
    opening = re.search(r"^(?! *//).*\{$", source[start:end], re.M)
    if not opening or "const fn " in source[start:][: opening.end()]:
        return None
    return start + opening.end(), end - 1


class Copy:
    """The core and its tests as they stand now. The checkout may change during a run."""

    def __init__(self) -> None:
        shutil.rmtree(COPY / CRATE, ignore_errors=True)
        # Cargo takes a file with an old time to be unchanged.
        shutil.copytree(CHECKOUT / CRATE, COPY / CRATE, copy_function=shutil.copy)
        for name in ("Cargo.toml", "Cargo.lock"):
            shutil.copy(CHECKOUT / name, COPY)
        paths = (COPY / CRATE / "src").rglob("*.rs")
        self.sources = {str(path.relative_to(COPY)): path.read_text() for path in paths}

    def mutants(self, globs: Sequence[str]) -> list[Mutant]:
        command = ["cargo", "mutants", "--list", "--colors=never", "--package=safefetch"]
        command += [f"--config={HERE}/mutants.toml", *(f"--file={glob}" for glob in globs)]
        names = output_of(command, cwd=COPY).splitlines()
        details = json.loads(output_of([*command, "--json"], cwd=COPY))
        found = []
        for number, (name, it) in enumerate(zip(names, details, strict=True), 1):
            source = self.sources[it["file"]]
            start, end = offsets(source, it["span"])
            body = body_of(source, it["function"])
            found.append(Mutant(number, name, it["file"], start, end, it["replacement"], body))
        return found

    def cargo(self, sources: dict[str, str], *arguments: str) -> list[dict[str, Any]]:
        """Return cargo's messages about the core with these files replaced."""
        for file, source in (self.sources | sources).items():
            (COPY / file).write_text(source)
        command = ["cargo", *arguments, "--package=safefetch", "--message-format=json"]
        command.append(f"--target-dir={COPY}/target")
        result = subprocess.run(command, cwd=COPY, capture_output=True, text=True)
        messages = [json.loads(line) for line in result.stdout.splitlines()]
        if result.returncode and not errors(messages):
            raise Failure(f"cargo failed:\n{tail(result.stderr)}")
        return messages

    def build(self, sources: dict[str, str], profile: str) -> Path | None:
        """Return the test program, until the next build replaces it."""
        return program(self.cargo(sources, "build", "--test=cache", f"--profile={profile}"))

    def alone(self, mutant: Mutant, profile: str) -> Path | None:
        return self.build({mutant.file: mutant.planted(self.sources[mutant.file])}, profile)

    def together(self, mutants: Sequence[Mutant], *flags: str) -> tuple[Path, set[Mutant]]:
        """Return a test program with a switch for each mutant, and those that do not compile."""
        unviable: set[Mutant] = set()
        for command in (["check"], ["build", "--test=cache", "--profile=mutants"]):
            while True:
                sources, owners = self.switched([it for it in mutants if it not in unviable])
                messages = self.cargo(sources, *command, *flags)
                if not (found := errors(messages)):
                    break
                # An error of syntax has no code, and brings about false ones.
                found = [error for error in found if not error["code"]] or found
                blamed = {owners[line] for line in primary_lines(found) if line in owners}
                if not blamed:
                    raise Failure(f"no mutant is the cause of this:\n{found[0]['rendered']}")
                unviable |= blamed
        kept = COPY / "".join(["switched", *flags])
        return Path(shutil.copy(str(program(messages)), kept)), unviable

    def switched(
        self, mutants: Sequence[Mutant]
    ) -> tuple[dict[str, str], dict[tuple[str, int], Mutant]]:
        """Return the sources with their switches, and the mutant of each added line."""
        bodies: dict[str, dict[tuple[int, int], list[Mutant]]] = defaultdict(dict)
        for mutant in mutants:
            assert mutant.body
            bodies[mutant.file].setdefault(mutant.body, []).append(mutant)

        sources = dict(self.sources)
        owners: dict[tuple[str, int], Mutant] = {}
        for file, functions in bodies.items():
            source, text, done = self.sources[file], "", 0
            for (start, end), own in sorted(functions.items()):
                text += source[done:start]
                text += "static SWITCH: crate::switch::Switch = crate::switch::Switch::new();"
                text += f'match SWITCH.get("{own[0].function}") {{\n'
                for mutant in own:
                    first = text.count("\n") + 1
                    text += f"{mutant.number} => return {{{mutant.planted(source, start, end)}}},\n"
                    owners |= {(file, line): mutant for line in range(first, text.count("\n") + 1)}
                text += "_ => {} }"
                done = start
            # The copies of a body would multiply with those of its callers.
            sources[file] = (text + source[done:]).replace("#[inline(always)]", "")
        root = f"{CRATE}/src/lib.rs"
        sources[root] = sources[root].replace("#![no_std]", "#![no_std] #![allow(warnings)]")
        sources[root] += '#[path = "../mutants/switch.rs"] mod switch;\n'
        return sources, owners


def errors(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the compiler's errors in the source. A full disk, say, makes no mutant unviable."""
    found = (it["message"] for it in messages if it["reason"] == "compiler-message")
    return [it for it in found if it["level"] == "error" and it["spans"]]


def primary_lines(found: list[dict[str, Any]]) -> Iterator[tuple[str, int]]:
    spans = (span for error in found for span in error["spans"] if span["is_primary"])
    return ((span["file_name"], span["line_start"]) for span in spans)


def program(messages: list[dict[str, Any]]) -> Path | None:
    return next((Path(it["executable"]) for it in messages if it.get("executable")), None)
