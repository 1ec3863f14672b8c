# SPDX-License-Identifier: GPL-2.0
"""Translate the scalar part of LLVM IR to C for CBMC. Anything else is refused.

Each register has a flag that says whether it is poison. To branch on poison, to divide by it, to
use it as an address or to pass it as "noundef" fails the proof, as do "unreachable", a false
assumption and a panic. Poison that leaves the registers becomes an arbitrary value, as does undef.
Atomic operations are ordinary ones, since there is one thread.

Four things are not checked: promises about aliasing, a function's own attributes, the lifetimes of
variables within a function, and writes to constants. Every object is as aligned as can be.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..host import Failure
from . import arithmetic
from .ir import ATTRIBUTES, NAME, PROMISE, TYPE, arrange, layout, parse, split, width

TRUE = "((U(1))1UL)"
FLAGS = r"((?:(?:nuw|nsw|exact|disjoint|nneg|samesign) )*)"
ORDERING = r"(?: syncscope\(\S+\))?(?: (?:unordered|monotonic|acquire|release|acq_rel|seq_cst))?"
HINTS = r"alias\.scope|noalias|llvm\.loop|prof|srcloc|unpredictable|invariant\.load"
MARKERS = r"llvm\.(lifetime\.(start|end)\.p0|experimental\.noalias\.scope\.decl)"


@dataclass(frozen=True)
class Value:
    kind: str
    c: str
    # It is poison if any of these is true.
    poison: tuple[str, ...] = ()


def either(conditions: Sequence[str]) -> str:
    return "(" + (" || ".join(f"({condition})" for condition in conditions) or "0") + ")"


def unescape(text: str) -> bytes:
    pieces = re.findall(r"\\([0-9A-F]{2})|\\?(.)", text)
    return bytes(int(code, 16) if code else ord(plain) for code, plain in pieces)


class Module:
    def __init__(self, text: str) -> None:
        self.quoted: dict[str, str] = {}
        self.text = re.sub(r'"[^"\n]*"', self.hide, text)
        self.types = dict(re.findall(r"^(%\S+) = type (.*)", self.text, re.M))
        self.metadata = dict(re.findall(r"^(!\d+) = !\{(.*)\}", self.text, re.M))
        self.globals = dict(re.findall(r"^(@\S+) = (.*)", self.text, re.M))
        self.bodies = re.findall(r"^define (.*) \{\n((?:.*\n)*?)\}", self.text, re.M)
        self.defined = set(re.findall(rf"^define [^@]*({NAME})", self.text, re.M))
        endless = re.findall(r"^attributes (#\d+) = .* noreturn ", self.text, re.M)
        declared = re.findall(rf"^declare [^@]*({NAME}).* (#\d+)$", self.text, re.M)
        self.panics = {name for name, group in declared if group in endless}
        self.names: dict[str, str] = {}
        self.declarations: dict[str, str] = {}

    def hide(self, match: re.Match[str]) -> str:
        """Replace a string by a plain word, so that no pattern has to look out for strings."""
        self.quoted.setdefault(match[0], f"$q{len(self.quoted)}")
        return self.quoted[match[0]]

    def reveal(self, word: str) -> str:
        return next((text[1:-1] for text, key in self.quoted.items() if key == word), word)

    def identifier(self, name: str) -> str:
        readable = re.sub(r"\W", "_", self.reveal(name[1:]))[:80]
        return self.names.setdefault(name, f"v{len(self.names)}_{readable}")

    def c_type(self, kind: str) -> str:
        if kind[0] != "{":
            return {"void": "void", "ptr": "char *"}.get(kind) or f"U({width(kind)})"
        fields = "".join(f"{self.c_type(f)} f{n}; " for n, f in enumerate(split(kind[1:-1])))
        name = f"struct {self.identifier(kind)}"
        self.declarations[kind] = f"{name} {{ {fields}}};"
        return name

    def constant(self, kind: str, text: str) -> Value:
        cast = f"({self.c_type(kind)})"
        if text in ("undef", "poison"):
            poison = ("1",) if text == "poison" and kind[0] != "{" else ()
            return Value(kind, self.arbitrary(kind), poison)
        if text == "zeroinitializer":
            return Value(kind, f"({cast}{{ 0 }})")
        if kind[0] == "{":
            fields = [self.constant(*parse(r"(\S+) (.*)", f)).c for f in split(text[1:-1])]
            return Value(kind, f"({cast}{{ {', '.join(fields)} }})")
        if text[0] == "@":
            return Value(kind, f"({cast}&{self.variable(text)})")
        if step := re.fullmatch(r"getelementptr [a-z ]*\(i8, ptr (@\S+), i64 (\d+)\)", text):
            return Value(kind, f"({self.constant('ptr', step[1]).c} + {step[2]})")
        # This is a dangling pointer. A cast would make CBMC model all of memory as one array.
        if small := re.fullmatch(r"inttoptr \(i64 (\d{1,9}) to ptr\)", text):
            return Value(kind, f"((char *)0 + {small[1]})")
        if inner := re.fullmatch(r"(?:inttoptr|ptrtoint) \((i64|ptr) (.*) to (?:i64|ptr)\)", text):
            return Value(kind, f"({cast}{self.constant(inner[1], inner[2]).c})")
        digits = {"true": "1", "false": "0", "null": "0"}.get(text) or parse(r"(-?\d+)", text)[0]
        high, low = divmod(int(digits) % (1 << width(kind)), 1 << 64)
        if high >> 64:
            raise Failure(f"the translator does not understand: {kind} {text}")
        return Value(kind, f"({cast}{high}UL << 64 | {low}UL)" if high else f"({cast}{low}UL)")

    def arbitrary(self, kind: str) -> str:
        name = f"nondet_{self.identifier(f' any {kind}')}"
        self.declarations[name] = f"{self.c_type(kind)} {name}(void);"
        return f"{name}()"

    def fields(self, text: str) -> list[tuple[str, str]]:
        """Flatten an initialiser to C declarators and their values."""
        if packed := re.fullmatch(r"(?:<\{.*?\}>|\[\d+ x \w+\]) (?:<\{(.*)\}>|\[(.*)\])", text):
            return [f for item in split(packed[1] or packed[2]) for f in self.fields(item)]
        if blank := re.fullmatch(r"(.*[]>]) (?:undef|zeroinitializer)", text):
            return [(f"unsigned char %s[{layout(blank[1], self.types).size}]", "{}")]
        if string := re.fullmatch(r"\[(\d+) x i8\] c(\S+)", text):
            data = ", ".join(map(str, unescape(self.reveal(string[2]))))
            return [(f"unsigned char %s[{string[1]}]", f"{{ {data} }}")]
        value = self.constant(*parse(r"(ptr|i8|i16|i32|i64) (.*)", re.sub("^i1 ", "i8 ", text)))
        return [(f"{self.c_type(value.kind)} %s", value.c)]

    def variable(self, name: str) -> str:
        """A function's address is that of an object without bytes, since nothing may call it."""
        if name not in self.declarations:
            fields = []
            if name in self.globals:
                linkage = r"(?:(?:private|internal|hidden|dso_local|(?:local_)?unnamed_addr) )*"
                pattern = rf"{linkage}(?:constant|global) (.*?)(?:, align \d+)?"
                fields = self.fields(parse(pattern, self.globals[name])[0])
            members = "".join(f"{field % f'f{n}'}; " for n, (field, _) in enumerate(fields))
            self.declarations[name] = (
                f"struct __attribute__((packed)) {{ {members}}} {self.identifier(name)}_data"
                f" = {{ {', '.join(value for _, value in fields)} }};"
            )
        return f"{self.identifier(name)}_data"


class Function:
    def __init__(self, module: Module, head: str, body: str) -> None:
        self.module = module
        self.variables: dict[str, str] = {}
        self.code: list[str] = []
        # The registers that cannot be poison need no flag.
        self.sound: set[str] = set()
        # The variables that look like multiples of 8. move_words() checks that they are.
        self.words = {
            module.identifier(register)
            for register, operation, n in re.findall(rf"({NAME}) = (mul|shl) .*, (\d+)\n", body)
            if (int(n) % 8 == 0 if operation == "mul" else int(n) >= 3)
        }
        self.promises, self.kind, name, listed = parse(
            rf"({ATTRIBUTES})({TYPE}) ({NAME})\((.*)\)(?: (?:local_)?unnamed_addr)?(?: #\d+)?"
            r"(?: personality ptr @rust_eh_personality)?",
            head,
        )
        parameters = [parse(rf"({TYPE}) ({ATTRIBUTES})({NAME})", p) for p in split(listed)]
        declared = [f"{module.c_type(k)} {module.identifier(n)}" for k, _, n in parameters]
        self.signature = (
            f"{module.c_type(self.kind)} {module.identifier(name)}({', '.join(declared) or 'void'})"
        )
        self.sound.update(register for _, _, register in parameters)
        for kind, promises, register in parameters:
            self.promised(self.value(kind, register), promises)

        self.block = f"%{sum(register[1:].isdigit() for _, _, register in parameters)}"
        self.blocks: dict[str, list[str]] = {}
        for line in re.sub(r"\n(    |  (?=\]))", " ", re.sub(r" *;.*", "", body)).splitlines():
            if line.endswith(":"):
                self.block = f"%{line[:-1]}"
            elif line:
                line = re.sub(rf", !(?:{HINTS}) !\d+", "", line.strip())
                self.blocks.setdefault(self.block, []).append(line)
        targets = {b: re.findall(rf"label ({NAME})", code[-1]) for b, code in self.blocks.items()}
        self.passed: set[str] = set()
        for self.block, again in arrange(targets, next(iter(targets)), set(targets)):
            label = module.identifier(self.block)
            self.code.append(f"{label}_again: goto {label};" if again else f"{label}:;")
            self.passed.add(self.block)
            for line in [] if again else self.blocks[self.block]:
                try:
                    self.instruction(*parse(rf"(?:({NAME}) = )?(?:tail )?(\w+) ?(.*)", line))
                except Failure as error:
                    raise Failure(f"{error}\nin {module.reveal(name[1:])}: {line}") from None

    def value(self, kind: str, text: str) -> Value:
        if text[0] != "%":
            return self.module.constant(kind, text)
        # The translator's own registers have a space in their names, so that they are not LLVM's.
        name = self.module.identifier(parse(f"({NAME}(?: raw| next)?)", text)[0])
        return Value(kind, name, () if text in self.sound else (f"{name}_poison",))

    def operand(self, text: str) -> Value:
        kind, promises, rest = parse(rf"({TYPE}) ({ATTRIBUTES})(.+)", text)
        return self.promised(self.value(kind, rest), promises)

    def require(self, condition: str, text: str) -> None:
        if condition != TRUE:
            self.code.append(f"__CPROVER_assert({condition}, {json.dumps(text)});")

    def defined(self, value: Value) -> str:
        if value.poison:
            self.require(f"!{either(value.poison)}", "no use of poison")
        return value.c

    def frozen(self, value: Value) -> str:
        if not value.poison:
            return value.c
        # A pointer keeps its object, or CBMC would lose track of it even where it is not poison.
        other = f"{value.c} + nondet_long()" if value.kind == "ptr" else ""
        return (
            f"({either(value.poison)} ? {other or self.module.arbitrary(value.kind)} : {value.c})"
        )

    def promised(self, value: Value, attributes: str) -> Value:
        """A value that breaks a promise is poison, which "noundef" then forbids."""
        c, poison = value.c, list(value.poison)
        for promise in re.findall(PROMISE, attributes):
            numbers = re.findall(r"(?<![i\d])-?\d+", promise)
            if promise == "nonnull":
                poison.append(f"!{c}")
            elif promise.startswith("align") and promise != "align 1":
                poison.append(f"prover_offset({c}) & {int(numbers[0]) - 1}")
            elif promise.startswith("range"):
                low, high = (self.module.constant(value.kind, n).c for n in numbers)
                cast = f"({self.module.c_type(value.kind)})"
                poison.append(f"{cast}({c} - {low}) >= {cast}({high} - {low})")
            elif promise.startswith("dereferenceable"):
                null = f"!{c} || " * ("or_null" in promise)
                self.require(f"{null}prover_is_live({c}, {numbers[0]})", "a live reference")
        value = Value(value.kind, c, tuple(poison))
        return Value(value.kind, self.defined(value)) if "noundef" in attributes else value

    def assign(self, register: str, kind: str, c: str, poison: Sequence[str] = ()) -> None:
        name, c_type = self.module.identifier(register), self.module.c_type(kind)
        self.variables[name] = f"{c_type} {name};"
        if poison:
            self.variables[f"{name}_poison"] = f"_Bool {name}_poison;"
        else:
            self.sound.add(register)
        self.code.append(f"{name} = {c};" if kind[0] == "{" else f"{name} = ({c_type})({c});")
        self.code += [f"{name}_poison = {either(poison)};"] * bool(poison)

    def compute(self, register: str, kind: str, result: arithmetic.Result, *used: Value) -> None:
        self.assign(register, kind, result[0], [*result[1], *(p for v in used for p in v.poison)])

    def receive(self, register: str, kind: str, result: arithmetic.Result, promises: str) -> None:
        self.assign(f"{register} raw", kind, *result)
        value = self.promised(self.value(kind, f"{register} raw"), promises)
        self.assign(register, kind, value.c, value.poison)

    def jump(self, target: str, condition: str = "1") -> None:
        """Each phi has a second variable, so that all of a block's take their values at once."""
        self.code.append(f"if ({condition}) {{")
        for line in self.blocks[target]:
            if phi := re.fullmatch(rf"({NAME}) = phi ({TYPE}) (.*)", line):
                pairs = (split(pair[1:-1]) for pair in split(phi[3]))
                value = self.value(phi[2], next(v for v, source in pairs if source == self.block))
                self.assign(f"{phi[1]} next", phi[2], value.c, value.poison or ["0"])
        self.code.append(
            f"goto {self.module.identifier(target)}{'_again' * (target in self.passed)};"
        )
        self.code.append("}")

    def place(self, kind: str, pointer: str, alignment: str) -> str:
        address = self.defined(self.operand(pointer))
        kind = "i8" if kind == "i1" else kind
        if kind[0] == "{" or width(kind) % 8:
            raise Failure(f"the translator does not understand: {kind} in memory")
        self.defined(self.promised(Value("ptr", address), f"align {alignment}"))
        return f"*({self.module.c_type(kind)} *){address}"

    def address(self, register: str, text: str) -> None:
        flags, rest = parse(r"((?:(?:inbounds|nusw|nuw) )*)(.*)", text)
        kind, pointer, *indices = split(rest)
        base = self.operand(pointer)
        steps: list[str] = []
        poison = list(base.poison)
        for item in indices:
            if steps and (fields := layout(kind, self.module.types).fields):
                offset, kind = fields[int(parse(r"i32 (\d+)", item)[0])]
                steps.append(str(offset))
                continue
            index = self.operand(item)
            if steps:
                kind = parse(r"\[\d+ x (.*)\]", kind)[0]
            size = layout(kind, self.module.types).size
            steps.append(f"(S(128)){arithmetic.signed(width(index.kind), index.c)} * {size}")
            poison += index.poison
        exact = f"({' + '.join(steps)})"
        step = f"(long){exact}"
        if "inbounds" in flags:
            poison += [f"{step} != {exact}", f"!stays_inside({base.c}, {step})"]
        elif "nusw" in flags:
            poison.append(f"{step} != {exact}")
        if "nuw" in flags:
            poison.append(f"(size_t){base.c} + (size_t){step} < (size_t){base.c}")
        moved = f"{base.c} + {step}" if "inbounds" in flags else f"wrapping_step({base.c}, {step})"
        self.assign(register, "ptr", step if pointer == "ptr null" else moved, poison)

    def copy(self, name: str, to: str, source: str, size: str) -> None:
        """CBMC follows values best when it moves whole words, and without a loop."""
        if name == "memcpy":
            self.require(f"{to} == {source} || apart({to}, {source}, {size})", "no overlap")
        if not (known := re.fullmatch(r"\(\(U\(64\)\)(\d+)UL\)", size)):
            function = "move_words" if size in self.words else "move_bytes"
            self.code.append(f"{'fill' if name == 'memset' else function}({to}, {source}, {size});")
            return
        whole = int(known[1]) // 8 * 8
        pieces = [(n, 64) for n in range(0, whole, 8)]
        pieces += [(n, 8) for n in range(whole, int(known[1]))]
        self.code.append("{")
        for n, bits in pieces:
            filler = f"(U(64)){source} * 0x0101010101010101UL"
            piece = filler if name == "memset" else f"*(U({bits}) *)({source} + {n})"
            self.code.append(f"U({bits}) piece{n} = {piece};")
        self.code += [*(f"*(U({bits}) *)({to} + {n}) = piece{n};" for n, bits in pieces), "}"]

    def call(self, register: str, text: str) -> None:
        if assembly := re.fullmatch(
            r"(.*) asm (?:\w+ )*(\$q\d+), (\$q\d+)\((.*)\)(?: #\d+)?", text
        ):
            template, constraints = map(self.module.reveal, assembly.group(2, 3))
            parse(r"(/\* \S+ \*/)?", template)
            if register:
                parse(r"=&?r,0(,~\{\w+\})*", constraints)
                value = self.operand(assembly[4])
                self.assign(register, value.kind, self.frozen(value))
            return
        if bundle := re.fullmatch(r"void @llvm.assume\(i1 true\) \[ (\$q\d+)\((.*)\) \]", text):
            promise = parse("(nonnull)", self.module.reveal(bundle[1]))[0]
            self.defined(self.promised(self.operand(bundle[2]), promise))
            return
        pattern = rf"({ATTRIBUTES})({TYPE}) (@[\w.$]+)\((.*)\)(?: #\d+)?"
        promises, kind, callee, listed = parse(pattern, text)
        name = self.module.reveal(callee[1:])
        if callee in self.module.panics:
            self.require("0", f"no call of {name}")
            self.code.append("__CPROVER_assume(0);")
            return
        if re.fullmatch(MARKERS, name):
            return
        values = [self.operand(argument) for argument in split(listed)]
        if name.startswith("check: ") or name == "llvm.assume":
            self.require(self.defined(values[0]), name)
        elif name.startswith("cover: "):
            self.code.append(f"cover({self.defined(values[0])}, {json.dumps(name[7:])});")
        elif memory := re.fullmatch(r"llvm\.(memcpy|memmove|memset)(?:\.p0)+\.i64", name):
            # With no bytes to move, the pointers do not matter.
            size = self.defined(values[2])
            to, source = (
                Value(v.kind, v.c, tuple(f"{size} && ({p})" for p in v.poison)) for v in values[:2]
            )
            self.copy(memory[1], self.defined(to), self.defined(source), size)
        elif name.startswith("llvm."):
            operation, bits = parse(r"llvm\.([a-z.]+)(?:\.i\d+)?\.i(\d+)", name)
            c, poison = arithmetic.intrinsic(operation, int(bits), *(v.c for v in values))
            poison += [p for value in values for p in value.poison]
            if kind[0] == "{":
                c = f"({self.module.c_type(kind)}){{ {c} }}"
            self.receive(register, kind, (c, poison), promises)
        elif callee in self.module.defined or name.startswith("prover_"):
            function = self.module.identifier(callee) if callee in self.module.defined else name
            c = f"{function}({', '.join(map(self.frozen, values))})"
            if register:
                self.receive(register, kind, (c, []), promises)
            else:
                self.code.append(f"{c};")
        else:
            raise Failure(f"{name} has no definition")

    def instruction(self, register: str, operation: str, text: str) -> None:
        match operation:
            case _ if operation in arithmetic.OPERATORS:
                flags, kind, rest = parse(rf"{FLAGS}(i\d+) (.*)", text)
                a, b = (self.value(kind, item) for item in split(rest))
                bits = width(kind)
                if operation[1:] in ("div", "rem"):
                    self.require(f"{self.defined(b)} != 0", "no division by zero")
                if operation in ("sdiv", "srem"):
                    least = self.value(kind, str(1 << bits - 1)).c
                    self.require(f"{a.c} != {least} || {b.c} != {self.value(kind, '-1').c}", text)
                result = arithmetic.binary(operation, flags.split(), bits, a.c, b.c)
                self.compute(register, kind, result, a, b)
            case "icmp":
                pattern = rf"{FLAGS}(eq|ne|[us][lg][te]) (ptr|i\d+) (.*)"
                flags, relation, kind, rest = parse(pattern, text)
                a, b = (self.value(kind, item) for item in split(rest))
                result = arithmetic.compare(relation, flags.split(), width(kind), a.c, b.c)
                self.compute(register, "i1", result, a, b)
            case "zext" | "sext" | "trunc" | "ptrtoint" | "inttoptr":
                flags, rest, kind = parse(rf"{FLAGS}(.*) to (ptr|i\d+)", text)
                a = self.operand(rest)
                sizes = width(a.kind), width(kind)
                result = arithmetic.convert(operation, flags.split(), *sizes, a.c)
                self.compute(register, kind, result, a)
            case "select":
                test, a, b = map(self.operand, split(text))
                chosen = [f"{test.c} ? {either(a.poison)} : {either(b.poison)}"]
                result = f"{test.c} ? {a.c} : {b.c}", chosen * bool(a.poison or b.poison)
                self.compute(register, a.kind, result, test)
            case "freeze":
                a = self.operand(text)
                self.assign(register, a.kind, self.frozen(a))
            case "phi":
                a = self.value(parse(rf"({TYPE}) \[.*", text)[0], f"{register} next")
                self.assign(register, a.kind, a.c, a.poison)
            case "extractvalue":
                rest, index = parse(r"(.*), (\d+)", text)
                a = self.operand(rest)
                self.assign(register, split(a.kind[1:-1])[int(index)], f"{a.c}.f{index}", a.poison)
            case "insertvalue":
                whole, part, index = split(text)
                a, b = self.operand(whole), self.operand(part)
                self.assign(register, a.kind, self.frozen(a))
                self.code.append(f"{self.module.identifier(register)}.f{index} = {self.frozen(b)};")
            case "alloca" if self.block == next(iter(self.blocks)):
                kind = parse(r"(\[.*\]|\{.*\}|\S+), align \d+", text)[0]
                size = layout(kind, self.module.types).size
                name, unit = f"{self.module.identifier(register)}_data", 1 if size % 8 else 8
                self.variables[name] = f"U({unit * 8}) {name}[{size // unit}];"
                self.assign(register, "ptr", name)
            case "getelementptr":
                self.address(register, text)
            case "load":
                facts = r"((?:, !(?:noundef|nonnull|range|align) !\d+)*)"
                pattern = rf"(?:atomic |volatile )?({TYPE}), (.*?){ORDERING}, align (\d+){facts}"
                kind, pointer, alignment, rest = parse(pattern, text)
                promises = ""
                for fact, node in re.findall(r"!(\w+) (!\d+)", rest):
                    listed = self.module.metadata[node]
                    forms = {"range": f"range({listed})", "align": f"align {listed[4:]}"}
                    promises += f"{forms.get(fact, fact)} "
                self.receive(register, kind, (self.place(kind, pointer, alignment), []), promises)
            case "store":
                pattern = rf"(?:atomic |volatile )?(.*?){ORDERING}, align (\d+)"
                rest, alignment = parse(pattern, text)
                stored, pointer = split(rest)
                a = self.operand(stored)
                self.code.append(f"{self.place(a.kind, pointer, alignment)} = {self.frozen(a)};")
            case "fence":
                parse(ORDERING, f" {text}")
            case "call":
                self.call(register, text)
            case "br":
                rest, taken, other = parse(rf"(?:(i1 .*), label ({NAME}), )?label ({NAME})", text)
                if rest:
                    self.jump(taken, self.defined(self.operand(rest)))
                self.jump(other)
            case "switch":
                rest, other, cases = parse(rf"(.*), label ({NAME}) \[(.*)\]", text)
                tested = self.defined(self.operand(rest))
                for case, taken in re.findall(rf" *(.*?), label ({NAME})", cases):
                    self.jump(taken, f"{tested} == {self.operand(case).c}")
                self.jump(other)
            case "ret" if text == "void":
                self.code.append("return;")
            case "ret":
                a = self.promised(self.operand(text), self.promises)
                self.code.append(f"return {self.frozen(a)};")
            case "unreachable":
                self.require("0", "unreachable code")
                self.code.append("__CPROVER_assume(0);")
            case _:
                raise Failure(f"the translator does not understand: {operation}")


def translate(text: str, entry: str, covers: Sequence[str] = ()) -> str:
    """The entry fails to meet each of the covers, unless the module meets it."""
    module = Module(text)
    if f"@{entry}" not in module.defined:
        raise Failure(f'there is no #[no_mangle] extern "C" fn {entry}()')
    functions = [Function(module, head, body) for head, body in module.bodies]
    lines = ['#include "rust/llvm.h"', *module.declarations.values()]
    lines += [f"{function.signature};" for function in functions]
    for function in functions:
        lines += [function.signature, "{", *function.variables.values(), *function.code, "}"]
    lines += [f"void {entry}(void)", "{", *(f"cover(0, {json.dumps(c)});" for c in covers)]
    return "\n".join([*lines, f"{module.identifier(f'@{entry}')}();", "}", ""])
