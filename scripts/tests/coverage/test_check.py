# SPDX-License-Identifier: GPL-2.0
"""Run the check on a miniature tree, into which each case plants one fault."""

import io
import os
import re
import subprocess
import tempfile
import unittest
from contextlib import redirect_stderr
from pathlib import Path
from unittest import mock

from tests.fixtures import write
from tooling.coverage import review
from tooling.host import CHECKOUT, Failure

CHECK = CHECKOUT / "coverage/check"
HOOK = "\tif (safefetch_hooks_reads())\n\t\treturn cached(p);\n"
READ = "\tunsafe_get_user(x, p, out);\n"
WRITE = "\tunsafe_put_user(x, p, out);\n"
REPORT = "\twrote(p, &x);\n"
# The two other ways to turn off to a hook.
GATED = "\tif (safefetch_hooks_reads()) {\n\t\tif (cached(p))\n\t\t\treturn 1;\n"
ELSE = f"{GATED}\t}} else {{\n{READ}\t\tif (x) {{\n{READ}\t\t}}\n{READ}\t}}\n"
JUMP = f"{GATED}\t\tgoto done;\n\t}}\n{READ}done:\n"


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
    ("lib/read.c", function("reader", f"{GATED}\t}}\n{READ}"), UNHOOKED),
    ("lib/read.c", function("reader", ELSE + READ), UNHOOKED),
    ("lib/read.c", function("reader", JUMP + READ), UNHOOKED),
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

# A name for each kind of raw access, which the project's own lists must know.
KINDS = """
    stac __uaccess_begin _ASM_EXTABLE_UA raw_unsafe_get_user raw_unsafe_put_user safefetch_raw_block
    futex_atomic_cmpxchg_inatomic copy_user_generic write_user_shstk_64 gup_fast
    arch_safefetch_copy_from_user arch_safefetch_copy_to_user arch_safefetch_copy_nontemporal
    arch_safefetch_clear_user
"""
KINDS_OF_7_3 = "ASM_STAC_UNSAFE lass_stac"


def makefile(line):
    return {"Makefile": "VERSION = {}\nPATCHLEVEL = {}\n".format(*line.split("."))}


def check(files):
    with tempfile.TemporaryDirectory() as tree:
        for name, text in files.items():
            Path(tree, name).parent.mkdir(parents=True, exist_ok=True)
            Path(tree, name).write_text(text)
        command = [CHECK, "--tree", tree]
        if "sites.toml" in files:
            command += ["--list", Path(tree, "sites.toml")]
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

    def test_a_hook_may_have_an_else_or_jump(self):
        macro = "#define reader(p) \\\n" + JUMP.replace("\n", " \\\n") + "\n"
        for text in (function("reader", ELSE), function("reader", JUMP), macro):
            with self.subTest(text=text):
                status, output = check(CLEAN | {"lib/read.c": text})
                self.assertEqual(status, 0, output)


class BuildTest(unittest.TestCase):
    def require_hooks(self, files):
        top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            write(top / name, text)
        self.enterContext(mock.patch.object(review, "SITES", top / "sites.toml"))
        with redirect_stderr(io.StringIO()) as said:
            review.require_hooks(mock.Mock(home=top, path=top))
        return said.getvalue()

    def test_a_lost_hook_stops_a_build(self):
        for name, text in (("lib/read.c", function("reader", READ)), ("lib/put.c", "")):
            with self.assertRaisesRegex(Failure, f"(?s)not in place:.{name}.*known to fit"):
                self.require_hooks(CLEAN | {name: text})

    def test_a_new_site_is_named(self):
        self.assertEqual(self.require_hooks(CLEAN), "")
        said = self.require_hooks(CLEAN | {"new.c": function("planted", READ)})
        self.assertRegex(said, "Not protected.* new.c:planted")


class LinesTest(unittest.TestCase):
    OWN = """
        primitives = ["new_step"]
        unhooked = [{ reason = "New.", uses = ["new_step"], sites = ["new.c:user"] }]
    """
    TREE = CLEAN | {"new.c": function("new_step", READ) + function("user", "\tnew_step(p);\n")}

    def test_a_list_counts_only_for_its_line(self):
        files = self.TREE | {"7.3/sites.toml": self.OWN}
        status, output = check(files | makefile("7.3"))
        self.assertEqual(status, 0, output)
        self.assertIn("coverage: 4 passed, 0 failed", output)
        status, output = check(files | makefile("6.12"))
        self.assertEqual(status, 1, output)
        self.assertIn(f"new.c:new_step: uses unsafe_get_user, {UNKNOWN}", output)

    def test_a_line_cannot_excuse_a_common_site(self):
        own = self.OWN.replace("new.c:user", "lib/read.c:reader")
        status, output = check(self.TREE | makefile("7.3") | {"7.3/sites.toml": own})
        self.assertEqual(status, 1, output)
        self.assertIn("two entries for lib/read.c:reader", output)

    def test_our_lists_catch_a_new_use_of_each_kind(self):
        for line, names in (("6.12", KINDS), ("7.3", KINDS + KINDS_OF_7_3)):
            kinds = names.split()
            planted = "".join(function(f"with_{kind}", f"\t{kind}(p);\n") for kind in kinds)
            _, output = check(makefile(line) | {"new.c": planted})
            for kind in kinds:
                with self.subTest(line=line, kind=kind):
                    self.assertIn(f"FAILED new.c:with_{kind}: uses {kind}, {UNKNOWN}", output)

    def test_the_unsafe_accessors_must_be_hooked_and_their_users_need_no_entry(self):
        header = "".join(
            f"#define safefetch_unsafe_{verb}_user(x, p) raw_unsafe_{verb}_user(x, p)\n"
            for verb in ("get", "put")
        )
        user = function("user", f"\tuser_access_begin(p, 4);\n{READ}{WRITE}")
        files = {"include/linux/safefetch_uaccess.h": header, "new.c": user}
        _, output = check(makefile("7.3") | files)
        self.assertIn("get_user: does not turn off to safefetch_get_user()", output)
        self.assertIn("put_user: does not report its write to safefetch_put_user()", output)
        self.assertNotIn("new.c", output)

    def test_make_test_checks_7_3_unless_another_source_is_selected(self):
        selections = {"KERNEL=": 1, "KERNEL=6.12": 1, "KERNEL=7.3": 0, "KERNEL_SRC=/": 0}
        for variable, times in selections.items():
            with self.subTest(variable=variable):
                command = ["make", "-n", "-C", CHECKOUT, "test", variable]
                plan = subprocess.check_output(command, env={"PATH": os.environ["PATH"]}, text=True)
                stages = re.search(r"run-stages (.*)", plan)[1].split()
                self.assertIn("coverage", stages)
                self.assertEqual(stages.count("coverage-7.3"), times)
