"""Basis pursuit over all the atoms, by an exact active-set method, and the refit of its largest atoms."""

import math

import numpy as np

from estimators.compiled import jit
from estimators.functional.dictionary import Rule, fill_atoms
from estimators.functional.vectors import add_multiple, combine_rows, dot

MOST_STEPS = 5_000
NOT_CONVERGED = -1
ROUNDING = 1e-14  # of a product of unit vectors
SLACK = 1 + 1e-9


@jit
def pursue_rows(
    rows: np.ndarray,
    rule: Rule,
    shift: np.ndarray,
    slope: np.ndarray,
    unit_norm: bool,
    likely: int,
    projected: np.ndarray,
    radius: float,
    atoms: np.ndarray,
    chosen: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
) -> None:
    """For each of the rows, fill in the atoms kept, their weights, and their number or NOT_CONVERGED."""
    scale = np.empty(atoms.shape[1])
    for row in rows:
        fill_atoms(shift[row], slope[row], rule.probits, rule.scales, unit_norm, atoms, scale)
        target, active, xi = projected[row, : len(atoms)], chosen[row], weight[row]
        count = least_l1(atoms, scale, likely, target, radius, active, xi)
        if count > 0:
            count = _refit_largest(atoms, scale, target, radius, active, xi, count)
        for place in range(count):
            xi[place] *= scale[active[place]]
        counts[row] = count


@jit
def least_l1(
    atoms: np.ndarray,
    scale: np.ndarray,
    likely: int,
    target: np.ndarray,
    radius: float,
    active: np.ndarray,
    xi: np.ndarray,
) -> int:
    """The ξ of least ℓ¹ norm with ‖target − Aξ‖ ≤ radius. Fills in its atoms and values, and counts them.

    A is `atoms` with each column times its `scale`.
    ξ is optimal when the residual's product with each active atom is ±λ, and with no other atom is larger.
    Each step moves ξ towards the optimum for the active atoms and their signs. An atom leaves if its ξ
    reaches 0 on the way; otherwise the atom with the largest product enters. The residual falls until it
    is within the radius, and the ℓ¹ norm from then on, so no active set comes back.

    To save time, only the first `likely` atoms are searched until ξ is optimal among those.
    """
    size, length = len(target), math.sqrt(dot(target, target))
    residual, sign, goal, tilt = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    q, r, products = np.empty((size, size)), np.empty((size, size)), np.empty(atoms.shape[1])
    count = factored = size - size  # with a literal 0, numba would compile the callees twice
    searched = likely
    if length <= radius:
        return count
    for _ in range(MOST_STEPS):
        for place in range(factored, count):
            _factor(atoms, scale, active[place], q, r, place)
        factored = count

        # With A = QR and tilt = R⁻ᵀ sign, the optimum is R⁻¹(Qᵀ target − λ tilt). λ uses up the radius.
        for point in range(size):
            residual[point] = target[point]
        tilt_square = 0.0
        for place in range(count):
            rest = sign[place]
            for earlier in range(place):
                rest -= tilt[earlier] * r[place, earlier]
            tilt[place] = rest / r[place, place]
            tilt_square += tilt[place] * tilt[place]
            goal[place] = _remove(residual, q[place])
        room = radius * radius - dot(residual, residual)
        penalty = math.sqrt(room / tilt_square) if room > 0 else 0.0
        for place in range(count):
            goal[place] -= penalty * tilt[place]
            add_multiple(residual, penalty * tilt[place], q[place])
        _solve(r, goal, count)

        leaving = _move(xi, goal, sign, count)
        if leaving >= 0:
            count, factored = count - 1, leaving
            for place in range(leaving, count):
                active[place], sign[place], xi[place] = active[place + 1], sign[place + 1], xi[place + 1]
            continue

        combine_rows(residual, atoms, products[:searched])
        for atom in range(searched):
            products[atom] *= scale[atom]
        for place in range(count):
            products[active[place]] = 0.0
        entering = _largest_in_size(products[:searched])
        if abs(products[entering]) <= penalty + ROUNDING * length:
            if searched == len(products):
                return count if penalty > 0 else NOT_CONVERGED
            searched = len(products)
        elif count == size:
            break
        else:
            active[count], sign[count], xi[count] = entering, math.copysign(1.0, products[entering]), 0.0
            count += 1
    return NOT_CONVERGED


@jit
def _move(xi: np.ndarray, goal: np.ndarray, sign: np.ndarray, count: int) -> int:
    """Move ξ towards the goal until an entry would change sign. Returns that entry's place, or −1."""
    leaving, share = -1, 1.0
    for place in range(count):
        reach = xi[place] / (xi[place] - goal[place])
        if sign[place] * goal[place] < 0 and reach <= share:
            leaving, share = place, reach
    for place in range(count):
        moved = xi[place] + share * (goal[place] - xi[place])
        xi[place] = moved if sign[place] * moved > 0 else 0.0
    return leaving


@jit(fastmath={"nnan", "nsz"})
def _largest_in_size(values: np.ndarray) -> int:
    """The first index of the largest |value|. Finding that value first lets the long loop vectorise."""
    largest = 0.0
    for index in range(len(values)):
        largest = abs(values[index]) if abs(values[index]) > largest else largest
    for index in range(len(values)):
        if abs(values[index]) == largest:
            return index
    return 0


@jit
def _remove(vector: np.ndarray, unit: np.ndarray) -> float:
    """Take from a vector its part along a unit vector, and return their product."""
    product = dot(vector, unit)
    add_multiple(vector, -product, unit)
    return product


@jit
def _factor(
    atoms: np.ndarray, scale: np.ndarray, atom: int, q: np.ndarray, r: np.ndarray, place: int
) -> None:
    """Make the atom column `place` of A = QR. Row k of `q` and of `r` holds column k of Q and of R."""
    vector = q[place]
    for point in range(len(vector)):
        vector[point], r[place, point] = atoms[point, atom] * scale[atom], 0.0
    for _ in range(2):  # neighbouring atoms are nearly parallel, and one pass leaves too much of them
        for earlier in range(place):
            r[place, earlier] += _remove(vector, q[earlier])
    # An atom within the others' span gets a vanishing column of Q, and so pushes one of them out.
    length = math.sqrt(dot(vector, vector))
    r[place, place] = length = length if length > ROUNDING else ROUNDING
    for point in range(len(vector)):
        vector[point] /= length


@jit
def _solve(r: np.ndarray, values: np.ndarray, count: int) -> None:
    """Multiply the first `count` values by R⁻¹."""
    for place in range(count - 1, -1, -1):
        value = values[place]
        for later in range(place + 1, count):
            value -= r[later, place] * values[later]
        values[place] = value / r[place, place]


@jit
def _refit_largest(
    atoms: np.ndarray,
    scale: np.ndarray,
    target: np.ndarray,
    radius: float,
    active: np.ndarray,
    xi: np.ndarray,
    found: int,
) -> int:
    """Keep the fewest atoms, largest |ξ| first, whose least-squares fit (the new ξ) is within the radius."""
    size = len(target)
    q, r, residual = np.empty((found, size)), np.empty((found, size)), np.empty(size)
    for point in range(size):
        residual[point] = target[point]
    count = found
    for place in range(found):
        if math.sqrt(dot(residual, residual)) <= radius * SLACK:
            count = place
            break
        best = place + _largest_in_size(xi[place:found])
        active[place], active[best], xi[best] = active[best], active[place], xi[place]
        _factor(atoms, scale, active[place], q, r, place)
        xi[place] = _remove(residual, q[place])
    _solve(r, xi, count)
    return count
