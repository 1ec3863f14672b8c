# SPDX-License-Identifier: GPL-2.0
"""The oldest rustc and the oldest release of Linux that the manual names."""

import os
import subprocess
import unittest
from unittest import mock

from tests.fixtures import KernelCase, write
from tooling import debian, kconfig, selection
from tooling.host import CHECKOUT
from tooling.tree import OUR_DIR

# For each line: the version, the suite that has it, and the libraries that it needs from there.
RUSTC = {
    "6.12": ("1.78", "bullseye", ["libllvm16", "libffi7", "libz3-4"]),
    "7.3": ("1.85", "bookworm", ["libllvm19", "libz3-4"]),
}
ADVICE = "with KERNEL_SRC=, make test fetches nothing"


class RustcTest(KernelCase):
    def test_our_directory_compiles_and_cannot_panic(self):
        version, suite, libraries = RUSTC[selection.line()]
        rust = ["rustc-web", "rust-web-src", "libstd-rust-web-dev", f"libstd-rust-web-{version}"]
        usr = debian.fetched(f"rust-{version}", suite, rust + libraries, ADVICE) / "usr"
        run = f'LD_LIBRARY_PATH={usr}/lib/x86_64-linux-gnu exec {usr}/bin/rustc "$@"'
        write(usr / "rustc", f"#!/bin/sh\n{run}\n").chmod(0o755)

        with mock.patch.dict(os.environ, RUSTC=str(usr / "rustc")):
            os.environ.pop("RUST_LIB_SRC", None)
            kbuild, options = self.configured("oldest-rustc", kconfig.requested("default", []))
            self.assertIn(f"rustc {version}.", options["RUSTC_VERSION_TEXT"])
            self.assertNotEqual(options.get("RUST_DEBUG_ASSERTIONS"), "y")
            kbuild.build([f"{OUR_DIR}/"], [])


class ReleaseTest(unittest.TestCase):
    def test_the_whole_series_applies_and_hooks_every_site(self):
        source = debian.kernel_source("6.12", "bookworm-backports")
        environment = os.environ | {"KERNEL": "6.12", "KERNEL_SRC": str(source)}
        command = [CHECKOUT / "coverage/check"]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("left out", result.stderr)
