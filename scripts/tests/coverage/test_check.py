# SPDX-License-Identifier: GPL-2.0
"""Run the check on a miniature tree, into which each case plants one fault."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from tooling.host import CHECKOUT

CHECK = CHECKOUT / "coverage/check"
HOOK = "\tif (safefetch_hooks_reads())\n\t\treturn cached(p);\n"
READ = "\tunsafe_get_user(x, p, out);\n"
WRITE = "\tunsafe_put_user(x, p, out);\n"
REPORT = "\twrote(p, &x);\n"


def function(name, body):
    return f"static int {name}(int __user *p,\n\t\tint x)\n{{\n{body}}}\n"


CLEAN = {
    "sites.toml": """
        primitives = ["stac", "unsafe_get_user", "unsafe_put_user", "_ASM_EXTABLE_UA", "raw_step"]
        hooked = { "lib/read.c:reader" = "cached" }
        [[hooked_writes]]
        hook = "wrote"
        uses = ["unsafe_put_user"]
        sites = ["lib/put.c:putter"]
        [[unhooked]]
        reason = "Only writes."
        uses = ["stac"]
        sites = ["lib/write.c:writer"]
    """,
    "arch/x86/uaccess.h": "#define unsafe_get_user(x, p, l) \\\n\tload(x)\n"
    "#define unsafe_put_user(x, p, l) store(x)\n"
    "#define _ASM_EXTABLE_UA(a, b) entry\n"
    "static inline void stac(void) { lift(); }\n"
    "int raw_step(int *p);\n" + function("raw_step", READ) + "EXPORT_SYMBOL(raw_step);\n",
    "lib/read.c": function("reader", HOOK + READ),
    "lib/write.c": function("writer", "\tstac();\n"),
    "lib/put.c": function("putter", WRITE + REPORT),
    "lib/quiet.c": function("quiet", '\t/* unsafe_get_user() */\n\tpr_info("stac 9200");\n'),
    "arch/arm/read.c": function("foreign", READ),
}

UNKNOWN = "and is neither hooked nor reviewed"
UNHOOKED = "lib/read.c:reader: does not turn off to cached()"
UNREPORTED = "lib/put.c:putter: does not report its write to wrote()"
# A file, its new text, and the complaint.
FAULTS = [
    ("new.c", function("planted", READ), f"new.c:planted: uses unsafe_get_user, {UNKNOWN}"),
    ("new.c", function("caller", "\traw_step(p);\n"), f"new.c:caller: uses raw_step, {UNKNOWN}"),
    ("new.c", function("lifts", '\tasm("stac; mov");\n'), "new.c:lifts: uses stac"),
    ("new.c", f"SYSCALL_DEFINE1(call, int, x)\n{{\n{READ}}}\n", "new.c:call: uses"),
    ("new.c", "step_t step = raw_step;\n", "new.c:(file scope): uses raw_step"),
    ("new.c", "struct ops ops = {\n\t.step = raw_step,\n};\n", "new.c:(file scope): uses"),
    ("new.h", f"#define peek(p) \\\n{READ}", "new.h:peek: uses unsafe_get_user"),
    ("new.S", "SYM_FUNC_START(f)\n\t_ASM_EXTABLE_UA(1b, 2b)\nSYM_FUNC_END(f)\n", "new.S:f: uses"),
    ("lib/read.c", CLEAN["lib/read.c"] + function("twin", READ), "lib/read.c:twin: uses"),
    ("lib/read.c", function("reader", READ), UNHOOKED),
    ("lib/read.c", function("reader", READ + HOOK), UNHOOKED),
    ("lib/read.c", function("reader", f"/*\n{HOOK}*/\n{READ}"), UNHOOKED),
    ("lib/read.c", function("reader", HOOK.replace("return ", "") + READ), UNHOOKED),
    ("lib/read.c", function("reader", HOOK.replace("cached", "other") + READ), UNHOOKED),
    ("lib/write.c", function("writer", "\tstac();\n" + READ), "not reviewed for unsafe_get_user"),
    ("new.c", function("planted", WRITE), f"new.c:planted: uses unsafe_put_user, {UNKNOWN}"),
    ("lib/put.c", function("putter", WRITE), UNREPORTED),
    ("lib/put.c", function("putter", f"{WRITE}/*\n{REPORT}*/\n"), UNREPORTED),
    ("lib/put.c", function("putter", WRITE + REPORT.replace("wrote", "rewrote")), UNREPORTED),
    ("lib/put.c", function("putter", READ + WRITE + REPORT), "not reviewed for unsafe_get_user"),
    ("lib/put.c", "", "lib/put.c:putter: stale"),
    ("lib/read.c", "", "lib/read.c:reader: stale"),
    ("lib/write.c", "", "lib/write.c:writer: stale: the tree has no such site"),
    ("lib/write.c", function("writer", "\traw_step(p);\n"), "no site of this entry uses stac"),
    ("arch/x86/uaccess.h", "", "raw_step: stale"),
    ("sites.toml", CLEAN["sites.toml"].replace("Only writes.", ""), "without a reason"),
    ("sites.toml", CLEAN["sites.toml"].replace("write.c:writer", "read.c:reader"), "two entries"),
    ("sites.toml", "primitives = []", "is malformed"),
]


def check(files):
    with tempfile.TemporaryDirectory() as tree:
        for name, text in files.items():
            Path(tree, name).parent.mkdir(parents=True, exist_ok=True)
            Path(tree, name).write_text(text)
        command = [CHECK, "--tree", tree, "--list", Path(tree, "sites.toml")]
        result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


class CheckTest(unittest.TestCase):
    def test_clean_tree_passes(self):
        status, output = check(CLEAN)
        self.assertEqual(status, 0, output)
        self.assertIn("coverage: 3 passed, 0 failed", output)

    def test_each_planted_fault_fails(self):
        for name, text, complaint in FAULTS:
            with self.subTest(text=text):
                status, output = check(CLEAN | {name: text})
                self.assertEqual(status, 1, output)
                self.assertIn(complaint, output)
