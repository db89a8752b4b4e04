"""Binormal maximum likelihood from ranks alone."""

import math

import numpy as np
from numpy.typing import ArrayLike

from estimators.blocks import blockwise
from estimators.compiled import jit
from estimators.curves import BinormalCurve
from estimators.normal import normal_cdf, normal_pdf, normal_quantile
from estimators.rivals.runs import count_runs
from estimators.samples import prepare

FAR = 1e100  # the outer cut points
TOLERANCE = 1e-12  # of the gain that a step promises in log-likelihood, for each score
ROUNDING = 1e-10  # by which the log-likelihood may seem to fall, for each score
MOST_STEPS, MOST_HALVINGS = 200, 50
# Rows of the Newton system, whose columns are the cut points. The last three are its right-hand sides.
DIAGONAL, BELOW, GRADIENT, WITH_A, WITH_B = range(5)


@blockwise
def rank_ml(x: ArrayLike, y: ArrayLike) -> BinormalCurve:
    """The binormal curve by maximum likelihood from ranks alone (the LABROC model).

    The pooled order falls into runs, highest scores first. Run k holds mₖ controls and nₖ cases, and lies
    between unknown cut points cₖ and cₖ₊₁. The fit maximises, over a, b and the cut points,
    Σ mₖ log(Φ(cₖ₊₁) − Φ(cₖ)) + nₖ log(Φ(a + b cₖ₊₁) − Φ(a + b cₖ)). Then μ = a/b and σ = 1/b.

    Parameters
    ----------
    x, y : array_like
        The controls' and the cases' scores: 1-D, or 2-D with one replication a row.

    Returns
    -------
    BinormalCurve
        The curve, or a block of them, with `mu` and `sigma`.

    Examples
    --------
    >>> round(rank_ml([1, 2, 3, 5, 8], [2.5, 4, 6, 9, 12]).auc, 2)
    0.78
    """
    samples = prepare(x, y, least=2)
    controls, cases = samples.sorted()
    cases_inside, controls_inside = _share_inside(cases, controls), _share_inside(controls, cases)
    samples.fail(cases_inside == 0, "no case lies between two controls, so σ has no estimate")
    samples.fail(controls_inside == 0, "no control lies between two cases, so σ has no estimate")
    mu, sigma = np.ones((2, len(cases)))
    _fit_rows(controls, cases, np.flatnonzero(samples.succeeded), cases_inside > controls_inside, mu, sigma)
    samples.fail(np.isnan(sigma), "the search for the likelihood's maximum did not converge")
    return samples.finish(BinormalCurve(mu, sigma))


def _share_inside(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    return ((scores > others[:, :1]) & (scores < others[:, -1:])).mean(axis=1)


@jit
def _fit_rows(
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    narrow_cases: np.ndarray,
    mu: np.ndarray,
    sigma: np.ndarray,
) -> None:
    """The groups may swap roles: on the narrower one's scale, most cut points stay put as b changes."""
    size = x.shape[1] + y.shape[1]
    counts = np.empty((2, size))
    for row in rows:
        first, second = (y[row], x[row]) if narrow_cases[row] else (x[row], y[row])
        a, b = _maximise(counts, count_runs(first, second, counts), size)
        mu[row], sigma[row] = (-a, b) if narrow_cases[row] else (a / b, 1 / b)


@jit
def _maximise(counts: np.ndarray, runs: int, size: int) -> tuple[float, float]:
    """Newton's method from the diagonal curve, halving any step that does not raise the likelihood."""
    cuts, trial, steps = np.empty(runs + 1), np.empty(runs + 1), np.empty(runs + 1)
    system, laws = np.empty((5, runs + 1)), np.empty((2, 3, runs + 1))
    passed = 0.0
    for run in range(runs - 1):
        passed += counts[0, run] + counts[1, run]
        cuts[run + 1] = normal_quantile(passed / size)
    cuts[0] = trial[0] = -FAR
    cuts[runs] = trial[runs] = FAR
    a, b = 0.0, 1.0
    likelihood = _log_likelihood(counts, cuts, a, b, laws)
    for _ in range(MOST_STEPS):
        a_step, b_step, gain = _newton_step(counts, cuts, b, laws, system, steps)
        if gain < TOLERANCE * size:
            return a + a_step, b + b_step
        share = 1.0
        for _ in range(MOST_HALVINGS):
            for cut in range(1, runs):
                trial[cut] = cuts[cut] + share * steps[cut]
            reached = _log_likelihood(counts, trial, a + share * a_step, b + share * b_step, laws)
            if reached >= likelihood + share * gain / 10 - ROUNDING * size:
                break
            share /= 2
        else:
            break
        cuts, trial = trial, cuts
        a, b, likelihood = a + share * a_step, b + share * b_step, reached
    return math.nan, math.nan


@jit
def _log_likelihood(counts: np.ndarray, cuts: np.ndarray, a: float, b: float, laws: np.ndarray) -> float:
    """Also leaves in `laws` each group's probit and density at each cut, and its chance of each run."""
    total = 0.0
    for group in range(2):
        z, density, chance = laws[group, 0], laws[group, 1], laws[group, 2]
        shift, scale = (a, b) if group else (0.0, 1.0)
        for cut in range(len(cuts)):
            probit = shift + scale * cuts[cut]
            # The nearer tail, signed, so that differences keep their digits at both ends.
            tail = normal_cdf(-abs(probit))
            z[cut], density[cut], chance[cut] = probit, normal_pdf(probit), tail if probit < 0 else -tail
        for run in range(len(cuts) - 1):
            chance[run] = chance[run + 1] - chance[run] + (int(z[run] < 0) - int(z[run + 1] < 0))
            if counts[group, run] > 0:
                if not chance[run] > 0:
                    return -math.inf
                total += counts[group, run] * math.log(chance[run])
    return total


@jit
def _newton_step(
    counts: np.ndarray, cuts: np.ndarray, b: float, laws: np.ndarray, system: np.ndarray, steps: np.ndarray
) -> tuple[float, float, float]:
    """The steps in a, in b and (into `steps`) in the cut points, and the likelihood's slope along them.

    A cut point shares terms only with its neighbours, a and b. So the information matrix is tridiagonal
    with a border, and one pass of elimination leaves two equations in a and b.
    """
    in_a, in_b, aa, ab, bb = _assemble(counts, cuts, b, laws, system)
    last, gain = len(cuts) - 2, 0.0
    for cut in range(1, last + 1):
        inverse = 1 / system[DIAGONAL, cut]
        gradient, with_a, with_b = system[GRADIENT, cut], system[WITH_A, cut], system[WITH_B, cut]
        factor = system[BELOW, cut] * inverse
        system[DIAGONAL, cut + 1] -= factor * system[BELOW, cut]
        for side in range(GRADIENT, WITH_B + 1):
            system[side, cut + 1] -= factor * system[side, cut]
        gain += gradient * gradient * inverse
        in_a, in_b = in_a - with_a * gradient * inverse, in_b - with_b * gradient * inverse
        aa -= with_a * with_a * inverse
        ab -= with_a * with_b * inverse
        bb -= with_b * with_b * inverse
    # The likelihood is concave in all but b. This floor makes the step climb, and keeps b positive.
    b_slope = in_b - in_a * ab / aa
    b_step = b_slope / max(bb - ab * ab / aa, 2 * abs(b_slope) / b, 1e-300)
    a_step = (in_a - ab * b_step) / aa
    steps[last + 1] = 0.0
    for cut in range(last, 0, -1):
        rest = system[GRADIENT, cut] - system[WITH_A, cut] * a_step - system[WITH_B, cut] * b_step
        steps[cut] = (rest - system[BELOW, cut] * steps[cut + 1]) / system[DIAGONAL, cut]
    return a_step, b_step, gain + in_a * a_step + in_b * b_step


@jit
def _assemble(
    counts: np.ndarray, cuts: np.ndarray, b: float, laws: np.ndarray, system: np.ndarray
) -> tuple[float, float, float, float, float]:
    """Fill in the system for the cut points; return the gradient and the information in a and b."""
    for side in range(len(system)):
        for cut in range(len(cuts)):
            system[side, cut] = 0.0
    in_a = in_b = aa = ab = bb = 0.0
    for group in range(2):
        z, density, chance = laws[group, 0], laws[group, 1], laws[group, 2]
        scale = b if group else 1.0
        for low in range(len(cuts) - 1):
            count, high = counts[group, low], low + 1
            if count == 0:
                continue
            low_ratio, high_ratio = density[low] / chance[low], density[high] / chance[low]
            in_low, in_high = -count * low_ratio, count * high_ratio
            low_low, high_high = in_low * (z[low] - low_ratio), in_high * (z[high] + high_ratio)
            low_high = in_low * high_ratio
            system[GRADIENT, low] += scale * in_low
            system[GRADIENT, high] += scale * in_high
            system[DIAGONAL, low] += scale * scale * low_low
            system[DIAGONAL, high] += scale * scale * high_high
            system[BELOW, low] += scale * scale * low_high
            if group == 0:
                continue
            for cut, other, slope, own in ((low, high, in_low, low_low), (high, low, in_high, high_high)):
                with_a, with_b = own + low_high, own * cuts[cut] + low_high * cuts[other]
                system[WITH_A, cut] += b * with_a
                system[WITH_B, cut] += b * with_b - slope
                in_a, in_b = in_a + slope, in_b + slope * cuts[cut]
                aa, ab, bb = aa + with_a, ab + with_b, bb + with_b * cuts[cut]
    return in_a, in_b, aa, ab, bb
