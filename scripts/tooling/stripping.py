# SPDX-License-Identifier: GPL-2.0
"""Turn the sources into what they are before some option or file has arrived."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from .host import Failure, output_of
from .tcb.source import item_end, without_literals

# Each file's text, by its path in the kernel's tree.
Texts = dict[Path, str]

CFG = re.compile(r"( *)#\[cfg\((not\()?(?:any\()?(.*?)\)+\]")


def unifdef(text: str, flags: Sequence[str]) -> str:
    return output_of(["unifdef", "-x2", "-B", *flags], stdin=text)


def for_line(text: str, line: str) -> str:
    """Resolve the tests of the kernel's version."""
    if "LINUX_VERSION_MAJOR" in text:
        text = unifdef(text, [f"-DLINUX_VERSION_MAJOR={line.partition('.')[0]}"])
    return text.replace("#include <linux/version.h>\n", "")


def drop_item(path: Path, lines: list[str], start: int) -> None:
    """Delete an item with its attributes, and with a comment that is about nothing else."""
    end = item_end(path, without_literals("\n".join(lines)).split("\n"), start)
    own = ("#[", "//") if lines[end].strip() in ("", "}") else ("#[", "///")
    while lines[start - 1].lstrip().startswith(own) and not lines[start - 1].startswith("//!"):
        start -= 1
    del lines[start:end]


def rust_without(path: Path, text: str, names: Collection[str]) -> str:
    """The names are options and features."""
    absent = {form for name in names for form in (f"CONFIG_{name}", f'feature = "{name}"')}
    lines = text.split("\n")
    for number in reversed(range(len(lines))):
        if "#[cfg(" not in lines[number] or not any(name in lines[number] for name in absent):
            continue
        match = CFG.fullmatch(lines[number])
        if not match or "(" in match[3]:
            raise Failure(f"{path}:{number + 1}: cannot evaluate {lines[number].strip()}")
        if left := [each for each in match[3].split(", ") if each not in absent]:
            test = f"any({', '.join(left)})" if left[1:] else left[0]
            lines[number] = f"{match[1]}#[cfg({f'not({test})' if match[2] else test})]"
        elif match[2]:
            del lines[number]
        else:
            drop_item(path, lines, number)
    return "\n".join(lines)


def without_options(path: Path, text: str, names: Collection[str]) -> str:
    if not any(name in text for name in names):
        return text
    pattern = "|".join(names)
    if path.suffix == ".rs":
        return rust_without(path, text, names)
    if path.suffix in (".c", ".h"):
        return unifdef(text, [f"-UCONFIG_{name}" for name in names])
    if path.name == "Kconfig":
        return re.sub(rf"^(#.*\n)*config ({pattern})\n(\t.*\n|\n)*", "", text, flags=re.M)
    if path.name in ("Kbuild", ".kunitconfig"):
        return re.sub(rf"^(\S+-\$|features-|CONFIG).*[_ ]({pattern})\b.*\n", "", text, flags=re.M)
    return text


def remove(texts: Texts, path: Path) -> None:
    """Remove a file, and the lines that make its crate or Kbuild compile it."""
    del texts[path]
    module = path.parent if path.name == "mod.rs" else path.with_suffix("")
    for parent in (
        module.with_name("lib.rs"),
        module.with_name("mod.rs"),
        Path(f"{module.parent}.rs"),
    ):
        if path.suffix == ".rs" and parent in texts:
            lines = texts[parent].split("\n")
            for number in reversed(range(len(lines))):
                if re.match(rf"(pub\S* )?(mod {module.name};|use {module.name}::)", lines[number]):
                    drop_item(parent, lines, number)
            texts[parent] = "\n".join(lines)

    for kbuild in (parent / "Kbuild" for parent in path.parents if parent / "Kbuild" in texts):
        name = re.escape(str(path.relative_to(kbuild.parent).with_suffix(".o")))
        name = re.sub(r"^c\\-glue/arch/\w+", r"\\$\\(arch\\)", name)
        text = re.sub(rf"^.+ \+= {name}\n", "", texts[kbuild], flags=re.M)
        texts[kbuild] = re.sub(rf"^(.+ \+=.*?) {name}", r"\1", text, flags=re.M)


def tidied(path: Path, text: str) -> str:
    if path.suffix == ".rs":
        return output_of(["rustfmt", "--edition=2021"], stdin=text)
    return re.sub(r"\n{3,}", "\n\n", text).rstrip("\n") + "\n"
