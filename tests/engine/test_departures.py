"""Wherever numba by itself would depart from Python or NumPy, compiled code agrees with them, or gives up."""

from itertools import product

import pytest
from hypothesis import given, settings, strategies as st

from bandit_abm.engine.compiled.layout import Uncompilable

TIED = [0.1, 0.0, 0.1, 0.0, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.0] * 2


@pytest.mark.parametrize(
    ("lines", "t", "reason"),
    [
        ("x[t]", 24, "out of bounds"),
        ("x[-t]", 25, "out of bounds"),
        ("m[t][0] + m[0, 1:].sum()", 24, "out of bounds"),
        ("x[n * t]", 9, "out of bounds"),
        ("[1, 2, 3, 4][t]", 4, "out of range"),
        ("x + y[: 27 - t]", 4, "do not fit"),
        ("x[:] = y[: 27 - t]\nx", 4, "do not fit"),
        ("t * t * t % 7", 2**22, "past 64 bits"),
        ("2**t % 7", 63, "past 64 bits"),
        ("(1 << t) % 7", 64, "past 64 bits"),
        ("(t + 1) / t > 1", 2**53, "past 2**53"),
        ("t == t + 0.0", 2**53 + 1, "past 2**53"),
        ("int(1e18 * t) % 7", 10, "huge"),
        ("t ** (3 - t)", 4, "negative power"),
        ("n ** (3 - t)", 4, "negative power"),
        ("1.7**t", 1400, "no finite float"),
        ("(3.0 - t) ** 0.5", 4, "no finite float"),
        ("1 / (t - 4)", 4, "divides by zero"),
        ("(t - 4) ** -1", 4, "no finite float"),
        ("5 % (t - 4)", 4, "ZeroDivisionError"),
        ("math.log(4 - t)", 4, "outside its range"),
        ("math.exp(t)", 710, "outside its range"),
        ("math.sqrt(3 - t)", 4, "outside its range"),
        ("if t < 4: b = 1\nb", 4, "before it is set"),
        ("for i in range(4 - t): pass\ni", 4, "before it is set"),
        ("x[: 4 - t].max()", 4, "no items"),
        ("max([v for v in x[: 4 - t]])", 4, "no items"),
        ("np.argsort(x[: t - 1])[-1]", 4, "add kind='stable'"),
        ("sum([a / 5 for i in range(t)])", 10, "write np.sum"),
        ("[u + v for u, v in zip(x, y[: 27 - t], strict=True)]", 4, "different lengths"),
        ("rng.normal(0, 3 - t)", 4, "outside its range"),
        ("rng.beta(y, y + 3 - t)", 4, "outside its range"),
        ("rng.choice(2, p=[0.5, t / 6])", 4, "not a probability"),
        ("np.linalg.inv(np.eye(2) * (4 - t))", 4, "singular"),
        ("assert t < 4, f'{t:.1f}'\nt", 4, "AssertionError"),
        ("if t > 3: self.y = x\nt", 4, "two fields one array"),
        ("x[np.array([i for i in range(4 - t)])]", 4, "an empty list"),
        ("z = np.append(range(4 - t), 1)\nz[0] = a\nz", 4, "an empty list"),
        ("n // max(0, 3.5 - t)", 4, "may be integers"),
        ("np.remainder(3, max(0, 3.5 - t))", 4, "may be integers"),
        ("max(3, 6.5 - t) ** 40 % 7", 4, "may be integers"),
        ("np.full(2, max(3, 6.5 - t)) ** -1", 4, "may be integers"),
        ("np.full(50, max(3, 6.5 - t)).prod()", 4, "may be integers"),
        ("np.cumprod(np.full(50, max(3, 6.5 - t)))", 4, "may be integers"),
    ],
)
def test_it_agrees_until_it_gives_up(both_ways, lines, t, reason):
    sample = both_ways(lines)
    sample.assert_same(TIED, 0.5, 3)
    with pytest.raises(Uncompilable) as raised:
        sample.compiled(TIED, 0.5, t)
    assert reason in str(raised.value)


@pytest.mark.parametrize(
    ("lines", "t"),
    [
        ("50 * (t - 150) ** -1", 201),
        ("1.0000001**t + y[0] ** t", 1234),
        ("1 / x[1] + n[0] / (n[0] * 0)", 3),
        ("[v / w for v, w in zip(y, x)]", 3),
        ("x > x.mean()", 3),
        ("[max(0.0, np.nan), max(np.nan, 0.0), min(x / x), np.max(x / x), np.maximum(0, np.nan)]", 3),
        ("[-t // 2, -t % 2, t % -2, -a // 0.2, round(0.5), round(-1.5), -t >> 70]", 3),
        ("~(x[0] > 0) + 1", 3),
        ("b = None if t < 4 else t - 4.0\n[b or 7, not b]", 3),
        ("b = None if t < 4 else t - 4.0\n[b or 7, not b]", 5),
        ("x[1:] = x[:-1]\nx[:] = x[::-1]\nx", 3),
        ("sum([0.1 * i for i in range(t)])", 30),
        ("b = [i for i in range(t)]\nnp.append(x[np.array(b, dtype=int)], x[b].sum() + len(sorted(b)))", 0),
        ("r = reversed(x)\n[any(r), len(list(r))]", 3),
        ("r = reversed(x)\n[all(r), len(list(r))]", 3),
        ("self.t = t + 1\nx[self.t] + x[int(max(t > 3, 0))]", 3),
        ("v = max(2, a)\nv**-1 + v * t + max(v, 1e300) * 2 + min(v, -np.inf) * 2", 3),
    ],
)
def test_it_agrees(both_ways, lines, t):
    both_ways(lines).assert_same(TIED, 0.5, t)


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("~(t > 0)", "uses ~ on a truth value"),
        ("(x[0] > 0) + (x[2] > 0)", "adds two truth values"),
        ("(t > 0) is True", "uses `is`"),
        ("n[0] ** -1", "NumPy's integers to a negative power"),
        ("n += 0.5\nn", "of another type"),
        ("z = [0, 0]\nz[0] = a\nz", "puts a float where there are whole numbers"),
        ("self.t = a\nt", "self.t, which is declared int64"),
        ("x.astype(np.float32)", "np.float32"),
        ("np.sqrt(x > 0)", "make them floats"),
        ("(m.T * 2).sum(1)", "transposed matrix"),
        ("m[:, 1:].sum()", "another order"),
        ("round(a, 1)", "calls round"),
        ("list({1, 2})", "uses a set"),
        ("{1: 2}[1]", "uses a dict"),
        ("print(t)\nt", "uses print"),
        ("np.percentile(x, 50)", "uses np.percentile"),
        ("np.random.rand()", "global random generator"),
        ("math.lgamma(a)", "scipy.special.gammaln"),
        ("try:\n    b = 1 / t\nexcept Exception:\n    b = 0\nb", "uses try"),
        ("with np.errstate(all='raise'):\n    b = 1 / x\nb", "more than 'ignore'"),
        ("any(rng.random() < v for v in y)", "may not be used up"),
        ("r = zip(x, y)\nany(u < v for u, v in r) + len(list(r))", "keeps an iterator"),
        ("r = reversed(x), 1\nall(u > 0 for u in r[0]) + len(list(r[0]))", "keeps an iterator"),
        ("x[max(t > 3, 0)] = 5\nx", "index that may be True or False"),
        ("x[[t > 3 or 0 for _ in x]]", "index that may be True or False"),
        ("self.t = t > 3\nt", "True or False in self.t"),
        ("len(f'{t}')", "uses str"),
        ("(b := t + 1) + b", "uses :="),
        ("x.flat[0]", "an array's flat"),
        ("rng.vonmises(0, 1)", "rng's vonmises"),
        ("b = x if t else 0\nb", "different types"),
    ],
)
def test_it_is_refused_by_name_and_line(both_ways, lines, reason):
    with pytest.raises(Uncompilable) as raised:
        both_ways(lines)
    assert reason in str(raised.value)
    assert 3 <= int(raised.value.line.rpartition(":")[2]) <= 3 + lines.count("\n")


def combined(parts):
    operators = st.sampled_from(["+", "-", "*", "/", "//", "%", "**", "<", "=="])
    one = st.sampled_from(["-", "abs", "np.sqrt", "np.log", "np.exp", "np.floor", "np.sign", "1.0 * "])
    of_arrays = st.sampled_from(
        ["np.sum", "np.mean", "np.max", "np.argmin", "np.std", "np.cumsum", "np.sort", "sum", "max"]
    )
    of_numbers = st.sampled_from(["int", "math.log", "math.exp", "math.floor", "round"])
    return st.one_of(
        st.builds("({} {} {})".format, parts, operators, parts),
        st.builds("({} {} {})".format, parts, operators, parts),
        st.builds("{}({})".format, one, parts),
        st.builds("{}(x + {})".format, of_arrays, parts),
        st.builds("{}(np.max(y * {}))".format, of_numbers, parts),
        st.builds("np.where({} > 0, {}, {})".format, parts, parts, parts),
        st.builds("np.clip({}, {}, {})".format, parts, parts, parts),
    )


LEAVES = st.sampled_from(["x", "y", "n", "a", "t", "x[0]", "n[-1]", "2", "-1", "0.5", "rng.random()", "rng.normal(x)"])
NUMBERS = st.sampled_from([0.0, 1.0, -1.0, 0.1, 1e300]) | st.floats(-9, 9)
INPUTS = st.tuples(st.lists(NUMBERS, min_size=1, max_size=20), NUMBERS, st.sampled_from([0, 1, 7, 1400, 2**40]))


def test_generated_rules_agree_or_give_up(both_ways):
    agreed = []

    @settings(max_examples=60)
    @given(st.recursive(LEAVES, combined, max_leaves=8), st.lists(INPUTS, min_size=6, max_size=6))
    def check(expression, inputs):
        try:
            sample = both_ways(expression)
        except Uncompilable:
            return
        agreed.extend(sample.assert_same_or_refused(*each) for each in inputs)

    check()
    assert sum(agreed) > 200


def filled(template, *choices):
    return st.builds(template.format, *(st.sampled_from(each) if isinstance(each, list) else each for each in choices))


MAYBE_WHOLE = st.recursive(
    st.sampled_from(["max(0, a)", "min(a, t)", "(a if t else 1)", "(a or 0)", "[a, 1][t % 2]", "sum(y[:t])", "t"]),
    lambda parts: filled("({} {} {})", parts, ["+", "*", "/"], parts) | filled("{}({})", ["abs", "np.floor"], parts),
    max_leaves=2,
)
MAKERS = ["np.full(len(x), {})", "np.array([{} for _ in x])", "np.where(x > 0, {}, 1)", "n * {}", "np.clip(n, {}, 3)"]
VIEWS = ["{}", "{}[::-1]", "np.flip({})", "np.asarray({})", "np.fromiter({}, float)", "np.diff({}, t % 2)", "+{}"]
OF_MATRIX = ["np.diag(m)", "m[0]", "m.T[0]", "np.stack(m)[0]", "rng.choice(m)", "m.ravel()", "m.flatten()"]
WRITES = ["{}[0] = 0.25", "{}[-1] += y[0]", "{}[:] = y[0]", "{}.fill(a)", "{} *= 2", "{} += 0.5"]
NARROW = st.builds(str.format, st.sampled_from(MAKERS), MAYBE_WHOLE)


@st.composite
def writing(draw, sources):
    """Lines that make an array, take what may be a view of it, and write to one of them or to the matrix."""
    view = draw(st.sampled_from(VIEWS)).format("z")
    write = draw(st.sampled_from(WRITES)).format(draw(st.sampled_from(["z", "w", "m"])))
    return f"z = {draw(sources)}\nw = {view}\n{write}\nnp.concatenate((z, w, m[0]))"


@pytest.mark.parametrize("sources", [NARROW, st.sampled_from(OF_MATRIX)], ids=["maybe whole", "aliases"])
def test_generated_writes_agree_or_give_up(both_ways, sources):
    agreed = []

    @settings(max_examples=15)
    @given(writing(sources))
    def check(lines):
        try:
            sample = both_ways(lines)
        except Uncompilable:
            return
        for a, t in product((-1.5, 0.0, 0.5, 0.75), (0, 1, 2)):
            agreed.append(sample.assert_same_or_refused([0.3, -1.0, 2.0], a, t))

    check()
    assert sum(agreed) > 30
