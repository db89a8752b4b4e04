"""Products of vectors and matrices for kernels. Unlike BLAS, their bits never depend on a thread count."""

import numpy as np

from estimators.compiled import jit


@jit(fastmath={"reassoc", "contract"}, forceinline=True)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@jit(fastmath={"contract"}, forceinline=True)
def add_multiple(total: np.ndarray, factor: float, vector: np.ndarray) -> None:
    for index in range(len(total)):
        total[index] += factor * vector[index]


@jit(fastmath={"contract"})
def combine_rows(factors: np.ndarray, matrix: np.ndarray, total: np.ndarray) -> None:
    """total = factors @ matrix, for a number of rows that four divides."""
    for index in range(len(total)):
        total[index] = 0.0
    for row in range(0, len(matrix), 4):
        a, b, c, d = factors[row], factors[row + 1], factors[row + 2], factors[row + 3]
        first, second, third, fourth = matrix[row], matrix[row + 1], matrix[row + 2], matrix[row + 3]
        for index in range(len(total)):
            total[index] += a * first[index] + b * second[index] + c * third[index] + d * fourth[index]
