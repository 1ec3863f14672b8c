# SPDX-License-Identifier: GPL-2.0
"""LLVM's operations on integers, as expressions for CBMC.

Each function returns the result, and the conditions under which that is poison.
"""

from collections.abc import Mapping, Sequence

from ..host import Failure

Result = tuple[str, list[str]]

OPERATORS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"}
OPERATORS |= {"shl": "<<", "lshr": ">>", "ashr": ">>"}
OPERATORS |= {"udiv": "/", "urem": "%", "sdiv": "/", "srem": "%"}
RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def known(table: Mapping[str, str], keys: Sequence[str]) -> list[str]:
    if unknown := set(keys) - set(table):
        raise Failure(f"the translator does not understand: {' '.join(sorted(unknown))}")
    return [table[key] for key in keys]


def signed(bits: int, value: str) -> str:
    return f"(S({bits}))(U({bits})){value}"


def overflows(operation: str, sign: str, bits: int, a: str, b: str) -> str:
    """Compare with the same operation in a type that is wide enough."""
    wide = f"({sign}({2 * bits if operation == 'mul' else bits + 1}))"
    exact = f"{wide}({wide}({sign}({bits})){a} {OPERATORS[operation]} {wide}({sign}({bits})){b})"
    return f"({exact} != {wide}({sign}({bits})){exact})"


def binary(operation: str, flags: Sequence[str], bits: int, a: str, b: str) -> Result:
    left = signed(bits, a) if operation in ("ashr", "sdiv", "srem") else a
    right = signed(bits, b) if operation in ("sdiv", "srem") else b
    result = f"(U({bits}))({left} {OPERATORS[operation]} {right})"
    broken = {}
    if operation in ("add", "sub", "mul"):
        broken = {f"n{s.lower()}w": overflows(operation, s, bits, a, b) for s in "US"}
    elif operation == "shl":
        broken["nuw"] = f"{result} >> {b} != {a}"
        broken["nsw"] = f"{signed(bits, result)} >> {b} != {signed(bits, a)}"
    elif operation in ("lshr", "ashr"):
        broken["exact"] = f"(U({bits}))({result} << {b}) != {a}"
    elif operation in ("udiv", "sdiv"):
        broken["exact"] = f"{left} % {right} != 0"
    elif operation == "or":
        broken["disjoint"] = f"({a} & {b}) != 0"
    return result, known(broken, flags) + [f"{b} >= {bits}"] * ("sh" in operation)


def compare(relation: str, flags: Sequence[str], bits: int, a: str, b: str) -> Result:
    broken = {"samesign": f"({signed(bits, a)} < 0) != ({signed(bits, b)} < 0)"}
    if relation[0] == "s":
        a, b = signed(bits, a), signed(bits, b)
    elif relation[0] == "u":
        a, b = f"(U({bits})){a}", f"(U({bits})){b}"
    return f"{a} {RELATIONS[relation[-2:]]} {b}", known(broken, flags)


def convert(operation: str, flags: Sequence[str], bits: int, to: int, a: str) -> Result:
    broken = {
        "nneg": f"{signed(bits, a)} < 0",
        "nuw": f"(U({bits}))(U({to})){a} != {a}",
        "nsw": f"(U({bits})){signed(to, a)} != {a}",
    }
    return signed(bits, a) if operation == "sext" else f"(U({bits})){a}", known(broken, flags)


def intrinsic(name: str, bits: int, a: str, b: str = "", c: str = "") -> Result:
    """The result of an operation "with.overflow" is the two fields of a structure."""
    sa, sb = signed(bits, a), signed(bits, b)
    joined = f"((U({2 * bits})){a} << {bits} | (U({2 * bits})){b})"
    bit = [f"({a} >> {n} & 1)" for n in range(bits)]
    results = {
        "umin": f"{a} < {b} ? {a} : {b}",
        "umax": f"{a} > {b} ? {a} : {b}",
        "smin": f"{sa} < {sb} ? {a} : {b}",
        "smax": f"{sa} > {sb} ? {a} : {b}",
        "ucmp": f"({a} > {b}) - ({a} < {b})",
        "scmp": f"({sa} > {sb}) - ({sa} < {sb})",
        "abs": f"{sa} < 0 ? -{a} : {a}",
        "uadd.sat": f"{overflows('add', 'U', bits, a, b)} ? ~(U({bits}))0 : {a} + {b}",
        "usub.sat": f"{a} < {b} ? 0 : {a} - {b}",
        "fshl": f"{joined} << {c} % {bits} >> {bits}",
        "fshr": f"{joined} >> {c} % {bits}",
        "bswap": " | ".join(f"({a} >> {n} & 255) << {bits - 8 - n}" for n in range(0, bits, 8)),
        "ctpop": " + ".join(bit),
        "cttz": "".join(f"{test} ? {n} : " for n, test in enumerate(bit)) + str(bits),
        "ctlz": "".join(f"{test} ? {n} : " for n, test in enumerate(bit[::-1])) + str(bits),
    }
    for operation in ("add", "sub", "mul"):
        for sign in "US":
            fields = f"{a} {OPERATORS[operation]} {b}, {overflows(operation, sign, bits, a, b)}"
            results[f"{sign.lower()}{operation}.with.overflow"] = fields
    poison = {"ctlz": [f"{b} && !{a}"], "cttz": [f"{b} && !{a}"]}
    poison["abs"] = [f"{b} && {a} == (U({bits}))1 << {bits - 1}"]
    return known(results, [name])[0], poison.get(name, [])
