"""Many small constrained least-squares problems that share one design, solved exactly by an active-set method."""

import numpy as np

from oncoalign._utils.compiled import kernel

#: A pull towards the start, relative to the design's scale. It makes collinear designs solvable, and moves no optimum.
DAMPING = 1e-11


def in_box(gram: np.ndarray, products: np.ndarray, upper: float, start: np.ndarray | None = None) -> np.ndarray:
    """For each row b of `products`, minimise x'Gx/2 - b'x subject to 0 <= x <= `upper`, from a feasible `start`."""
    if start is None:
        start = np.clip(products @ np.linalg.pinv(gram, hermitian=True), 0, upper)
    return _solve(gram, products, start, upper, sum_to_one=False)


def on_simplex(gram: np.ndarray, products: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """For each row b of `products`, minimise x'Gx/2 - b'x subject to x >= 0 and sum(x) = 1, from a feasible `start`."""
    if start is None:
        start = np.full(products.shape, 1 / len(gram))
    return _solve(gram, products, start, np.inf, sum_to_one=True)


def _solve(gram: np.ndarray, products: np.ndarray, start: np.ndarray, upper: float, *, sum_to_one: bool) -> np.ndarray:
    solution = np.array(start, dtype=np.float64, order="C")
    k = len(gram)
    damping = DAMPING * (gram.trace() / k or 1.0)
    gram = np.ascontiguousarray(gram + damping * np.eye(k))
    products = np.ascontiguousarray(products + damping * solution)
    work = np.empty((k + 2, k))
    _active_set(gram, products, solution, float(upper), sum_to_one, work, np.empty(k, np.int64), np.empty(k, np.bool_))
    return solution


@kernel(nogil=True, error_model="numpy")
def _active_set(
    gram: np.ndarray,
    products: np.ndarray,
    x: np.ndarray,
    upper: float,
    sum_to_one: bool,
    work: np.ndarray,
    free: np.ndarray,
    is_free: np.ndarray,
) -> None:
    """Improve each row of `x` in place: move towards the optimum of the free variables, then free the best bound one.

    `work` holds the free variables' Gram matrix and two right-hand sides: the gradient and a row of ones.
    """
    k = len(gram)
    for row in range(len(x)):
        for i in range(k):
            is_free[i] = 0 < x[row, i] < upper
        for _ in range(10 * k):  # round-off can make a degenerate problem cycle at its optimum
            n = 0
            for i in range(k):
                free[n] = i
                n += is_free[i]
            for a in range(n):
                descent = products[row, free[a]]
                for j in range(k):
                    descent -= gram[free[a], j] * x[row, j]
                work[k, a], work[k + 1, a] = descent, 1.0
                for b in range(a + 1):
                    work[a, b] = gram[free[a], free[b]]

            for a in range(n):  # LDL' factors, with the forward substitution
                work[a, a] = inverse = 1 / work[a, a]
                for b in range(n - 1, a, -1):
                    factor = work[b, a] * inverse
                    for c in range(a + 1, b + 1):
                        work[b, c] -= factor * work[c, a]
                    work[b, a] = factor
                    work[k, b] -= factor * work[k, a]
                    work[k + 1, b] -= factor * work[k + 1, a]
            step_sum = ones_sum = 0.0
            for a in range(n - 1, -1, -1):
                step, ones = work[k, a] * work[a, a], work[k + 1, a] * work[a, a]
                for b in range(a + 1, n):
                    step -= work[b, a] * work[k, b]
                    ones -= work[b, a] * work[k + 1, b]
                work[k, a], work[k + 1, a] = step, ones
                step_sum += step
                ones_sum += ones
            multiplier = step_sum / ones_sum if sum_to_one else 0.0

            length, blocked = 1.0, -1
            for a in range(n):
                work[k, a] = step = work[k, a] - multiplier * work[k + 1, a]
                room = upper - x[row, free[a]] if step > 0 else x[row, free[a]]
                if room < length * abs(step):
                    length, blocked = room / abs(step), a
            for a in range(n):
                moved = x[row, free[a]] + length * work[k, a]
                x[row, free[a]] = 0.0 if moved < 0 else upper if moved > upper else moved
            if blocked >= 0:
                x[row, free[blocked]] = upper if work[k, blocked] > 0 else 0.0
                is_free[free[blocked]] = False
                continue

            best, gain = -1, 0.0
            for i in range(k):
                if not is_free[i]:
                    descent = products[row, i] - multiplier
                    for j in range(k):
                        descent -= gram[i, j] * x[row, j]
                    inwards = descent if x[row, i] == 0 else -descent
                    if inwards > gain and inwards > 1e-13 * abs(products[row, i]):
                        best, gain = i, inwards
            if best < 0:
                break
            is_free[best] = True
