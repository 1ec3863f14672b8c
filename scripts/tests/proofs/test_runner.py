# SPDX-License-Identifier: GPL-2.0
"""The runner passes a sound proof, and fails each kind of unsound one for the right reason."""

import subprocess
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

from tooling.host import CHECKOUT, Failure, use_tools
from tooling.proofs import catalogue, runner
from tooling.proofs.catalogue import Fault, Proof, Tie

SOURCE = "c-glue/real.c"
CODE = "int table[4]; void store(unsigned int i) { if (i < 4) table[i] = 1; /* barrier */ }\n"
OFF_BY_ONE = Fault(SOURCE, "i < 4", "i <= 4")
NO_BARRIER = Fault(SOURCE, "barrier", "")

FACTORING = """
unsigned long a, b;
__CPROVER_assert((unsigned __int128)a * b != ((unsigned __int128)1 << 127) - 1, "prime");
"""
LITMUS = """C message
{}
P0(int *data, int *flag) {
    WRITE_ONCE(*data, 1);
#ifdef BARRIER
    smp_wmb();
#endif
    WRITE_ONCE(*flag, 1);
}
P1(int *data, int *flag) { int r0 = smp_load_acquire(flag); int r1 = READ_ONCE(*data); }
exists (1:r0=1 /\\ 1:r1=0)
"""
PROMELA = """byte n;
active proctype p() {
#ifdef BARRIER
    n = 1;
#endif
    assert(n == 1);
    %s
}
"""
TOML = """[[proof]]
name = "one"
claim = ""
bounds = ""
engine = "cbmc"
harness = "harness.c"
quick = false
faults = [{ file = "", old = "", new = "" }]
"""


class ProofCase(unittest.TestCase):
    def setUp(self):
        use_tools()
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in (*runner.SOURCES, "proofs/set"):
            (self.top / name).mkdir()
        (self.top / SOURCE).write_text(CODE)

    def proof(self, engine, name, text, **keys):
        (self.top / "proofs/set" / name).write_text(text)
        return Proof("set.one", "", "", engine, f"proofs/set/{name}", True, [], **keys)

    def expect(self, passed, pattern, proof, fault=None):
        outcome = runner.attempt(replace(proof, faults=[fault]), fault, self.top, self.top / "logs")
        self.assertRegex(outcome.text, pattern)
        self.assertEqual(outcome.passed, passed)


class CbmcTest(ProofCase):
    def harness(self, body="", **keys):
        text = f'#include "cover.h"\n#include "{SOURCE}"\n'
        text += f"void step(void) {{ unsigned int i; store(i); {body} }}\n"
        return self.proof("cbmc", "harness.c", text, entry="step", **keys)

    def test_a_sound_proof_holds_and_catches_its_fault(self):
        proof = self.harness('cover(table[3], "the last");')
        self.expect(True, "holds", proof)
        self.expect(True, "caught by store .* upper bound", proof, OFF_BY_ONE)
        self.assertEqual((self.top / SOURCE).read_text(), CODE)

    def test_a_false_claim_fails(self):
        self.expect(False, "violated: .*upper bound", self.harness("table[i] = 0;"))

    def test_a_result_that_cannot_be_read_fails(self):
        self.expect(False, "cannot be read", self.harness('__CPROVER_assert(i, "two\\nlines");'))

    def test_our_headers_are_real_and_the_kernels_are_empty(self):
        (self.top / "c-glue/include/linux").mkdir(parents=True)
        (self.top / "c-glue/include/linux/ours.h").write_text("i = 2;\n")
        body = '\n#include <linux/mm.h>\n#include <linux/ours.h>\n__CPROVER_assert(i == 2, "");'
        self.expect(True, "holds", self.harness(body))

    def test_a_loop_beyond_the_bound_fails(self):
        proof = self.harness("while (i) i--;", options=["--unwind", "3"])
        self.expect(False, "violated: .*unwinding", proof)

    def test_a_function_without_a_body_fails(self):
        self.expect(False, "no body", self.harness("void absent(void); absent();"))

    def test_a_timeout_fails_and_catches_no_fault(self):
        for fault in (None, NO_BARRIER):
            self.expect(False, "timed out", self.harness(FACTORING, seconds=1), fault)

    def test_a_timeout_of_the_external_solver_fails(self):
        proof = self.harness(FACTORING, seconds=1, options=["--external-sat-solver", "cadical"])
        for fault in (None, NO_BARRIER):
            self.expect(False, "cbmc ended with status", proof, fault)

    def test_lack_of_memory_fails_and_catches_no_fault(self):
        proof = self.harness("char big[1 << 24]; store(big[i >> 8]);", megabytes=100)
        for fault in (None, OFF_BY_ONE):
            self.expect(False, "(?s)cbmc ended with status.*(memory|bad_alloc)", proof, fault)

    def test_a_missed_fault_fails(self):
        self.expect(False, "missed", self.harness(), Fault(SOURCE, "i < 4", "i < 3"))

    def test_a_fault_that_only_exceeds_the_bound_is_missed(self):
        fault = Fault(SOURCE, "/* barrier */", "while (i) i--;")
        self.expect(False, "missed", self.harness(options=["--unwind", "3"]), fault)

    def test_a_fault_needs_exactly_one_place(self):
        self.expect(False, "has 0 places", self.harness(), Fault(SOURCE, "i < 5", ""))
        self.expect(False, "has 2 places", self.harness(), Fault(SOURCE, "table", ""))

    def test_a_fault_must_compile_and_link(self):
        self.expect(False, "PARSING ERROR", self.harness(), Fault(SOURCE, "i < 4", "i <"))
        self.expect(False, "no body", self.harness(), Fault(SOURCE, "i < 4", "absent() && i < 4"))

    def test_assumptions_that_cannot_be_met_fail(self):
        proof = self.harness("__CPROVER_assume(i < 4 && !table[i]);")
        self.expect(False, "rule out: the end of the harness", proof)

    def test_a_point_that_cannot_be_covered_fails(self):
        proof = self.harness('__CPROVER_assume(i); cover(table[0], "the first");')
        self.expect(False, "rule out: the first\n", proof)


class ModelTest(ProofCase):
    def model(self, engine, name, text, **keys):
        return self.proof(engine, name, text, ties={"BARRIER": Tie(SOURCE, "barrier")}, **keys)

    def litmus(self, text=LITMUS, covers=("1:r0=1 1:r1=1",)):
        return self.model("herd", "test.litmus", text, covers=covers)

    def test_a_litmus_test_follows_the_source(self):
        self.expect(True, "holds", self.litmus())
        self.expect(True, "caught by exists", self.litmus(), NO_BARRIER)
        self.expect(False, "missed", self.litmus(), OFF_BY_ONE)
        (self.top / SOURCE).write_text("")
        self.expect(False, "no longer has what the model calls BARRIER", self.litmus())

    def test_a_litmus_test_needs_its_outcomes_and_must_parse(self):
        self.expect(False, "rule out: 1:r0=2", self.litmus(covers=["1:r0=2"]))
        self.expect(False, "needs covers", self.litmus(covers=[]))
        self.expect(False, "herd7", self.litmus(LITMUS.replace("READ_", "RED_")), NO_BARRIER)

    def test_a_promela_model_follows_the_source(self):
        proof = self.model("spin", "model.pml", PROMELA % "skip")
        self.expect(True, "holds", proof)
        self.expect(True, "caught by assertion violated", proof, NO_BARRIER)

    def test_a_promela_model_is_searched_and_reached_whole(self):
        dead = self.model("spin", "dead.pml", PROMELA % "if :: n == 2 -> n = 3 :: else fi")
        self.expect(False, "rule out: n = 3", dead)
        deep = self.model("spin", "deep.pml", PROMELA % "int i; do :: i++ od")
        self.expect(False, "did not search every state", deep)


class CatalogueTest(ProofCase):
    def select(self, text, *filters, quick=False):
        (self.top / "proofs/set/proofs.toml").write_text(text)
        return [proof.name for proof in catalogue.select(self.top, filters, quick)]

    def test_filters_and_quick_select(self):
        text = TOML + TOML.replace("one", "two").replace("false", "true")
        self.assertEqual(self.select(text, "set"), ["set.one", "set.two"])
        self.assertEqual(self.select(text, "set.o*"), ["set.one"])
        self.assertEqual(self.select(text, quick=True), ["set.two"])

    def test_a_bad_list_is_refused(self):
        for text, message in [
            (TOML + "unwnd = 1", "unwnd"),
            (TOML + TOML, "same name"),
            (TOML.replace('"cbmc"', '"oracle"'), "engine"),
            (TOML.replace("harness =", "entry ="), "'harness' is missing"),
            (TOML.partition("faults")[0] + "faults = []", "no planted fault"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(Failure, message):
                self.select(text)

    def test_make_refuses_a_filter_that_matches_nothing(self):
        command = ["make", "prove", "FILTER=nothing"]
        result = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("no proof matches nothing", result.stderr)
