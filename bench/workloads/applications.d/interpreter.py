# SPDX-License-Identifier: GPL-2.0
"""Keep the interpreter busy with calls, strings, dictionaries and sorting."""


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


words = {f"word {n * 7919 % 10007}": n for n in range(3000)}
print(fibonacci(19), len(" ".join(sorted(words)).upper().split()))
