"""Basis pursuit over all the atoms, by an exact active-set method, and the refit of its largest atoms."""

import math

import numpy as np

from estimators.compiled import jit
from estimators.functional.dictionary import ATOMS, Rule, fill_atoms
from estimators.functional.vectors import add_multiple, combine_rows, dot

MOST_STEPS = 5_000
NOT_CONVERGED = -1
ROUNDING = 1e-14  # of a product of unit vectors
SLACK = 1 + 1e-9


@jit
def pursue(
    rows: np.ndarray,
    rule: Rule,
    shift: np.ndarray,
    slope: np.ndarray,
    projected: np.ndarray,
    radius: float,
    chosen: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
) -> None:
    """For each of the rows: the atoms that are kept, their weights, and their number or NOT_CONVERGED."""
    size = len(rule.probits)
    atoms, scale, xi = np.empty((size, ATOMS)), np.empty(ATOMS), np.empty(size)
    for row in rows:
        fill_atoms(shift[row], slope[row], rule, atoms, scale)
        count = least_l1(atoms, projected[row, :size], radius, chosen[row], xi)
        if count > 0:
            count = _refit_largest(atoms, projected[row, :size], radius, chosen[row], xi[:count])
        for place in range(count):
            weight[row, place] = xi[place] * scale[chosen[row, place]]
        counts[row] = count


@jit
def least_l1(atoms: np.ndarray, target: np.ndarray, radius: float, active: np.ndarray, xi: np.ndarray) -> int:
    """The ξ of least ℓ¹ norm with ‖target − Aξ‖ ≤ radius. Fills in its atoms and values, and counts them.

    ξ is optimal when the residual's product with each active atom is ±λ, and with no other atom is larger.
    Each step moves ξ towards the optimum for the active atoms and their signs. An atom leaves if its ξ
    reaches 0 on the way; otherwise the atom with the largest product enters. The residual falls until it
    is within the radius, and the ℓ¹ norm from then on, so no active set comes back.
    """
    size, length = len(target), math.sqrt(dot(target, target))
    q, r = np.empty((size, size)), np.empty((size, size))
    sign, goal, residual, products = np.empty(size), np.empty(size), np.empty(size), np.empty(ATOMS)
    count = int(np.int64(0))  # with a literal 0, numba would compile the callees twice
    if length <= radius:
        return count
    for _ in range(MOST_STEPS):
        penalty = _optimum(target, radius, q, r, sign[:count], goal, residual)
        leaving, share = -1, 1.0
        for place in range(count):
            if sign[place] * goal[place] < 0 and xi[place] / (xi[place] - goal[place]) <= share:
                leaving, share = place, xi[place] / (xi[place] - goal[place])
        for place in range(count):
            xi[place] = sign[place] * max(0.0, sign[place] * (xi[place] + share * (goal[place] - xi[place])))
        if leaving >= 0:
            count -= 1
            for place in range(leaving, count):
                active[place], sign[place], xi[place] = active[place + 1], sign[place + 1], xi[place + 1]
                _factor(atoms, active[place], q, r, place)
            continue
        combine_rows(residual, atoms, products)
        for place in range(count):
            products[active[place]] = 0.0
        entering = _largest_in_size(products)
        if abs(products[entering]) <= penalty + ROUNDING * length:
            return count if penalty > 0 else NOT_CONVERGED
        if count == size:
            break
        active[count], sign[count], xi[count] = entering, math.copysign(1.0, products[entering]), 0.0
        _factor(atoms, entering, q, r, count)
        count += 1
    return NOT_CONVERGED


@jit
def _optimum(
    target: np.ndarray,
    radius: float,
    q: np.ndarray,
    r: np.ndarray,
    sign: np.ndarray,
    xi: np.ndarray,
    residual: np.ndarray,
) -> float:
    """The least signᵀξ within the radius, or else the least-squares fit. Fills ξ and its residual; gives λ.

    With A = QR and tilt = R⁻ᵀ sign, it is ξ = R⁻¹(Qᵀ target − λ tilt), for the λ that uses up the radius.
    """
    count = len(sign)
    tilt = np.empty(count)
    for point in range(len(target)):
        residual[point] = target[point]
    for place in range(count):
        tilt[place] = (sign[place] - dot(tilt[:place], r[place])) / r[place, place]
        xi[place] = dot(q[place], residual)
        add_multiple(residual, -xi[place], q[place])
    room = radius * radius - dot(residual, residual)
    penalty = math.sqrt(room / dot(tilt, tilt)) if room > 0 else 0.0
    for place in range(count):
        xi[place] -= penalty * tilt[place]
        add_multiple(residual, penalty * tilt[place], q[place])
    _solve(r, xi[:count])
    return penalty


@jit
def _largest_in_size(values: np.ndarray) -> int:
    """The first index of the largest |value|. Sizes have the order of their bits, and integers vectorise."""
    largest, first = 0, len(values)
    for index in range(len(values)):
        largest = max(largest, int(np.float64(abs(values[index])).view(np.int64)))
    for index in range(len(values)):
        found = np.float64(abs(values[index])).view(np.int64) == largest
        first = min(first, index if found else len(values))
    return first


@jit
def _factor(atoms: np.ndarray, atom: int, q: np.ndarray, r: np.ndarray, place: int) -> None:
    """Make the atom column `place` of A = QR. Row k of `q` and of `r` holds column k of Q and of R."""
    vector, column = q[place], r[place]
    for point in range(len(vector)):
        vector[point], column[point] = atoms[point, atom], 0.0
    for _ in range(2):  # neighbouring atoms are nearly parallel, and one pass leaves too much of them
        for earlier in range(place):
            product = dot(vector, q[earlier])
            add_multiple(vector, -product, q[earlier])
            column[earlier] += product
    # An atom within the others' span gets a vanishing column of Q, and so pushes one of them out.
    column[place] = length = max(math.sqrt(dot(vector, vector)), ROUNDING)
    for point in range(len(vector)):
        vector[point] /= length


@jit
def _solve(r: np.ndarray, values: np.ndarray) -> None:
    """Multiply `values` by R⁻¹."""
    for place in range(len(values) - 1, -1, -1):
        for later in range(place + 1, len(values)):
            values[place] -= r[later, place] * values[later]
        values[place] /= r[place, place]


@jit
def _refit_largest(
    atoms: np.ndarray, target: np.ndarray, radius: float, active: np.ndarray, xi: np.ndarray
) -> int:
    """Keep the fewest atoms, largest |ξ| first, whose least-squares fit (the new ξ) is within the radius."""
    q, r = np.empty((len(xi), len(target))), np.empty((len(xi), len(target)))
    residual, count = target.copy(), int(np.int64(0))
    while count < len(xi) and math.sqrt(dot(residual, residual)) > radius * SLACK:
        best = count + _largest_in_size(xi[count:])
        active[count], active[best], xi[best] = active[best], active[count], xi[count]
        _factor(atoms, active[count], q, r, count)
        xi[count] = dot(q[count], residual)
        add_multiple(residual, -xi[count], q[count])
        count += 1
    _solve(r, xi[:count])
    return count
