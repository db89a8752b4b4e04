"""The pooled order of two samples, which is all that a rank-based fit uses."""

import numpy as np

from estimators.compiled import jit


@jit
def count_runs(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> int:
    """Write the controls (row 0) and cases (row 1) in each run of two sorted samples; return how many runs.

    A run is a longest stretch of scores from one group, or one score that both groups share.
    Runs go from the highest scores down, so each is one straight segment of the empirical curve.
    """
    i, j, runs = len(x), len(y), 0
    while i > 0 or j > 0:
        controls_left, cases_left = i, j
        if j == 0 or (i > 0 and x[i - 1] > y[j - 1]):
            while i > 0 and (j == 0 or x[i - 1] > y[j - 1]):
                i -= 1
        elif i == 0 or y[j - 1] > x[i - 1]:
            while j > 0 and (i == 0 or y[j - 1] > x[i - 1]):
                j -= 1
        else:
            shared = x[i - 1]
            while i > 0 and x[i - 1] == shared:
                i -= 1
            while j > 0 and y[j - 1] == shared:
                j -= 1
        counts[0, runs], counts[1, runs] = controls_left - i, cases_left - j
        runs += 1
    return runs
