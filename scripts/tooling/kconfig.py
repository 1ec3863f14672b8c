# SPDX-License-Identifier: GPL-2.0
"""The named configurations, and the check that Kconfig kept what they ask for."""

import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Collection, Iterable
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
    "production": ("guest", "safefetch", "production"),
}

# Our options that are newer than fragments which users have stored. Such a fragment cannot know to
# turn them off along with what they depend on, so Kconfig may drop them. List each new one here.
NEWER = frozenset[str]().union(
    ("SAFEFETCH_DETECT", "SAFEFETCH_MONITOR", "SAFEFETCH_SNAPSHOT"),
    ("FUSE_FS", "KALLSYMS", "KEYS", "KSM", "MODULES", "MODULE_UNLOAD"),
    ("IPV6", "NETDEVICES", "NET_CORE", "PACKET", "TLS", "TUN"),
    ("DEBUG_RSEQ", "DEBUG_VM", "MEM_SOFT_DIRTY", "NUMA_EMU", "SLUB_DEBUG"),
    ("PAGE_TABLE_CHECK", "PAGE_TABLE_CHECK_ENFORCED"),
    ("KPROBES", "MEMORY_FAILURE", "SECRETMEM", "X86_MCE"),
)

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


# What the options of other architectures begin with.
FOREIGN = re.compile(
    r"(ALPHA|ARC|ARM|ARM64|CSKY|HEXAGON|LOONGARCH|M68K|MICROBLAZE|MIPS|NIOS2|OPENRISC|PARISC"
    r"|PPC|PPC64|RISCV|S390|SPARC|SPARC64|SUPERH|UML|X86_32|XTENSA)(_|$)"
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
    foreign = [name for name in options if FOREIGN.match(name) and options[name] != "n"]
    if foreign and (options.get("X86_64") != "y" or "UML" in foreign):
        raise Failure(f"{path} is for another architecture than x86-64: it has CONFIG_{foreign[0]}")
    if options.get("64BIT") == "n":
        raise Failure(f"{path} is for a 32-bit architecture, not x86-64: CONFIG_64BIT is not set")
    if not any(name.startswith(("X86_", "IA32_")) for name in options):
        raise Failure(
            f"{path} seems to be for another architecture, since it has no option of x86: "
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


def for_line(fragment: Path) -> list[Path]:
    """Return one of our fragments, and what the selected line changes in it."""
    changes = fragment.parent / selection.line() / fragment.name
    return [fragment, changes] if changes.exists() else [fragment]


def may_name_variant(name: str) -> bool:
    """Its directory must not be that of a config, in any selection."""
    return (
        bool(re.fullmatch(r"\w[\w.-]*", name)) and selection.without_suffix(name) not in FRAGMENTS
    )


def requested(config: str, extra: Iterable[Path]) -> Options:
    fragments = [CHECKOUT / f"configs/{name}.config" for name in FRAGMENTS[config]]
    options = read(path for fragment in fragments for path in for_line(fragment))
    if config == "baseline":
        options |= {name: "n" for name in options if name.startswith("SAFEFETCH")}
    return options | read(extra)


def yielding(extra: Iterable[Path]) -> frozenset[str]:
    """Return the options that may give way to the user's fragments."""
    theirs = read(extra)
    return NEWER.difference(theirs) if theirs else frozenset()


def dropped(base: Options, resolved: Options) -> Options:
    """Return the options that were on, and no longer are."""
    on = {name: value for name, value in base.items() if value in ("y", "m")}
    return {name: value for name, value in on.items() if resolved.get(name, "n") == "n"}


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
