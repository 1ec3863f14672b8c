# SPDX-License-Identifier: GPL-2.0
"""What make passes to a command reaches the kernel that it configures or boots."""

import runpy
import sys
from unittest import mock

from tooling import kconfig
from tooling.host import CHECKOUT
from tooling.qemu import Guest

from .fixtures import TreeCase, write


class Booted(Exception):
    """Stops a command at its first guest."""


def boot(guest):
    raise Booted(" ".join(guest.append))


class OptionsTest(TreeCase):
    def command(self, name, *arguments):
        self.enterContext(mock.patch("tooling.selection.BUILD", self.top / "build"))
        self.enterContext(mock.patch("tooling.selftests.build.build"))
        self.enterContext(mock.patch.object(Guest, "run", boot))
        self.enterContext(mock.patch.object(sys, "argv", [name, *arguments]))
        return runpy.run_path(str(CHECKOUT / name))

    def test_a_boots_own_arguments_follow_the_users(self):
        for expected, *command in (
            ("a=1 b safefetch=off", "scripts/demo"),
            ("a=1 b safefetch=off", "selftests/run", "monitor/off_boot"),
            ("a=1 b kunit.filter_glob=safefetch_words", "scripts/kunit", "words"),
        ):
            with self.subTest(command), self.assertRaisesRegex(Booted, f"{expected}$"):
                self.command(*command, "--append=a=1 b")["main"]()

    def test_a_package_gets_the_extra_fragment(self):
        (self.tree.path / "Makefile").unlink()
        write(self.tree.path / "Makefile", "olddefconfig: ; @:\n")
        write(self.tree.defconfig, "CONFIG_MINE=m\n")
        fragment = write(self.top / "extra.config", "CONFIG_MINE=y\n")
        kernel = self.command(
            "scripts/kernel", "--config=production", "--deb", f"--extra-config={fragment}"
        )
        kbuild = kernel["configured"](self.tree, "production", kernel["parse_arguments"]())
        self.assertEqual(kconfig.read([kbuild.objects / ".config"])["MINE"], "y")
