# SPDX-License-Identifier: GPL-2.0
"""No function of the boundary is left out of its proofs."""

import re
import tempfile
import unittest
from pathlib import Path

from tooling.host import CHECKOUT, use_tools
from tooling.proofs import catalogue, rust
from tooling.proofs.job import Job

FFI = CHECKOUT / "rust/ffi"
# A function with a body. Those that a macro names have no line of their own.
FUNCTION = re.compile(r"^ *(?:pub\(\w+\) )?(?:const |unsafe )?fn (\w+)(?![^{]*;\n)", re.M)


def required():
    """Yield each export, and each function of a file that has unsafe code."""
    for path in sorted(set(FFI.rglob("*.rs")) - set(FFI.glob("tests/**/*.rs"))):
        text = path.read_text()
        for match in FUNCTION.finditer(text):
            if match[1].startswith("safefetch_"):
                yield match[1]
            elif re.search(r"\bunsafe (\{|fn|impl)", text):
                yield f"{path.relative_to(CHECKOUT)}:{text.count(chr(10), 0, match.start()) + 1}"


def called(ir):
    files = dict(re.findall(r'^(!\d+) = !DIFile\(filename: "([^"]*)"', ir, re.M))
    places = re.findall(r"= distinct !DISubprogram\(.*? file: (!\d+), line: (\d+)", ir)
    names = re.findall(r"^define [^@]*@(\w+)\(", ir, re.M)
    return {*names, *(f"{files[file]}:{line}" for file, line in places)}


class Boundary(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        use_tools()
        cls.proofs = catalogue.select(CHECKOUT, ["boundary"], quick=False)
        work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.job = Job(cls.proofs[0], CHECKOUT, False, work)
        cls.files = rust.build(cls.job, rust.Settings(**cls.proofs[0].rust), "-Cdebuginfo=1")

    def missed(self, proofs):
        ir = rust.reachable(self.job, self.files, [proof.entry for proof in proofs])
        return set(required()) - called(ir)

    def test_some_proof_calls_each_wrapper_and_each_export(self):
        self.assertEqual(self.missed(self.proofs), set())

    def test_a_proof_that_is_taken_away_is_missed(self):
        missed = self.missed([p for p in self.proofs if p.entry not in ("word", "host")])
        self.assertIn("safefetch_scope_word", missed)
        self.assertIn("rust/ffi/host.rs", {name.partition(":")[0] for name in missed})
