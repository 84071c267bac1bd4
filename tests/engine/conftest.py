import math
import sys
import textwrap
from itertools import count

import numba
import numpy as np
import pytest
from numpy.random import Generator
from scipy import special

from bandit_abm import State
from bandit_abm.engine.compiled import cache, machine, scratch
from bandit_abm.engine.compiled.kernels.step import each
from bandit_abm.engine.compiled.layout import Layout, Uncompilable
from bandit_abm.engine.compiled.memory import Records, Template
from bandit_abm.engine.compiler import units
from bandit_abm.engine.verify import snapshots
from bandit_abm.spec.parts import Commons, Part
from bandit_abm.world import streams

NUMBER = count()
STATE = streams.states(1, streams.PLAY, range(1), 1)[0]
NEED_NEW_NUMBA = ("z[z > 0.5] = 2", "z[z < 9] = 0.25", "np.roll(x, 1) + np.searchsorted", "rng.choice(m)")


@pytest.fixture(autouse=True)
def other_versions_may_refuse(request):
    lines = NEED_NEW_NUMBA if numba.version_info.short < cache.TESTED[1] else ()
    lines += ("np.unique(x[:1])",) * (sys.version_info >= (3, 14))
    if any(line in request.node.name for line in lines):
        request.applymarker(pytest.mark.xfail(raises=Uncompilable, reason="it runs in Python with these versions"))


class Sample:
    x: State[np.ndarray]
    y: State[np.ndarray]
    n: State[np.ndarray]
    m: State[np.ndarray]
    a: State[float]
    t: State[int]
    generator: State[Generator]
    out: State[np.ndarray]


run = each(lambda sample: sample.work(sample.generator))


class BothWays:
    """Some lines of a method, whose last is an expression. They may use x, y, n, m, a, t and rng."""

    def __init__(self, lines):
        *before, last = textwrap.dedent(lines).strip().splitlines()
        body = ["x, y, n, m, a, t = self.x, self.y, self.n, self.m, self.a, self.t", *before, f"result = {last}"]
        body.append("self.out = np.append(np.array([result]) * 1.0, rng.random())")
        scope = {"np": np, "math": math, "special": special, "__name__": __name__}
        exec("def work(self, rng):\n" + textwrap.indent("\n".join(body), "    "), scope)
        self.cls = type(f"Sample{next(NUMBER)}", (Sample,), {"work": scope["work"], "__module__": __name__})
        self.layout = Layout(self.part([0.0]), {})
        (self.function,) = machine.load(units.build({"run": run}, self.layout), ["run"])

    def part(self, x, a=0.5, t=3):
        x = np.array(x, float)
        rng = np.random.default_rng(len(x))
        others = {"y": rng.random(len(x)), "n": rng.integers(0, 5, len(x)), "m": rng.normal(size=(len(x), len(x)))}
        return Part.of(self.cls, 0, x=x, a=a, t=t, out=np.zeros(1), **others)

    def in_python(self, *inputs):
        """The result's numbers and then the next draw, or None if it raised."""
        sample = self.part(*inputs).build(Commons(), generator=streams.generator(STATE[0]))
        try:
            with np.errstate(all="ignore"):
                sample.work(sample.generator)
            return sample.out.astype(float, casting="same_kind") if sample.out.dtype != object else None
        except (ArithmeticError, ValueError, TypeError, IndexError, NameError):
            return None

    def compiled(self, *inputs):
        records = Records(Template(self.part(*inputs), self.layout, 0), 1)
        records.set("generator", STATE)
        scratch.call(self.function, scratch.fresh(), records.addresses)
        slot = self.layout.slots["out"]
        return snapshots.value_of(slot, records.rows[0, slot.offset : slot.offset + slot.words])

    def assert_same(self, *inputs):
        np.testing.assert_array_equal(self.compiled(*inputs), self.in_python(*inputs), strict=True)

    def assert_same_or_refused(self, *inputs):
        try:
            compiled = self.compiled(*inputs)
        except Uncompilable:
            return False
        np.testing.assert_array_equal(compiled, self.in_python(*inputs), strict=True)
        return True


@pytest.fixture(scope="session")
def both_ways():
    return BothWays
