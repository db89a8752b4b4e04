"""Products of vectors and matrices. Unlike those of BLAS, their bits never depend on a number of threads."""

import numpy as np

from estimators.compiled import jit

LANES = 8  # the floats in a cache line, and in the widest vector registers


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A matrix that starts on a cache line. So does each row, if `LANES` divides `columns`."""
    buffer = np.zeros(rows * columns + LANES)
    start = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[start : start + rows * columns].reshape(rows, columns)


@jit(fastmath={"reassoc", "contract"}, forceinline=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@jit(fastmath={"contract"}, forceinline=True)
def add_multiple(total: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for index in range(len(vector)):
        total[index] += factor * vector[index]


@jit(fastmath={"contract"})
def combine_rows(factors: np.ndarray, matrix: np.ndarray, total: np.ndarray) -> None:
    """total = factors @ matrix[:, : len(total)], for a number of rows that four divides."""
    for index in range(len(total)):
        total[index] = 0.0
    for row in range(0, len(matrix), 4):
        a, b, c, d = factors[row], factors[row + 1], factors[row + 2], factors[row + 3]
        for index in range(len(total)):
            first_two = a * matrix[row, index] + b * matrix[row + 1, index]
            total[index] += first_two + c * matrix[row + 2, index] + d * matrix[row + 3, index]


@jit(fastmath={"reassoc", "contract"})
def gram(matrix: np.ndarray, scale: np.ndarray, products: np.ndarray) -> None:
    """products = AAᵀ with A = matrix * scale, for a number of rows that four divides.

    Four rows meet four others at a time, so that each number loaded from memory is used four times.
    """
    for i in range(0, len(matrix), 4):
        for j in range(0, i + 1, 4):
            ae = af = ag = ah = be = bf = bg = bh = ce = cf = cg = ch = de = df = dg = dh = 0.0
            for k in range(matrix.shape[1]):
                a, b, c, d = matrix[i, k], matrix[i + 1, k], matrix[i + 2, k], matrix[i + 3, k]
                square = scale[k] * scale[k]
                a, b, c, d = a * square, b * square, c * square, d * square
                e, f, g, h = matrix[j, k], matrix[j + 1, k], matrix[j + 2, k], matrix[j + 3, k]
                ae, af, ag, ah = ae + a * e, af + a * f, ag + a * g, ah + a * h
                be, bf, bg, bh = be + b * e, bf + b * f, bg + b * g, bh + b * h
                ce, cf, cg, ch = ce + c * e, cf + c * f, cg + c * g, ch + c * h
                de, df, dg, dh = de + d * e, df + d * f, dg + d * g, dh + d * h
            tile = (ae, af, ag, ah, be, bf, bg, bh, ce, cf, cg, ch, de, df, dg, dh)
            for place in range(16):
                row, column = i + (place >> 2), j + (place & 3)
                products[row, column] = products[column, row] = tile[place]
