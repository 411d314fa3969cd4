"""Fits the coefficients of the vector functions, and prints them as simd/polynomials.h.

    python3 lib/simd/fit.py >lib/simd/polynomials.h

It needs mpmath, and gives the same text on every run.
"""

# mpmath has no type annotations.
# mypy: disable-error-code="import-not-found, import-untyped"

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.prec = 512

Real = Any
Function = Callable[[Real], Real]

PRECISIONS = {"F32": 24, "F64": 53}
GRID_POINTS = 200
LAWSON_STEPS = 24
SETTLING_STEPS = 3  # for a denominator, before any emphasis


def rounded(x: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +x


def horner(coefficients: list[Real], x: Real) -> Real:
    total = mp.mpf(0)
    for c in reversed(coefficients):
        total = total * x + c
    return total


def least_squares(columns: list[list[Real]], y: list[Real], weights: list[Real]) -> list[Real]:
    weighted = [[w * v for w, v in zip(weights, column)] for column in columns]
    gram = [[mp.fdot(a, b) for b in columns] for a in weighted]
    return list(mp.lu_solve(gram, [mp.fdot(a, y) for a in weighted]))


@dataclass
class Problem:
    """Values to match with a ratio of polynomials, and the weight of an error at each point.

    The unknowns are the numerator's `above` coefficients, then the `below` that follow the
    denominator's leading 1.
    """

    x: list[Real]
    y: list[Real]
    weight: list[Real]
    above: int
    below: int

    def split(self, c: list[Real]) -> tuple[list[Real], list[Real]]:
        return c[: self.above], [mp.mpf(1), *c[self.above :]]

    def errors(self, c: list[Real]) -> list[Real]:
        top, bottom = self.split(c)
        points = zip(self.x, self.y, self.weight)
        return [abs((horner(top, x) / horner(bottom, x) - y) * w) for x, y, w in points]

    def solve(self, fixed: list[Real], emphasis: list[Real], last: list[Real]) -> list[Real]:
        """Multiplied by its denominator the error is linear. The last denominator undoes that."""
        columns = [[x**k for x in self.x] for k in range(self.above)]
        columns += [[-y * x ** (k + 1) for x, y in zip(self.x, self.y)] for k in range(self.below)]
        bottom = self.split(last)[1]
        weights = [
            e * (w / horner(bottom, x)) ** 2 for e, w, x in zip(emphasis, self.weight, self.x)
        ]
        rest = [y - horner(fixed, x) for x, y in zip(self.x, self.y)]
        return fixed + least_squares(columns[len(fixed) :], rest, weights)

    def minimax(self, fixed: list[Real], bits: int) -> list[Real]:
        """Lawson's method: least squares, with ever more emphasis where the error is large.

        Then the numerator is rounded from its lowest term up, and the rest refitted each time.
        """
        emphasis = [mp.mpf(1)] * len(self.x)
        c: list[Real] = []
        for step in range(LAWSON_STEPS):
            c = self.solve(fixed, emphasis, c)
            if step >= SETTLING_STEPS:
                emphasis = [e * error for e, error in zip(emphasis, self.errors(c))]
                total = mp.fsum(emphasis)
                emphasis = [e / total for e in emphasis]
        for k in range(len(fixed) + 1, self.above + (self.below > 0)):
            c = self.solve([rounded(v, bits) for v in c[:k]], emphasis, c)
        return [rounded(v, bits) for v in c]


def literal(x: Real) -> str:
    fraction, exponent = float(x).hex().split("p")
    return f"{fraction.rstrip('0').rstrip('.')}p{exponent}"


def define(name: str, values: list[str]) -> None:
    lines = textwrap.wrap(f"#define {name} {', '.join(values)}", 98, subsequent_indent="    ")
    print(" \\\n".join(lines))


def comment(text: str) -> None:
    print("\n" + "\n".join(textwrap.wrap(f"/* {text}_*/", 100, subsequent_indent=" * "))[:-3], "*/")


def constant(name: str, text: str, x: Real, parts: tuple[str, ...] = ("",), spare: int = 0) -> None:
    """x as a sum of parts. The first has `spare` bits cut off, which leaves a positive rest."""
    comment(text)
    for suffix, bits in PRECISIONS.items():
        rest = x
        for part in parts:
            cut = spare if part == parts[0] else 0
            value = mp.fadd(rest, 0, prec=bits - cut, rounding="d" if cut else "n")
            define(f"FIT_{name}{part}_{suffix}", [f"({literal(value)})"])
            rest -= value


def turns_in_a_radian() -> None:
    comment("The bits of 1 / (2 pi), after a word of zeros.")
    count = 20
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(1 / (2 * mp.pi), 64 * count))
    define("FIT_TURNS", [f"{bits >> 64 * i & 2**64 - 1:#018x}" for i in range(count, -1, -1)])


@dataclass
class Fit:
    """A polynomial for f. The weight turns its error into the relative error of the result."""

    name: str
    text: str
    f: Function
    weight: Function
    ranges: tuple[tuple[Real, Real], ...]  # one for both types, or one for each
    counts: tuple[int, int]
    start: tuple[int, ...] = ()  # the first coefficients, where they must be exact
    below: tuple[int, int] = (0, 0)  # the degree of a denominator

    def problem(self, which: int) -> Problem:
        """On a grid that is denser at its ends."""
        low, high = self.ranges[which % len(self.ranges)]
        turns = [mp.cospi((i + mp.mpf(0.5)) / GRID_POINTS) for i in range(GRID_POINTS)]
        x = [low + (high - low) * (1 - t) / 2 for t in turns]
        y, weight = list(map(self.f, x)), list(map(self.weight, x))
        return Problem(x, y, weight, self.counts[which], self.below[which])

    def write(self) -> None:
        comment(self.text)
        for which, (suffix, bits) in enumerate(PRECISIONS.items()):
            problem = self.problem(which)
            c = problem.minimax([mp.mpf(v) for v in self.start], bits)
            print(f"/* Off by {float(max(problem.errors(c)) * 2**bits):.2f} * 2^-{bits}. */")
            top, bottom = problem.split(c)
            define(f"FIT_{self.name}_{suffix}", list(map(literal, top)))
            if problem.below:
                define(f"FIT_{self.name}_BELOW_{suffix}", list(map(literal, bottom)))


def of_square(f: Function) -> Function:
    return lambda z: f(mp.sqrt(z))


# A reduction can overshoot a little.
HALF_LN2 = mp.ln2 / 2 * 1.0001
QUARTER_PI = mp.pi / 4 * 1.01

FITS = [
    Fit(
        "EXP",
        "e^r.",
        mp.exp,
        lambda r: mp.exp(-r),
        ((-HALF_LN2, HALF_LN2),),
        (7, 12),
        (1, 1),
    ),
    Fit(
        "EXP_TAIL",
        "(e^r - 1 - r) / r^2.",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.expm1(r),
        ((-HALF_LN2, HALF_LN2),),
        (5, 10),
    ),
    Fit(
        "LOG",
        "(2 atanh(s) - 2s) / s^3, in s^2.",
        of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3),
        lambda z: z / 2,
        ((0, 0.04),),
        (3, 7),
    ),
    Fit(
        "POW",
        "(atanh(s) - s - s^3 / 3) / s^5, in s^2. The weight allows for the largest powers.",
        of_square(lambda s: (mp.atanh(s) - s - s**3 / 3) / s**5),
        lambda z: z**2 * 745,
        ((0, 0.04),),
        (3, 8),
    ),
    Fit(
        "EXP2",
        "2^r.",
        lambda r: 2**r,
        lambda r: 2**-r,
        ((-0.5, 0.5),),
        (6, 12),
        (1,),
    ),
    Fit(
        "TANH",
        "(tanh(r) - r) / r^3, in r^2.",
        of_square(lambda r: (mp.tanh(r) - r) / r**3),
        lambda z: z,
        ((0, (HALF_LN2 / 2) ** 2),),
        (3, 6),
    ),
    Fit(
        "ERF",
        "-log(erfc(t)) / t - 1.",
        lambda t: -mp.log(mp.erfc(t)) / t - 1,
        lambda t: t * mp.erfc(t) / mp.erf(t),
        ((0, 4), (0, 6)),
        (9, 24),
    ),
    Fit(
        "GELU",
        "-log2(2 Phi(-t)) / t - t / (2 ln 2), for the normal distribution Phi.",
        lambda t: -mp.log(2 * mp.ncdf(-t), 2) / t - t / (2 * mp.ln2),
        lambda t: t * mp.ln2 / (1 + t**2),
        ((0, 14.5), (0, 38.625)),
        (4, 11),
        below=(4, 11),
    ),
    Fit(
        "SIN",
        "(sin(r) - r) / r^3, in r^2.",
        of_square(lambda r: (mp.sin(r) - r) / r**3),
        of_square(lambda r: r**3 / mp.sin(r)),
        ((0, QUARTER_PI**2),),
        (4, 7),
    ),
    Fit(
        "COS",
        "(cos(r) - 1) / r^2, in r^2.",
        of_square(lambda r: (mp.cos(r) - 1) / r**2),
        of_square(lambda r: r**2 / mp.cos(r)),
        ((0, QUARTER_PI**2),),
        (4, 7),
    ),
    Fit(
        "ATAN",
        "(atan(t) - t) / t^3, in t^2.",
        of_square(lambda t: (mp.atan(t) - t) / t**3),
        lambda z: z,
        ((0, 0.25),),
        (5, 12),
    ),
]


def main() -> None:
    print(
        "/* Written by fit.py; change that, not this. Coefficients start from the constant term. */"
    )
    print("#ifndef KOPS_SIMD_POLYNOMIALS_H\n#define KOPS_SIMD_POLYNOMIALS_H\n")
    print("/* clang-format off */")
    constant("LOG2_E", "1 / ln 2.", 1 / mp.ln2)
    two, three = ("_HIGH", "_LOW"), ("_HIGH", "_MIDDLE", "_LOW")
    constant("LN2", "ln 2.", mp.ln2, ("", "_REST"))
    constant("LN2", "The same. Its high part times any exponent is exact.", mp.ln2, two, spare=11)
    constant("THIRD", "1 / 3.", mp.mpf(1) / 3, two)
    constant("QUADRANTS", "2 / pi.", 2 / mp.pi)
    constant("HALF_PI", "pi / 2.", mp.pi / 2, three)
    constant("QUARTER_PI", "pi / 4. Its high part times 3 is exact.", mp.pi / 4, two, spare=2)
    slope = 2 * mp.sqrt(2 / mp.pi)
    constant("GELU_LINEAR", "2 sqrt(2 / pi).", slope)
    constant("GELU_CUBIC", "That times 0.044715.", slope * mp.mpf("0.044715"))
    turns_in_a_radian()
    for fit in FITS:
        fit.write()
    print("\n/* clang-format on */\n\n#endif")


if __name__ == "__main__":
    main()
