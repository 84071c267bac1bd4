"""Products and inverses of matrices. They call NumPy's own loops, and so its very BLAS and LAPACK."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.linalg import _umath_linalg as lapack

from bandit_abm.engine.compiler.codegen.keeping import address_of
from bandit_abm.engine.compiler.codegen.loops import call_loop
from bandit_abm.engine.compiler.codegen.operations import FLOAT, INT, IS_OLD_NUMPY, Operation, dimensions, item_of
from bandit_abm.engine.compiler.forms.arrays import asarray, flat, floats, new, view, zeros
from bandit_abm.engine.compiler.functions import by_types, rare

SUMMED_AT_ONCE = 8192 if IS_OLD_NUMPY else 2**62
ADD, MATMUL = Operation(np.add), Operation(np.matmul)
INV, SOLVE_ONE, SOLVE, CHOLESKY, DET, SVD = (
    Operation(getattr(lapack, name)) for name in ("inv", "solve1", "solve", "cholesky_lo", "det", "svd_f")
)


@intrinsic
def run(typing: Any, operation: Any, addresses: Any, lengths: Any, strides: Any) -> Any:
    """NumPy's loop for floats. The first length and the first stride of each operand are those of a stack of them."""

    def work(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [cgutils.unpack_tuple(builder, each) for each in values[1:]]
        call_loop(context, builder, operation.ufunc, [FLOAT] * operation.ufunc.nin, *arrays)

    return types.none(operation, *(types.UniTuple(INT, len(each)) for each in (addresses, lengths, strides))), work


@rare
def numpys_sum(row: np.ndarray) -> float:
    total = zeros(1)
    for first in range(0, len(row), SUMMED_AT_ONCE):
        count = min(SUMMED_AT_ONCE, len(row) - first)
        run(ADD, (address_of(total), address_of(row) + 8 * first, address_of(total)), (count,), (0, 8, 0))
    return total[0]


@by_types
def as_floats(a: Any) -> Any:
    """Unlike `floats`, it leaves a transpose as it is, since BLAS then takes another path."""
    return (lambda a: asarray(a)) if item_of(a) == FLOAT else lambda a: floats(a)


@by_types
def stack_of(a: Any, is_left: bool) -> Any:
    """The lengths and strides of an array as a stack of matrices. A vector is a row on the left, or else a column."""
    if a.ndim == 3:
        return lambda a, is_left: (a.shape, a.strides)
    if a.ndim == 2:
        return lambda a, is_left: ((1, a.shape[0], a.shape[1]), (0, a.strides[0], a.strides[1]))
    return lambda a, is_left: (
        ((1, 1, len(a)), (0, 0, a.strides[0])) if is_left else ((1, len(a), 1), (0, a.strides[0], 0))
    )


def product(a: Any, b: Any, has_rows: bool, has_columns: bool) -> Any:
    ((stacked, n, k), left), ((also_stacked, j, m), right) = stack_of(a, True), stack_of(b, False)
    count = also_stacked if stacked == 1 else stacked
    if j != k or (also_stacked != count and also_stacked != 1):
        raise ValueError("the matrices' shapes do not fit")
    out = new((count, n, m), 0.0)
    outer = (left[0] if stacked > 1 else 0, right[0] if also_stacked > 1 else 0, out.strides[0])
    inner = (left[1], left[2], right[1], right[2], 8 * m if has_rows else 0, 8 if has_columns else 0)
    run(MATMUL, (address_of(a), address_of(b), address_of(out)), (count, n, k, m), outer + inner)
    return out


@by_types
def matmul(a: Any, b: Any) -> Any:
    left, right = dimensions(a), dimensions(b)
    if FLOAT not in (item_of(a), item_of(b)) or not (0 < left <= 3 and 0 < right <= 3):
        return None
    has_rows, has_columns = left > 1, right > 1
    keep = SHAPES[max(left, right) == 3, has_rows + has_columns]
    return lambda a, b: keep(product(as_floats(a), as_floats(b), has_rows, has_columns))


# What is left of a stack of products, by whether there was a stack, and how many operands were matrices.
SHAPES: dict[tuple[bool, int], Any] = {
    (False, 0): lambda out: out[0, 0, 0],
    (False, 1): lambda out: flat(out),
    (False, 2): lambda out: out[0],
    (True, 1): lambda out: out.reshape(len(out), -1),
    (True, 2): lambda out: out,
}


@by_types
def dot(a: Any, b: Any) -> Any:
    return (lambda a, b: matmul(a, b)) if dimensions(a) <= 2 and dimensions(b) <= 2 else None


def as_column(a: Any) -> Any:
    items = flat(a)
    return view(items, (len(items), 1))


def outer(a: Any, b: Any) -> Any:
    return as_column(a) * flat(b)


def norm(x: Any) -> float:
    items = flat(floats(x))
    return np.sqrt(matmul(items, items))


def square_stack(a: Any) -> Any:
    (count, n, m), strides = stack_of(a, True)
    if n != m or a.ndim < 2:
        raise ValueError("the matrix is not square")
    return count, n, strides


def checked(out: Any) -> Any:
    """LAPACK's loops fill the result with NaN, where NumPy raises."""
    if np.isnan(out).any():
        raise ValueError("the matrix is singular, or not positive definite")
    return out


def of_matrices(loop: Operation) -> Any:
    def form(a: Any) -> Any:
        given = as_floats(a)
        (count, n, strides), out = square_stack(given), new(given.shape, 0.0)
        addresses = address_of(given), address_of(out)
        run(loop, addresses, (count, n), (strides[0], 8 * n * n, strides[1], strides[2], 8 * n, 8))
        return checked(out)

    return form


inv, cholesky = of_matrices(INV), of_matrices(CHOLESKY)


def root_by_svd(a: Any) -> Any:
    """u sqrt(s), whose product with its own transpose is the covariance `a`."""
    given = as_floats(a)
    _, n, strides = square_stack(given)
    u, s, vh = new((n, n), 0.0), new(n, 0.0), new((n, n), 0.0)
    addresses = address_of(given), address_of(u), address_of(s), address_of(vh)
    run(SVD, addresses, (1, n, n, n), (0, 0, 0, 0, strides[1], strides[2], 8 * n, 8, 8, 8 * n, 8))
    return checked(u) * np.sqrt(s)


@by_types
def solve(a: Any, b: Any) -> Any:
    def form(a: Any, b: Any) -> Any:
        given, right = as_floats(a), floats(b)
        (count, n, strides), out = square_stack(given), new(right.shape, 0.0)
        (also_stacked, rows, m), _ = stack_of(right, False)
        if rows != n or also_stacked != count:
            raise ValueError("the shapes do not fit")
        addresses = address_of(given), address_of(right), address_of(out)
        outer = strides[0], 8 * n * m, 8 * n * m, strides[1], strides[2]
        if right.ndim == 1:
            run(SOLVE_ONE, addresses, (1, n), outer + (8, 8))  # noqa: RUF005
        else:
            run(SOLVE, addresses, (count, n, m), outer + (8 * m, 8, 8 * m, 8))  # noqa: RUF005
        return checked(out)

    return form if (dimensions(a), dimensions(b)) in ((2, 1), (2, 2), (3, 3)) else None


@by_types
def det(a: Any) -> Any:
    def form(a: Any) -> float:
        given, out = as_floats(a), new(1, 0.0)
        _, n, strides = square_stack(given)
        run(DET, (address_of(given), address_of(out)), (1, n), (0, 0, strides[1], strides[2]))
        return out[0]

    return form if dimensions(a) == 2 else None
