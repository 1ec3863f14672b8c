# SPDX-License-Identifier: GPL-2.0
"""What the kernel's own Kconfig makes of the configs that users start from."""

import re
import subprocess

from tests.fixtures import KernelCase, write
from tooling import kconfig, kunit
from tooling.host import CHECKOUT

LEAN = """CONFIG_X86_64=y
CONFIG_EXPERT=y
# CONFIG_DEBUG_FS is not set
# CONFIG_KALLSYMS is not set
# CONFIG_NETWORK_FILESYSTEMS is not set
# CONFIG_SAFEFETCH_STATS is not set
"""


class ConfigsTest(KernelCase):
    def production(self, base):
        wanted, yielding = kconfig.requested("production", []), kconfig.yielding("production", [])
        kbuild, options = self.configured("configs", wanted, base, yielding)
        added = kconfig.read([kbuild.log.with_name("added.config")])
        self.assertEqual(added["SAFEFETCH"], "y")
        others = [name for name in added if not re.match("RUST|BINDGEN|SAFEFETCH", name)]
        self.assertEqual(others, ["LOCALVERSION"])
        return {name for name in options if options[name] == "y"}

    def test_production_leaves_off_what_the_base_turns_off(self):
        base = write(self.scratch / "lean", LEAN)
        off = {name for name, value in kconfig.read([base]).items() if value == "n"}
        self.assertEqual(self.production(base) & {*off, "SAFEFETCH_DETECT"}, set())

    def test_production_has_the_optional_parts_where_the_base_allows(self):
        parts = {"SAFEFETCH_DETECT", "SAFEFETCH_MONITOR", "SAFEFETCH_STATS"}
        self.assertLess(parts, self.production(self.tree.defconfig))

    def test_kunitconfig_builds_every_suite(self):
        tests = CHECKOUT / "kunit-tests"
        empty = write(self.scratch / "empty", "")
        kbuild, _ = self.configured("configs", kconfig.read([tests / ".kunitconfig"]), empty)
        makefiles = ["-f", kbuild.objects / ".config", "-f", tests / "Kbuild"]
        command = ["make", "-s", *makefiles, "--eval=list: ; @echo $(obj-y)", "list"]
        built = re.findall(r"(\w+)_kunit\.o", subprocess.check_output(command, text=True))
        self.assertCountEqual([f"safefetch_{name}" for name in built], kunit.our_cases())
