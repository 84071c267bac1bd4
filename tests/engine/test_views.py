"""A result shares memory with its argument just where it does in Python, or the code is refused."""

import re

import numpy as np
import pytest

from bandit_abm.engine.compiled.layout import Uncompilable
from bandit_abm.engine.compiler import vocabulary
from bandit_abm.engine.compiler.forms import generator

ROW = [0.3, 0.1, 0.7]

# The calls on a line give values of one type, so that they can be compiled together.
ARRAYS = """
np.asarray(x); np.asarray(x, float); np.array(x); np.fromiter(x, float); np.copy(x); x.copy(); x.astype(float); +x; x.T
np.ravel(m); m.ravel(); m.flatten(); np.reshape(m, -1); m.reshape(9); x[:]; m[0]; x[x > 0]; x[[0, 1]]
np.clip(x, 0, 9); x.clip(0); np.round(x, 1); np.around(x, 1); x.round(1); np.where(True, x, y); np.add(x, 0, out=y)
np.zeros_like(x); np.ones_like(x); np.full_like(x, x); np.full(3, x); np.empty_like(x)[:0]; np.tile(x, 1); np.sort(x)
np.concatenate((x, x[:0])); np.append(x, x[:0]); np.cumsum(x); x.cumsum(); np.dot(x, m); x.dot(m); np.matmul(x, m)
np.sum(m[:1], 0); np.prod(m[:1], 0); np.mean(m[:1], 0); np.max(m[:1], 0); np.min(m[:1], 0); np.sum(x, keepdims=True)
np.var(m[:1], 0); np.std(m[:1], 0); np.ptp(m[:1], 0); np.amax(m[:1], 0); np.amin(m[:1], 0); m[:1].sum(0); m[:1].prod(0)
m[:1].mean(0); m[:1].var(0); m[:1].std(0); m[:1].max(0); m[:1].min(0); special.softmax(x); special.log_softmax(x)
np.stack(m); np.stack((x, y)); np.asarray([x]); np.outer(x, y); np.diag(x); np.diag(x, -1); np.tile(x, (1, 1))
np.linalg.inv(m); np.linalg.cholesky(np.diag(x * x)); np.linalg.solve(m, m); rng.choice(m, 1)
np.tril(m, 3); np.triu(m, -3); np.vstack((m,)); np.column_stack((m,))
np.roll(x, 0); np.repeat(x, 1); np.delete(x, n[:0]); np.hstack((x,)); np.diff(x); np.cumprod(x); np.nan_to_num(x)
np.unique(x[:1]); rng.choice(m); rng.choice([x, y]); rng.choice(x, 2); rng.permutation(x); list(m)[0]
np.flip(x); m[:, 0]; x[::-1]; m.T[0]; np.flip(m)[0]
np.argmax(m, 0); np.argmin(m, 0); m.argmax(0); m.argmin(0); np.count_nonzero(m, 0); np.argsort(x); x.argsort()
np.nonzero(x)[0]; x.nonzero()[0]; np.flatnonzero(x); np.bincount(n); np.searchsorted(n[:1], n); np.argwhere(x)[:, 0]
np.any(m, 0); np.all(m, 0); m.any(0); m.all(0)
"""
LISTS = """
list(b); b.copy(); b[:]; b * 1; b + b[:0]; sorted(b); list(reversed(b)); max([b]*1, key=len); [b].pop(); b
x.tolist(); m.tolist()[0]; list(x); [v for v, _ in zip(b, x)]; [v for _, v in enumerate(b)]
"""
REFUSED = [
    ("np.diff(x, t - 3)", "np.diff with n=0"),
    ("np.diff(x, n=0)", "np.diff with n=0"),
    ("np.nan_to_num(x, copy=False)", "write x[:] = np.nan_to_num(x)"),
    ("np.nan_to_num(x, False)", "write x[:] = np.nan_to_num(x)"),
    ("rng.permutation(m)", "not compiled"),
    ("self.y = m[:, 0]\nt", "write .copy()"),
    ("np.isclose(x, y)[0] = True\nt", "write to a .copy()"),
]
# These give a number, a tuple or nothing, or take only numbers.
NO_ARRAY = """trace average median nanargmax det norm logsumexp nanmax nanmin array_equal allclose fill fill_diagonal
    zeros ones empty eye identity arange linspace shape size ndim dtype float64 int64 bool int float len range slice
    divmod tuple is_integer draw_arm shuffle append extend insert remove clear count index reverse"""
# These write their draws to a new array.
DRAWS = generator.METHODS.keys() - {"choice", "permutation", "shuffle"}
ROWS = [row for table in (ARRAYS, LISTS) for row in table.strip().splitlines()]


def test_the_table_has_all_that_gives_an_array_or_a_list():
    functions = (vocabulary.FORMS.keys() - vocabulary.PYTHON_FORMS.keys()) | vocabulary.AS_THEY_ARE
    names = {each.__name__ for each in functions} | vocabulary.ARRAY_METHODS.keys() | generator.METHODS.keys()
    names |= {*vocabulary.ARRAY_ATTRIBUTES, *vocabulary.LIST_METHODS}
    assert (
        names - set(re.findall(r"\w+", f"{ARRAYS} {LISTS} {[lines for lines, _ in REFUSED]} {NO_ARRAY}")) - DRAWS
        == set()
    )


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[:40])
def test_writing_to_the_argument_or_to_the_result_agrees(both_ways, row):
    calls = row.split("; ")
    choice = "".join(f"{'elif' if i else 'if'} t == {i}: r = {call}\n" for i, call in enumerate(calls))
    changed = "9.0" if row in LISTS else "r[0] == 0"
    sample = both_ways(
        f"b = [a, 2.0]\n{choice}else: raise ValueError\n"
        "x += 1; y += 1; n += 1; m += 1; b[0] += 1\n"
        "seen = np.array(r).flatten() * 1.0\n"
        f"if len(r): r[0] = {changed}\n"
        "np.concatenate((seen, x, y, n, m.ravel(), np.array(b)))"
    )
    for t, call in enumerate(calls):
        np.testing.assert_array_equal(sample.compiled(ROW, 0.5, t), sample.in_python(ROW, 0.5, t), call, strict=True)


@pytest.mark.parametrize(
    "lines",
    [
        "d = np.diag(m); m += 1 -> d",
        "d, e = np.diag(m[1:], 1), np.diag(m.T, -1); m += 1 -> np.concatenate((d, e, np.diag(m, 5), np.diag(m, -5)))",
        "d = np.diag(m) * 2; e = np.diag(m).copy(); m += 1; e[0] = 7 -> d + e",
        "b = [a, 2.0]; r = reversed(b); b[0] = 7.0; b.append(1.0) -> list(r) + list(r)",
        "b = [a, 2.0]; r = reversed(b); b.pop() -> [1.0] + list(r)",
        "r = reversed(x); x += 1 -> [sum(r), sum(r)]",
        "b = list(x)\nfor v in reversed(b): b[0] += v -> b",
        "for row in reversed(m): row += m[-1] -> m",
        "[i * v for i, v in zip(reversed(range(t)), reversed((1, 2, 3)))] + [max(reversed(n))]",
        "b = list(x); r = zip(b, x); b[0] = 7.0 -> [u for u, _ in r] + [u for u, _ in r]",
        "b = list(x); r = enumerate(b); b[0] = 7.0; b.append(1.0) -> [v for _, v in r]",
        "m.tolist()[0] * 2",
    ],
)
def test_it_stays_live(both_ways, lines):
    both_ways(lines.replace(" -> ", "\n")).assert_same(ROW)


@pytest.mark.parametrize(("lines", "reason"), REFUSED)
def test_other_aliases_are_refused(both_ways, lines, reason):
    with pytest.raises(Uncompilable, match=re.escape(reason)):
        both_ways(lines).compiled(ROW)


@pytest.mark.parametrize(
    "write",
    [
        "r[0] = 1",
        "r[t] += 1",
        "r[:] = 1",
        "r[r > 0] = 1",
        "r[[0, 1]] = 1",
        "r -= r.mean()",
        "r[1:][0] = 1",
        "r.T[0] = 1",
        "np.flip(r)[0] = 1",
        "np.asarray(r)[0] = 1",
        "r.reshape(-1)[0] = 1",
        "r.fill(0)",
        "np.add(x, 1, out=r)",
        "rng.shuffle(r)",
        "np.fill_diagonal(self.TABLE, 0)",
        "for row in self.TABLE: row[0] = 1",
        "list(self.TABLE)[0][0] = 1",
        "(r if t else x)[0] = 1",
        "(r if t else None)[0] = 1",
        "np.diag(m)[0] = 1",
        "self.y = r",
        "self.y = np.diag(m)",
    ],
)
def test_a_read_only_array_is_not_written_to_or_kept(both_ways, monkeypatch, write):
    monkeypatch.setattr(both_ways("t").cls.__base__, "TABLE", np.ones((3, 3)), raising=False)
    with pytest.raises(Uncompilable, match=r"read-only.*\.copy\(\)"):
        both_ways(f"r = self.TABLE[0]\n{write}\nt")
