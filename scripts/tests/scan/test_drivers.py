# SPDX-License-Identifier: GPL-2.0
"""What a driver's author is promised: a scan that knows its limits, Rust, and the opt-outs."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from tests.scan.test_guest import CONFIG, run, source_of
from tooling.host import BUILD, CHECKOUT
from tooling.kbuild import Kbuild
from tooling.scan.modules import Modules
from tooling.tree import Tree

BLIND = Path(__file__).with_name("blind")
EXAMPLES = CHECKOUT / "docs/examples"
MANUAL = (CHECKOUT / "docs/contributing.md").read_text()
WAIT = BUILD / "examples/wait_flag"


def setUpModule():
    subprocess.run(["make", "-s", "-C", CHECKOUT, "build/examples/wait_flag"], check=True)


def scan(module, command, *options):
    options = [*options, f"--suppressions={CHECKOUT}/scan/harmless.supp"]
    return run("scan/run", f"--module={module}", "--fail=new", *options, command)


def texts(sites):
    return " ".join(map(source_of, sites))


class BlindTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        writes = "for way in 1 22 333 4444; do printf $way >/dev/blind || exit; done"
        cls.process = scan(BLIND, writes, "--format=json")
        cls.result = json.loads(cls.process.stdout or "null")

    def test_each_pair_is_found_and_marked(self):
        self.assertIn("3 of the 3 pairs are not suppressed", self.process.stderr)
        found = {
            pair["second"]["function"]: (
                pair["unprotected"],
                source_of(pair["second"]).split()[0:2],
            )
            for pair in self.result["pairs"]
        }
        expected = {
            "in_one_block": (None, ["unsafe_get_user(second,", "from,"]),
            "then_pin": ("pinned", ["if", "(pin_user_pages_fast((unsigned"]),
            "run_job": ("worker", ["job->error", "|="]),
        }
        self.assertEqual(found, expected)

    def test_each_site_that_did_not_run_is_unreached(self):
        module = self.result["module"]
        self.assertRegex(texts(module["unreached"]), r"strncpy_from_user.*\(one.*\(two.*\(three")
        self.assertEqual(len(module["unreached"]), 4)
        self.assertEqual(len(module["reached"]), 5)

    def test_what_no_scan_can_see_is_named(self):
        unseen = self.result["module"]["unseen"]
        for start, lines in (
            ("maps memory", r"vm_insert_page.*\.mmap ="),
            ("takes user pages", "pin_user_pages_fast"),
            ("reads live", "safefetch_fresh"),
        ):
            sites = [blind["site"] for blind in unseen if blind["what"].startswith(start)]
            self.assertRegex(texts(sites), lines)
        self.assertEqual(len(unseen), 4)

    def test_a_workload_that_reaches_nothing_fails(self):
        result = scan(BLIND, "printf 4444 >/dev/blind")
        self.assertEqual(result.returncode, 1)
        self.assertIn("reached no fetch site", result.stderr)
        self.assertRegex(
            result.stdout, r"reached 0 of the module's 9 .*\nNot reached:\n.*blind.c:\d+"
        )


class RustTest(unittest.TestCase):
    DRIVER = EXAMPLES / "rust_driver"
    COMMAND = rf"printf '\5hello' >/dev/racy_rust && {WAIT} /dev/racy_rust"

    def test_the_bug_has_the_drivers_own_lines_and_the_poll_is_none(self):
        process = scan(self.DRIVER, self.COMMAND, "--format=json")
        self.assertRegex(process.stderr, r"1 of the \d+ pairs are not suppressed")
        result = json.loads(process.stdout)
        [pair] = result["pairs"]
        for end, text in (("first", "read::<u8>"), ("second", "read_slice(")):
            self.assertEqual(pair[end]["function"], "racy::greet")
            self.assertEqual(pair[end]["file"], f"{self.DRIVER}/racy.rs")
            self.assertIn(text, source_of(pair[end]))
        self.assertEqual(result["module"]["unreached"], [])
        self.assertIn("read_fresh", texts(blind["site"] for blind in result["module"]["unseen"]))

    def test_the_manual_quotes_the_example(self):
        [quoted] = re.findall(r"```rust\n(.*?)```", MANUAL, re.S)
        self.assertIn(quoted, (self.DRIVER / "racy.rs").read_text())


class PollingTest(unittest.TestCase):
    def test_a_driver_without_its_opt_out_is_named(self):
        result = scan(EXAMPLES / "polling", f"{WAIT} /dev/polling; dmesg")
        self.assertIn("Connection timed out", result.stderr)
        self.assertRegex(result.stderr, r"race prevented: .*, in polling_ioctl\+\S+ \[polling\]")


C_MODULE = """\
#include <linux/module.h>
#include <linux/{header}>
#include <linux/uaccess.h>
#include <linux/uio.h>

int row(u32 __user *from, u32 __user *to, struct iov_iter *iter);
int row(u32 __user *from, u32 __user *to, struct iov_iter *iter)
{{
	u32 word = 0;
	int err = 0;

	{code}
	return err + word;
}}
MODULE_DESCRIPTION("A row");
MODULE_LICENSE("GPL");
"""
RUST_MODULE = """\
//! A row.
use kernel::{{prelude::*, uaccess::UserSliceReader}};

module! {{ type: Row, name: "row", description: "A row", license: "GPL", }}

struct Row;

impl kernel::Module for Row {{
    fn init(_: &'static ThisModule) -> Result<Self> {{
        core::hint::black_box(row as fn(&mut UserSliceReader) -> Result<u32>);
        Ok(Self)
    }}
}}

fn row(reader: &mut UserSliceReader) -> Result<u32> {{
    {code}
    Ok(word)
}}
"""


class TableTest(unittest.TestCase):
    def test_each_row_makes_a_module_that_loads(self):
        table = MANUAL.partition("| If the code |")[2].partition("\n\n")[0].splitlines()[2:]
        self.assertGreater(len(table), 6)
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory(dir=BUILD)))
        modules = Modules(scratch / "source", scratch / "built")
        modules.source.mkdir()
        for number, row in enumerate(table):
            header, code = (cell.strip(" `") for cell in row.split("|")[-3:-1])
            suffix, template = (".c", C_MODULE) if header.endswith(".h") else (".rs", RUST_MODULE)
            text = template.format(header=header, code=code)
            (modules.source / f"row{number}{suffix}").write_text(text)
        objects = " ".join(f"row{number}.o" for number in range(len(table)))
        (modules.source / "Kbuild").write_text(f"obj-m := {objects}\nccflags-y := -Werror\n")
        modules.build(Kbuild(Tree.selected(), CONFIG, scratch / "log"))

        self.assertEqual(len(modules.files()), len(table))
        loads = " && ".join(f"/run/guest/busybox insmod {file}" for file in modules.files())
        result = run("scripts/guest", loads)
        self.assertEqual(result.returncode, 0, result.stderr)
