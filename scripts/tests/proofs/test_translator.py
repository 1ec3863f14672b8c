# SPDX-License-Identifier: GPL-2.0
"""Translated code agrees with native code, fails on undefined behaviour, or is refused."""

import re
import tempfile
import unittest
from itertools import product
from pathlib import Path

from tooling.host import CHECKOUT, Failure, output_of, use_tools
from tooling.proofs import arithmetic, cbmc, rust, translator
from tooling.proofs.catalogue import Proof
from tooling.proofs.job import Job

SAMPLES = Path(__file__).with_name("samples.rs")
INPUTS = [(0, 0), (1, 5), (3, 2), (16, 2**63), (2**64 - 1, 11), (2**63 + 5, 2**64 - 2), (27, 8)]

# Each of these is poison for the first operands, and not for the second.
POISON = [
    ("add nuw i8", "255, 1", "254, 1"),
    ("add nsw i8", "127, 1", "255, 1"),
    ("sub nuw i64", "0, 1", "-1, 1"),
    ("sub nsw i8", "0, -128", "-1, -128"),
    ("mul nuw i64", "4294967296, 4294967296", "4294967297, 4294967295"),
    ("mul nsw i8", "-128, -1", "-64, 2"),
    ("shl i8", "0, 8", "1, 7"),
    ("shl nuw i8", "2, 7", "1, 7"),
    ("shl nsw i8", "1, 7", "-1, 7"),
    ("lshr i64", "0, 64", "0, 63"),
    ("lshr exact i8", "6, 2", "6, 1"),
    ("ashr exact i8", "-6, 2", "-6, 1"),
    ("udiv exact i8", "7, 2", "6, 2"),
    ("sdiv exact i8", "-1, 3", "-3, 3"),
    ("or disjoint i8", "3, 2", "1, 2"),
    ("icmp samesign ult i8", "1, -1", "-2, -1"),
    ("zext nneg i8", "128 to i16", "127 to i16"),
    ("trunc nuw i16", "256 to i8", "255 to i8"),
    ("trunc nsw i16", "128 to i8", "-128 to i8"),
    ("and i8", "poison, 0", "undef, 0"),
    ("select i1", "true, i8 poison, i8 0", "false, i8 poison, i8 0"),
    ("call i8 @llvm.ctlz.i8", "(i8 0, i1 true)", "(i8 0, i1 false)"),
    ("call i8 @llvm.cttz.i8", "(i8 0, i1 true)", "(i8 1, i1 true)"),
    ("call i8 @llvm.abs.i8", "(i8 -128, i1 true)", "(i8 -127, i1 true)"),
    ("call range(i8 -2, 3) i8 @llvm.umax.i8", "(i8 0, i8 3)", "(i8 0, i8 -2)"),
    ("getelementptr inbounds i8, ptr %m,", "i64 17", "i64 16"),
    ("getelementptr inbounds i64, ptr %m,", f"i64 {2**61}", "i64 2"),
    ("getelementptr nuw i8, ptr %half,", "i64 -1", "i64 1"),
    ("load i8, ptr %m, align 1,", "!range !0", "!range !1"),
    ("load ptr, ptr %m,", "align 8, !nonnull !2", "align 8"),
]
# And each of these is undefined in the first form.
COPY = "call void @llvm.{}.p0.p0.i64(ptr %m, ptr %half, i64 {}, i1 false)"
FAR = "%p = getelementptr i8, ptr %m, i64 {}\n  store i8 0, ptr %p, align 1"
UNDEFINED = [
    ("%r = udiv i8 1, {}", 0, 1),
    ("%r = srem i8 -128, {}", -1, 1),
    ("call void @llvm.assume(i1 {})", "false", "true"),
    ('call void @llvm.assume(i1 true) [ "nonnull"(ptr {}) ]', "null", "%m"),
    ("br i1 {}, label %a, label %b\na:\n  unreachable\nb:", "true", "false"),
    ("br i1 {}, label %a, label %a\na:", "poison", "true"),
    ("call void @{}(ptr %m)", "panic", "take"),
    ("call void @take(ptr dereferenceable({}) %half)", 9, 8),
    ("store i64 0, ptr %half, align {}", 16, 8),
    ("store {} 0, ptr %half, align 8", "i128", "i64"),
    (FAR, 2**52, 15),
    (FAR, -1, 0),
    (COPY.format("memmove", "{}"), 9, 8),
    (COPY.format("{}", 4).replace("%half", "%one"), "memcpy", "memmove"),
]
REFUSED = [
    "%r = fadd double 1.0, 2.0",
    "%r = add <2 x i8> zeroinitializer, zeroinitializer",
    "%r = add exact i8 1, 2",
    "%r = add novel i8 1, 2",
    "%r = atomicrmw add ptr %m, i8 1 monotonic, align 1",
    "%r = load i8, ptr %m, align 1, !novel !0",
    "%r = load i4, ptr %m, align 1",
    "%r = call i8 @llvm.bitreverse.i8(i8 1)",
    "%r = getelementptr <2 x i8>, ptr %m, i64 0, i64 1",
    "%r = alloca i8, i64 4, align 1",
    "%r = load i8, ptr @outside, align 1",
    "call void %m()",
    "call void @unknown()",
    "call void @take(ptr byval(i8) %m)",
    'call void asm sideeffect "nop", ""()',
]
FRAME = """
@outside = external global i8
declare void @panic(ptr) #0
define void @take(ptr %p) {{
start:
  ret void
}}
define void @{name}() {{
start:
  %m = alloca [16 x i8], align 16
  store i64 0, ptr %m, align 8
  %one = getelementptr i8, ptr %m, i64 1
  %half = getelementptr i8, ptr %m, i64 8
  {body}
  ret void
}}
attributes #0 = {{ cold noreturn nounwind }}
!0 = !{{i8 1, i8 2}}
!1 = !{{i8 -1, i8 1}}
!2 = !{{}}
"""
STEPS = [
    "{ i8, i64, i16 }, ptr null, i64 -1, i32 2",
    "<{ i8, i64, i16 }>, ptr null, i64 1, i32 2",
    "[3 x { i32, [3 x i8], i128 }], ptr null, i8 -2, i64 2, i32 1, i64 2",
    "{ i1, { i16, ptr } }, ptr null, i64 3, i32 1, i32 1",
]


def operations(bits):
    """Yield each operation on the values at the edges, with the type of its result."""
    kind, least = f"i{bits}", 1 << bits - 1
    edges = sorted({0, 1, least - 1, least, 2 * least - 1, 0x9E3779B97F4A7C15 % (2 * least)})
    for a in edges:
        yield "i128", f"sext {kind} {a} to i128"
        yield "i128", f"zext {kind} {a} to i128"
        yield kind, f"trunc i128 {a * 0x1_0000_0003} to {kind}"
        for name in ("ctlz", "cttz", "abs"):
            yield kind, f"call {kind} @llvm.{name}.{kind}({kind} {a}, i1 false)"
        for name in ("ctpop", "bswap")[: 1 + (bits % 16 == 0)]:
            yield kind, f"call {kind} @llvm.{name}.{kind}({kind} {a})"
    for a, b in product(edges[-4:], [0, *edges[-3:]]):
        both = f"{kind} {a}, {kind} {b}"
        for name in arithmetic.OPERATORS:
            divides = name[1:] in ("div", "rem")
            if not (divides and (b == 0 or (name[0], a, b) == ("s", least, edges[-1]))):
                yield kind, f"{name} {kind} {a}, {b % bits if 'sh' in name else b}"
        for name in ("eq", "ne", *map("".join, product("us", "lg", "te"))):
            yield "i1", f"icmp {name} {kind} {a}, {b}"
        for name in ("umin", "umax", "smin", "smax", "uadd.sat", "usub.sat"):
            yield kind, f"call {kind} @llvm.{name}.{kind}({both})"
        for name in ("ucmp", "scmp"):
            yield "i8", f"call i8 @llvm.{name}.i8.{kind}({both})"
        for name in ("fshl", "fshr"):
            yield kind, f"call {kind} @llvm.{name}.{kind}({both}, {kind} {a})"
        for name in map("".join, product("us", ("add", "sub", "mul"))):
            pair = f"{{ {kind}, i1 }}"
            yield pair, f"call {pair} @llvm.{name}.with.overflow.{kind}({both})"


class TranslatorCase(unittest.TestCase):
    def setUp(self):
        use_tools()

    def job(self, *options):
        work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        harness = str(work / "harness.rs")
        proof = Proof("", "", "", "rust", harness, True, [], entry="entry", options=options)
        return Job(proof, CHECKOUT, False, work)

    def check_ir(self, text):
        job = self.job()
        (job.work / "harness.c").write_text(translator.translate(text, "entry"))
        return cbmc.check(job, ["harness.c", "--object-bits", "12"])

    def check_rust(self, body, *options):
        job = self.job(*options)
        head = f'#![no_std]\nuse prover::*;\n#[path = "{SAMPLES}"] mod samples;\n'
        Path(job.proof.harness).write_text(f'{head}#[no_mangle] extern "C" fn entry() {{{body}}}')
        return cbmc.check(job, rust.translate(job))

    def failing(self, bodies):
        """Return those that violate a property. Each is a function on a path of its own."""
        frames = [FRAME.format(name=f"case{n}", body=body) for n, body in enumerate(bodies)]
        text = "".join(re.search(r"define void @case.*?\n}\n", f, re.S)[0] for f in frames)
        cases = " ".join(f"i64 {n}, label %c{n}" for n in range(len(bodies)))
        body = f"%n = call i64 @prover_any()\n  switch i64 %n, label %end [ {cases}]\n"
        body += "".join(f"c{n}:\n  call void @case{n}()\n  ret void\n" for n in range(len(bodies)))
        violated = self.check_ir(text + FRAME.format(name="entry", body=f"{body}end:")).violated
        numbers = re.findall(r"^v\d+_case(\d+)\..*FAILURE$", "\n".join(violated), re.M)
        return {bodies[int(n)] for n in numbers}


class Native(TranslatorCase):
    def test_each_operation_gives_what_the_processor_gives(self):
        # Each result becomes one or two words, which are printed natively and checked in CBMC.
        code, words = [], []
        listed = [operation for bits in (1, 8, 24, 64) for operation in operations(bits)]
        for n, (kind, text) in enumerate(listed + [("ptr", f"getelementptr {s}") for s in STEPS]):
            code.append(f"%r{n} = {text}")
            parts = [(kind, f"%r{n}")]
            if kind[0] == "{":
                code += [f"%r{n}.{i} = extractvalue {kind} %r{n}, {i}" for i in (0, 1)]
                parts = [(kind[2:-6], f"%r{n}.0"), ("i1", f"%r{n}.1")]
            elif kind == "i128":
                code.append(f"%r{n}.high = lshr i128 %r{n}, 64")
                parts.append((kind, f"%r{n}.high"))
            for part, name in parts:
                cast = {"i128": "trunc", "ptr": "ptrtoint", "i64": ""}.get(part, "zext")
                code += [f"{name}.word = {cast} {part} {name} to i64"] * bool(cast)
                words.append((f"{name}.word" if cast else name, text))

        def module(name, uses):
            lines = "".join(f"  {line}\n" for line in [*code, *uses, "ret i32 0"])
            return f"define i32 @{name}() {{\nstart:\n{lines}}}\n"

        work = self.job().work
        prints = [f"call i32 (ptr, ...) @printf(ptr @format, i64 {name})" for name, _ in words]
        head = '@format = constant [5 x i8] c"%lu \\00"\ndeclare i32 @printf(ptr, ...)\n'
        (work / "native.ll").write_text(head + module("main", prints))
        output_of(["clang", "-w", "-O0", "native.ll", "-o", "native"], cwd=work)
        values = list(map(int, output_of([work / "native"]).split()))

        # One wrong expectation shows that the comparison can fail.
        checks = []
        cases = [*zip(words, values, strict=True), ((words[0][0], "wrong"), values[0] + 1)]
        for n, ((name, text), value) in enumerate(cases):
            checks.append(f"%same{n} = icmp eq i64 {name}, {value}")
            checks.append(f'call void @"check: {text}"(i1 %same{n})')
        findings = self.check_ir(module("entry", checks))
        self.assertEqual([v.partition("check: ")[2] for v in findings.violated], ["wrong: FAILURE"])

    def test_a_phi_keeps_apart_from_a_register_that_is_named_after_it(self):
        body = """%i.next = add i8 1, 1
  br label %end
end:
  %i = phi i8 [ 0, %start ]
  %kept = icmp eq i8 %i.next, 2
  call void @llvm.assume(i1 %kept)"""
        self.assertEqual(self.failing([body]), set())

    def test_rust_gives_what_it_gives_natively(self):
        work = self.job().work
        prints = "".join(f'println!("{{:?}}", samples::all({a}, {b}));' for a, b in INPUTS)
        (work / "main.rs").write_text(f'#[path = "{SAMPLES}"] mod samples; fn main() {{{prints}}}')
        output_of(["rustc", "--edition=2021", "main.rs"], cwd=work)
        body = ""
        for (a, b), line in zip(INPUTS, output_of([work / "main"]).splitlines(), strict=True):
            body += f"let [a, b] = core::hint::black_box([{a}, {b}]);\n"
            body += f"let (got, native) = (samples::all(a, b), {line});\n"
            body += "".join(f"check!(got[{n}] == native[{n}]);\n" for n in range(5))
        findings = self.check_rust(body, "--unwind", "10")
        self.assertEqual((findings.violated, findings.unreached), ([], []))


class Undefined(TranslatorCase):
    def test_poison_fails_where_it_is_used(self):
        def use(head, operands):
            kinds = {"icmp": "i1", "zext": "i16", "trunc": "i8", "select": "i8"}
            kind = kinds.get(head.split()[0]) or re.search(r"\b(i\d+|ptr)\b", head)[1]
            kind = "ptr" if head.startswith("getelementptr") else kind
            text = f"{head} {operands}".replace(" (", "(")
            return f"%r = {text}\n  %s = freeze {kind} noundef %r"

        bad, good = ([use(row[0], row[n]) for row in POISON] for n in (1, 2))
        unused = [body.partition("\n")[0] for body in bad]
        self.assertEqual(self.failing(bad + good + unused), set(bad))

    def test_undefined_behaviour_fails(self):
        bad, good = ([row[0].format(row[n]) for row in UNDEFINED] for n in (1, 2))
        self.assertEqual(self.failing(bad + good), set(bad))

    def test_the_optimiser_hides_neither_a_fault_nor_a_dead_cover(self):
        findings = self.check_rust("""
            let n: u8 = any();
            if n == 1 { unsafe { core::hint::unreachable_unchecked() } }
            if n == 2 { core::hint::black_box(n + 254); }
            if n == 3 { let p = allocate(1); free(p); unsafe { *p = 0 } }
            if n > 9 && n < 5 { cover!(true, "dead") }
        """)
        for cause in ("panic_nounwind", "add_overflow", "deallocated"):
            self.assertRegex("\n".join(findings.violated), f"{cause}.*FAILURE")
        self.assertEqual(findings.unreached, ["dead"])

    def test_what_rustc_assumes_is_checked_before_the_optimiser_can_use_it(self):
        work = self.job().work
        body = """%n = call i64 @prover_any()
  %small = icmp ult i64 %n, 9
  call void @llvm.assume(i1 %small)
  %zero = icmp eq i64 %n, 0
  br i1 %zero, label %never, label %end
never:
  unreachable
end:"""
        text = f"declare i64 @prover_any()\n{FRAME.format(name='entry', body=body)}"
        (work / "plain.ll").write_text(rust.distrust(text))
        text = output_of(["opt", "-S", *rust.OPTIMISE, "plain.ll"], cwd=work)
        self.assertRegex(self.check_ir(text).violated[0], "what rustc assumes")


class Refused(unittest.TestCase):
    def test_what_is_not_understood(self):
        for line in REFUSED:
            with self.subTest(line), self.assertRaisesRegex(Failure, "understand|no definition"):
                translator.translate(FRAME.format(name="entry", body=line), "entry")

    def test_a_missing_entry(self):
        with self.assertRaisesRegex(Failure, r"fn entry\(\)"):
            translator.translate(FRAME.format(name="other", body=""), "entry")
