# SPDX-License-Identifier: GPL-2.0
"""The named configurations, and the check that Kconfig kept what they ask for."""

import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from . import selection
from .host import CHECKOUT, Failure

# Symbol, without CONFIG_, to value. "n" stands for "is not set".
Options = dict[str, str]

# Files in configs/. A later one overrides an earlier one.
FRAGMENTS = {
    "default": ("small", "guest", "safefetch", "test"),
    "baseline": ("small", "guest", "safefetch", "test"),
    "debug": ("small", "guest", "safefetch", "test", "debug"),
    "tracing": ("small", "guest", "safefetch", "test", "tracing"),
    "production": ("safefetch", "production"),
}

# What these ask for never gives way to the user's files.
FIRM = ("guest", "safefetch")

# Options that rule out Rust when all of them are on, and what to say of the first.
RUST_CONFLICTS = {
    ("MODVERSIONS",): (
        "cannot be combined with Rust: turn it off in the base config, or on Linux 7.3"
        " choose CONFIG_GENDWARFKSYMS."
    ),
    ("RANDSTRUCT",): "cannot be combined with Rust: choose CONFIG_RANDSTRUCT_NONE.",
    ("DEBUG_INFO_BTF", "LTO"): "cannot be combined with both Rust and LTO.",
    ("KASAN", "CC_IS_GCC"): "cannot be combined with both Rust and GCC: use TOOLCHAIN=clang.",
}

# Other architectures, as options and as the first line of Fedora's and RHEL's configs name them.
FOREIGN = re.compile(
    r"(ALPHA|ARC|ARM|ARM64|CSKY|HEXAGON|I386|LOONGARCH|M68K|MICROBLAZE|MIPS|NIOS2|OPENRISC|PARISC"
    r"|POWERPC|PPC|PPC64|RISCV|S390|SPARC|SPARC64|SUPERH|UML|X86_32|XTENSA)(?=_|$)"
)

# Options that name a file of certificates, what they depend on, and the value that needs no file.
CERTIFICATES = (
    ("MODULE_SIG_KEY", "MODULE_SIG", "certs/signing_key.pem"),
    ("SYSTEM_TRUSTED_KEYS", "SYSTEM_TRUSTED_KEYRING", ""),
    ("SYSTEM_REVOCATION_KEYS", "SYSTEM_REVOCATION_LIST", ""),
    ("SYSTEM_BLACKLIST_HASH_LIST", "SYSTEM_BLACKLIST_KEYRING", ""),
)

UNPACK: dict[str, Callable[[bytes], bytes]] = {".gz": gzip.decompress, ".xz": lzma.decompress}


def text_of(path: Path) -> str:
    try:
        return UNPACK.get(path.suffix, bytes)(path.read_bytes()).decode("utf-8-sig")
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, UnicodeError) as error:
        raise Failure(f"{path} is not a kernel config, plain or as .gz or .xz: {error}") from error


def read(paths: Iterable[Path]) -> Options:
    options = {}
    for path in paths:
        for number, line in enumerate(map(str.strip, text_of(path).splitlines()), 1):
            if match := re.fullmatch(r"CONFIG_(\w+)=(.*)", line):
                options[match[1]] = match[2]
            elif match := re.fullmatch(r"# CONFIG_(\w+) is not set", line):
                options[match[1]] = "n"
            elif line and not line.startswith("#"):
                raise Failure(f"{path}:{number}: not a config option: {line}")
    return options


def read_base(path: Path) -> Options:
    """Read a whole kernel's config. Kconfig would turn any other into one for x86-64."""
    options = read([path])
    if not options:
        raise Failure(f"{path} sets no option")
    heading = text_of(path).split("\n")[0].strip("# \t\r")
    on = [name for name in options if options[name] != "n"]
    for name in (heading.upper(), *on):
        if FOREIGN.fullmatch(name):
            raise Failure(f"{path} is for another architecture than x86-64: it names {name}")
    if options.get("64BIT") == "n":
        raise Failure(f"{path} is for a 32-bit architecture, not x86-64: CONFIG_64BIT is not set")
    # A defconfig names no architecture, and a distribution shares options between all of its own.
    ours = [name for name in options if name.startswith(("X86_", "IA32_"))]
    theirs = [name for name in on if FOREIGN.match(name)]
    if heading != "x86_64" and "X86_64" not in on and len(ours) <= len(theirs):
        raise Failure(
            f"{path} seems to be for another architecture, since it has few options of x86: "
            "if it is for x86-64, add CONFIG_X86_64=y"
        )
    return options


def check_certificates(options: Options, places: Collection[Path]) -> None:
    """Kbuild looks for such a file in these directories, but only late in the build."""
    for name, feature, harmless in CERTIFICATES:
        if "n" in (options.get(name), options.get(feature)):
            continue
        file = options.get(name, harmless).strip('"')
        needs_none = file in ("", harmless) or file.startswith("pkcs11:")
        if not needs_none and not any((place / file).is_file() for place in places):
            raise Failure(
                f"CONFIG_{name} names the certificate file {file}, which does not exist: give "
                f'its absolute path, or set CONFIG_{name}="{harmless}" in a copy of the config'
            )


def write(path: Path, options: Options) -> None:
    lines = (
        f"# CONFIG_{name} is not set\n" if value == "n" else f"CONFIG_{name}={value}\n"
        for name, value in options.items()
    )
    path.write_text("".join(lines))


def for_line(fragment: Path, line: str | None = None) -> list[Path]:
    """Return one of our files, and what a line, or else the selected one, changes in it."""
    changes = fragment.parent / (line or selection.line()) / fragment.name
    return [fragment, changes] if changes.exists() else [fragment]


def may_name_variant(name: str) -> bool:
    """Its directory must not be that of a config, in any selection."""
    return (
        bool(re.fullmatch(r"\w[\w.-]*", name)) and selection.without_suffix(name) not in FRAGMENTS
    )


def fragments(*names: str) -> list[Path]:
    return [path for name in names for path in for_line(CHECKOUT / f"configs/{name}.config")]


def requested(config: str, extra: Iterable[Path]) -> Options:
    options = read(fragments(*FRAGMENTS[config]))
    if config == "baseline":
        options |= {name: "n" for name in options if name.startswith("SAFEFETCH")}
    return options | read(extra)


def yielding(config: str, extra: Sequence[Path]) -> set[str]:
    """Return the options that give way to a base config or to the user's fragments."""
    if config != "production" and not extra:
        return set()
    firm = read([*fragments(*(name for name in FIRM if name in FRAGMENTS[config])), *extra])
    return {name for name, value in requested(config, []).items() if value == "y"} - set(firm)


def needs(name: str) -> str:
    """Return what one of our options depends on, for a message."""
    text = (CHECKOUT / "Kconfig").read_text()
    entry = re.search(rf"^config {name}\n(?:\t.*\n)*?\tdepends on (.*)", text, re.M)
    return entry[1] if entry else "an option that is off"


def differences(old: Options, new: Options) -> dict[str, tuple[str, str]]:
    values = {name: (old.get(name, "n"), new.get(name, "n")) for name in sorted(old | new)}
    return {name: pair for name, pair in values.items() if pair[0] != pair[1]}


def check(wanted: Options, resolved: Options) -> None:
    changed = [
        f"  CONFIG_{name}={value} became {resolved.get(name, 'n')}"
        for name, value in wanted.items()
        if resolved.get(name, "n") != value
    ]
    if not changed:
        return
    if wanted.get("RUST") == "y" and resolved.get("RUST") != "y":
        changed += rust_obstacles(resolved)
    raise Failure("Kconfig dropped or changed these options:\n" + "\n".join(changed))


def rust_obstacles(resolved: Options) -> list[str]:
    obstacles = [
        f"CONFIG_{name} {reason}"
        for (name, *others), reason in RUST_CONFLICTS.items()
        if all(resolved.get(each) == "y" for each in (name, *others))
    ]
    if resolved.get("RUST_IS_AVAILABLE") != "y":
        obstacles.append("The Rust toolchain is unusable: see make kernel TARGETS=rustavailable.")
    return obstacles
