"""What compiles gives Python's and NumPy's very numbers, to the last bit."""

from itertools import product

import numpy as np
import pytest

# Lengths on either side of a vector, of two, and of NumPy's block for sums. Half of the rows have ties.
RNG = np.random.default_rng(0)
ROWS = [RNG.normal(size=k).round(digits) for k in (2, 3, 7, 8, 9, 10, 16, 17, 41, 129, 300) for digits in (0, 15)]

ARITHMETIC = """
x + 2 * np.sqrt(np.log(t) / n) - y / 3
np.where(n > 0, x / n, np.inf) + np.maximum(x, y) * np.minimum(0, x) + np.abs(-x)
x**2 + y**0.5 + y**-1 + y**(a + 1) + 2**x + n**2 + y**n + np.power(y, 0.5) + np.power(y, -1) + n**0.5
np.exp(x) + np.log1p(y) + np.tanh(x) + np.log2(y) + np.sign(x) + np.floor(x) + np.logaddexp(x, y)
np.exp(a) + np.log(y[0]) + np.power(y[0], a) + np.log10(t) + np.expm1(x[0]) + np.ceil(a)
x // y + x % y + n // 2 + n % 3 + (n << 2) + (n & 1) - abs(n - 2)
((x > 0) & ~(y < 0.5) | (n == 2)) ^ np.isfinite(x / n) ^ np.logical_and(n, np.isnan(x))
(x > 0) * y + (x > 0) * (y > 0.5) + ((x > 0) + (y > 0.5))
np.clip(x, -0.5, y) + np.clip(a, 0, 0.3) + x.clip(0) + np.clip(t, 1, 2) + np.round(y, 2) + y.round()
x[::-1] * y + x[1:2] + np.append(x[::2] * 2, x[1::2] + 1)
np.outer(m[:2, :2], n) + np.outer([1, a, 2, 3], x[::-1]) * 2 + np.outer(y[:1], b=x) + np.outer(x[:0], y).sum(0)
m * x + y[:, None] * m[0] + m.T + np.outer(x, y) + np.eye(len(x)) + np.exp(m)
t**2 + t**-1 + a**t + y[0] ** 2 + t // 2 + -t % 2 + a % 0.3 + t / 7 + (t << 3) + (t >> 1) + abs(-t) + pow(a, 3)
1 / n[0] + x[0] / (n[1] * 0.0) if n[0] else 0.0
math.exp(x[0]) + math.log(y[0]) + math.log(t, 2) + math.sqrt(t) + math.erf(a) + math.pow(y[1], a) + math.tanh(x[1])
math.floor(x[0]) + math.ceil(x[1]) + int(x[0]) + round(x[1]) + round(2.5) + math.isclose(a, 0.5) + math.pi
min(float("inf"), x[0]) + max(0, x[1], a) + max(x) + min([3, t]) + divmod(t, 2)[1]
special.ndtri(y) + special.betaincinv(1 + n, 2, y) + special.expit(x) + special.gammaln(t) + special.rel_entr(y, a)
special.softmax(x) + special.log_softmax(x) + special.logsumexp(x) + special.ndtr(a) + special.xlogy(n, y)
"""
REDUCTIONS = """
[x.sum(), y.sum(), np.sum(y[::-1]), y[1::2].sum(), n.sum(), (x > 0).sum(), m.sum(), np.sum([a, 0.1, 0.7]), y.prod()]
[y.mean(), x.var(), y.std(), np.std(y, ddof=1), n.mean(), np.mean(x > 0), np.average(x, weights=y), np.ptp(x)]
[x.max(), x.min(), np.argmax(x), x.argmin(), n.max(), n.argmax(), np.min(n), m.argmax(), np.count_nonzero(n)]
[(x / n).max(), (0 * x / n).min(), np.argmax(n / n), np.argmin(n / n)]
[np.any(x > 1), (x > -9).all(), any(n == 0), all(n), any(v > 1 for v in x), 2 in n]
m.sum(0) + m.sum(axis=-1) + m.mean(0) + m.max(1) + m.argmax(0) + m.std(axis=1) + np.trace(m)
m / m.sum(1, keepdims=True) - m.mean(axis=0, keepdims=True) + (m * x).sum(-1) + (m[:, :, None] * y[:2]).sum(1)[:, :1]
y > y.mean()
(m * y[:, None]).sum(0) + np.sum(m + x, axis=1) + (x * y).sum() + (m * y.reshape(-1, 1)).sum(-1) + (m[:, :1] * 3).sum(0)
z = np.array([m, m.T, m * m, m + 1]) -> (z * y[:, None]).sum(1) + (z * x).sum(2) + (z * 3).sum(0)[0]
(m[:0] + 1).sum(0) + (m[:, :0] + 1).sum(1) + (x[:0] * 2).sum()
np.cumsum(y) + n.cumsum() + np.cumprod(y) + np.sort(x) + np.argsort(x, kind="stable") + np.argsort(y)
[sum(y), sum([v for v in y]), sum([math.exp(v) for v in y]), sum(v * w for v, w in zip(x, y)), sum(n), sum(x > 0)]
"""
ITEMS = """
np.concatenate((x[x > 0], y[n % 2], np.flatnonzero(x == x.max()), np.where(n > 1)[0], y[np.nonzero(n)], x[[0, -1]]))
z = x.copy(); z[z < 0] = 0; z[n > 2] += y[n > 2]; z[n % 2] = 7; z[-1] = t; z[1:] += z[:-1]; z[::2] *= 2 -> z
z = n.copy(); z[0] = 2.7; z[1:] = x[1:]; z += 1 -> z + x.astype(int) + n.astype(float) + x.astype(bool)
z = np.zeros_like(m); z[0] = x; z[:, 1] = y; z[1, 0] = a; z += np.outer(x, y); z[-1] /= 3 -> z + m.T.copy()
z = np.stack([x, y]); z[z > 0.5] = 2 -> np.append(z, m[m > 0]) + np.median(x) + np.median(n) + np.nanargmax(n / n + y)
z = y * 2; w = x + y; np.add(x, 1, out=x); rng.shuffle(y) -> z + w + np.divide(x, n, out=np.ones(len(x)), where=n > 0)
z = np.outer(x, y); x[0] = 5; y *= 2 -> z + x
z = m * 2; np.fill_diagonal(m, 0) -> z + m
z = x + 1; x[:] = 0; w = y * 2; y[0] = 9 -> z + w + x + y
np.concatenate((np.arange(t), np.arange(0.1, 1, 0.3), np.linspace(0, a, 7), np.full(2, t), np.ones(2, dtype=bool)))
np.tile(np.eye(2), (t, 1, 1)).reshape(t, -1) + np.array([[1, 2, 3, 4]]) + np.zeros((t, 4), int) + np.array((1, a, 2, 3))
np.roll(x, 1) + np.searchsorted(np.sort(y), a) + np.bincount(n)[0] + np.diag(m) + np.nan_to_num(x / n, posinf=0)
[v + 2 * np.sqrt(a / k) if k else np.inf for v, k in zip(x, n, strict=True)]
[v / k + i for i, (v, k) in enumerate(zip(x, n + 1), start=1)]
[max(range(len(x)), key=lambda i: x[i] + y[i]), min(x, key=abs), sorted(x)[1], sorted(range(2), key=lambda i: -x[i])[0]]
[max((v, i) for i, v in enumerate(x))[1], x.tolist().index(x[1]), len([0] * t + [1]), list(reversed(n))[0]]
sorted(n, key=lambda i: x[i % 2], reverse=True) + sorted(n, key=lambda i: y[i % 2])
[i for i in range(len(x)) if x[i] == x.max() or i == 0] + [sum(1 for v in x if v > 0)]
with np.errstate(divide="ignore"): z = 1 / n -> z
old = self.x; self.x = old * 2; self.x[0] = 5; self.x, self.y = self.y, self.x -> old + self.x + self.y
"""
MATRICES = """
m @ x + x @ m + x @ y + np.dot(m, y) + m.T @ y + x.dot(y) + np.linalg.norm(x) + m @ n
m @ m.T + np.dot(m, m) + np.linalg.inv(m) + np.linalg.cholesky(m @ m.T + np.eye(len(m)))
np.linalg.solve(m, m.T.copy()) + np.linalg.solve(np.array([m, m.T]), np.array([x, y])[..., None])[..., 0][1]
np.array([m, 2 * m]) @ x + np.linalg.solve(m, y) + np.linalg.det(m[:2, :2]) + x @ np.linalg.inv(np.array([m, m.T]))
"""
DRAWS = """
rng.random(len(x)) + rng.uniform(x, 9) + rng.normal(x, y) + rng.normal() + rng.standard_normal(len(x)) + rng.uniform()
rng.beta(1 + n, y * 3) + rng.beta(a, 2) + rng.beta(1, 1 + n) + rng.gamma(n, 2) + rng.exponential(y)
rng.dirichlet(y + 1) + rng.standard_cauchy()
c = m @ m.T + np.eye(len(m)) -> rng.multivariate_normal(x, c) + rng.multivariate_normal(n, c, method="cholesky")
[rng.integers(t), rng.integers(-4, t, endpoint=True), rng.choice(t), rng.choice(x), rng.choice([1, 5]), rng.choice(1)]
rng.choice(len(y), p=y / y.sum()) + rng.choice(x, p=y / y.sum()) + rng.choice(5, len(x)) + rng.integers(9, size=len(x))
z = x.copy(); rng.shuffle(z) -> z + rng.permutation(len(x)) + rng.permutation(y)
rng.binomial(n * 50, y) + rng.poisson(30 * y) + rng.geometric(y) + rng.laplace(x) + rng.logistic(x) + rng.gumbel(x, y)
rng.lognormal(x) + rng.standard_t(1 + n) + rng.pareto(1 + y) + rng.weibull(1 + y) + rng.chisquare(t)
"""


LINES = [line for table in (ARITHMETIC, REDUCTIONS, ITEMS, MATRICES, DRAWS) for line in table.strip().splitlines()]


@pytest.mark.parametrize("lines", LINES, ids=lambda line: line[:40])
def test_it_compiles_and_agrees(both_ways, lines):
    sample = both_ways(lines.replace(" -> ", "\n"))
    for row in ROWS:
        sample.assert_same(row)


@pytest.mark.parametrize("exponent", [0.5, -1.0, 2.0])
def test_a_power_that_is_one_of_numpys_shortcuts_agrees_or_gives_up(both_ways, exponent):
    both_ways("x**a").assert_same_or_refused(np.linspace(0.1, 9, 200).tolist(), exponent)


def test_a_numbers_square_is_pythons_even_where_that_is_not_the_product(both_ways):
    sample = both_ways("[v**2 for v in np.append(x, rng.normal(size=t) * a)]")
    for scale in (1e-160, 1e-154, 1e-139, 1.0, 1e153):
        sample.assert_same([0.0, 1e200, -np.inf, np.nan], scale, 100_000)


@pytest.mark.parametrize(
    "draws",
    [
        "rng.standard_normal(10**6) + rng.standard_exponential(10**6)",
        "rng.beta(rng.choice(x, 300_000), rng.choice(x, 300_000))",
        "rng.binomial(rng.choice([1, 10, 70, 1000, 10**6], 10**5), rng.choice([0.0, 0.01, 0.3, 0.5, 0.9, 1], 10**5))",
        "[rng.integers(k * 4_000_000) for k in range(1, 500)]",
    ],
)
def test_rare_branches_of_the_draws_agree(both_ways, draws):
    both_ways(draws).assert_same([1e-3, 0.5, 1, 1.01, 2, 7, 300, 1e7])


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_sums_along_an_axis_agree_for_every_shape(both_ways, axis):
    sample = both_ways(f"""
        shape = int(x[0]), int(x[1]), int(x[2])
        block, rows, other = rng.normal(size=shape), rng.normal(size=shape[1]), rng.normal(size=(shape[0], 1, t))
        np.append((block * rows[:, None]).sum({axis}), (block[0] - other).sum(axis={axis}))
    """)
    for shape in product((1, 2, 9), (1, 3, 8, 17), (1, 6, 8, 21, 25, 130)):
        for last in (1, shape[2]):
            sample.assert_same(shape, 0.5, last)
