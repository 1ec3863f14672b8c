# SPDX-License-Identifier: GPL-2.0
"""Run one command in a QEMU guest, and judge how the guest fared."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from . import initramfs, kernel_log
from .host import CACHE, Failure, say, tail

# On a busy host, the check of the timer at boot can fail and panic.
KERNEL_ARGS = "console=ttyS0 loglevel=7 oops=panic panic=-1 reboot=t kunit.enable=0 no_timer_check"
KVM_PROBE_SECONDS = 10
# While one emulated CPU patches kernel text, QEMU 7.2 can let another run a stale translation
# of the temporary breakpoint. That happens to stock kernels too, so such a guest boots again.
STALE_BREAKPOINT = "Oops: int3"
RETRIES = 2


class Timeout(Failure):
    """The guest was still running at its deadline."""


def slowdown() -> int:
    """The factor by which time-outs grow, for a slow kernel or host."""
    value = os.environ.get("SLOWDOWN") or "1"
    if not value.isdecimal() or not int(value):
        raise Failure(f"SLOWDOWN must be a positive whole number, not {value}")
    return int(value)


def escaped(path: Path) -> str:
    return str(path).replace(",", ",,")


def port(name: str, path: Path) -> list[str]:
    return [
        *("-chardev", f"file,id={name},path={escaped(path)}"),
        *("-device", f"virtserialport,chardev={name},name={name}"),
    ]


def share(tag: str, path: Path, options: str) -> list[str]:
    return ["-virtfs", f"local,mount_tag={tag},path={escaped(path)},security_model=none,{options}"]


@dataclass
class Guest:
    """The options of scripts/guest, whose help describes them."""

    image: Path
    log: Path
    command: str | None
    append: Sequence[str] = ()
    cpus: int = 2
    memory: str = "1G"
    timeout: float | None = 300
    accel: str = "auto"
    qemu: Sequence[str] = ()
    disk: int | None = None
    results: Path | None = None
    env: Sequence[str] = ()
    allow: Sequence[re.Pattern[str]] = ()

    def run(self) -> int:
        """Return the command's exit status, or raise Failure if the guest itself failed."""
        for _ in range(RETRIES):
            try:
                return self._boot()
            except Failure as failure:
                if STALE_BREAKPOINT not in str(failure) or self.cpus == 1 or self._uses_kvm():
                    raise
                say("The emulator ran a stale breakpoint. Booting again.")
        return self._boot()

    def _boot(self) -> int:
        if not self.image.is_file():
            raise Failure(f"no kernel at {self.image}: run make kernel")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.log.write_text("")
        timeout = self.timeout and self.timeout * slowdown()
        with tempfile.TemporaryDirectory(prefix="safefetch-guest.") as directory:
            scratch = Path(directory)
            finished = run_qemu(self._arguments(scratch), timeout, not self.command)
            status = (scratch / "status").read_text()

        log = self.log.read_text(errors="replace").replace("\r", "")
        self.log.write_text(log)
        if trouble := kernel_log.first_trouble(log, self.allow):
            raise Failure(f"the kernel reported trouble, in {self.log}:\n{trouble}")
        if not finished:
            raise Timeout(f"no end after {timeout:g} s. {self.log} ends:\n{tail(log, 10)}")
        if not status:
            raise Failure(
                f"the guest stopped before its command did. {self.log} ends:\n{tail(log)}"
            )
        return int(status)

    def _uses_kvm(self) -> bool:
        if self.accel == "auto":
            return "-icount" not in self.qemu and kvm_works(self.image)
        return self.accel == "kvm"

    def _arguments(self, scratch: Path) -> list[str]:
        results = self.results.resolve() if self.results else None
        arguments = [
            *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none"),
            # The older PC's ACPI code takes minutes to route interrupts under KASAN.
            *("-machine", "q35"),
            *("-accel", "kvm" if self._uses_kvm() else "tcg", "-cpu", "max"),
            *("-smp", str(self.cpus), "-m", self.memory),
            *("-kernel", str(self.image), "-append", " ".join([KERNEL_ARGS, *self.append])),
            *("-initrd", str(initramfs.pack(scratch, self.command, results, self.env))),
            *("-chardev", f"file,id=log,path={escaped(self.log)}", "-serial", "chardev:log"),
            *share("host", Path("/"), "readonly=on,multidevs=remap"),
            *("-device", "virtio-serial-pci,max_ports=5"),
            *port("status", scratch / "status"),
        ]
        if not self.command:
            arguments += ["-chardev", "stdio,id=terminal,signal=off"]
            arguments += ["-device", "virtconsole,chardev=terminal,name=terminal"]
        if results:
            results.mkdir(parents=True, exist_ok=True)
            arguments += share("results", results, "multidevs=remap")
        if self.disk:
            disk = scratch / "disk"
            disk.touch()
            os.truncate(disk, self.disk << 20)
            arguments += ["-drive", f"file={escaped(disk)},if=virtio,format=raw,cache=unsafe"]
        return [*arguments, *self.qemu]


def run_qemu(arguments: list[str], timeout: float | None, interactive: bool) -> bool:
    """Pass on the output of the guest's command. Return False if QEMU had to be killed."""
    with ExitStack() as stack:
        # If QEMU opened our streams by name, it would truncate a file and fail on a socket.
        out, err = (
            stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=stream))
            for stream in (1, 2)
        )
        assert out.stdin and err.stdin
        with out.stdin, err.stdin:
            pipes = {"stdout": out.stdin.fileno(), "stderr": err.stdin.fileno()}
            ports = [word for name in pipes for word in port(name, Path(f"/dev/fd/{pipes[name]}"))]
            qemu = subprocess.Popen(
                ["qemu-system-x86_64", *arguments, *ports],
                stdin=None if interactive else subprocess.DEVNULL,
                pass_fds=list(pipes.values()),
            )
        stack.callback(qemu.wait)
        stack.callback(qemu.kill)
        try:
            if out.wait(timeout):
                raise Failure("cannot write the output of the guest")
        except subprocess.TimeoutExpired:
            return False
        if qemu.wait():
            raise Failure(f"QEMU failed with status {qemu.returncode}")
        return True


def kvm_works(image: Path) -> bool:
    """Try a guest, once for each boot of the host: /dev/kvm can exist and yet hang."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    verdict = CACHE / "kvm-probe"
    known = verdict.read_text().split() if verdict.exists() else []
    if known[:1] == [boot]:
        return known[1:] == ["works"]

    probe = Guest(image, CACHE / "kvm-probe.log", "true", timeout=KVM_PROBE_SECONDS, accel="kvm")
    try:
        works = probe.run() == 0
    except Failure:
        works = False
        say(f"KVM did not run a guest, so guests are emulated. Remove {verdict} to try again.")
    verdict.write_text(f"{boot} {'works' if works else 'fails'}\n")
    return works
