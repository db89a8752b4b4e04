"""Basis pursuit over all the atoms, by following the lasso's exact path, and the refit of its largest atoms."""

import math
from typing import NamedTuple

import numpy as np

from estimators.compiled import kernel
from estimators.functional.dictionary import ATOMS, Rule, fill_atoms
from estimators.functional.vectors import add_multiple, combine_rows, dot

MOST_STEPS = 20_000
NOT_CONVERGED = -1
# An atom whose product with the residual is below this lies in the active atoms' span, but for rounding.
NEGLIGIBLE = 1e-13
SLACK = 1 + 1e-9


class Active(NamedTuple):
    """The chosen atoms, with their signs, their QR factors and the target's coordinates in Q."""

    atom: np.ndarray
    sign: np.ndarray
    q: np.ndarray
    r: np.ndarray
    along: np.ndarray


@kernel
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
        active = Active(
            chosen[row], np.empty(size), np.empty((size, size)), np.empty((size, size)), np.empty(size)
        )
        fill_atoms(shift[row], slope[row], rule, atoms, scale)
        count = least_l1(atoms, projected[row, :size], radius, active, xi)
        if count > 0:
            count = _refit_largest(atoms, projected[row, :size], radius, active, xi[:count])
        for place in range(count):
            weight[row, place] = xi[place] * scale[active.atom[place]]
        counts[row] = count


@kernel
def least_l1(atoms: np.ndarray, target: np.ndarray, radius: float, active: Active, xi: np.ndarray) -> int:
    """The ξ of least ℓ¹ norm with ‖target − Aξ‖ ≤ radius, on the active atoms; returns their number.

    While the active set stays the same, the lasso at penalty λ has ξ = fit − λ drift and the residual
    rest + λ lean. Each step finds these anew from the factors, so rounding does not build up along the path.
    """
    size = len(target)
    rest, lean, tilt, drift = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    with_rest, with_lean = np.empty(ATOMS), np.empty(ATOMS)
    count, penalty = np.int64(0), math.inf
    if dot(target, target) <= radius * radius:
        return count
    for _ in range(MOST_STEPS):
        _segment(target, active, count, rest, lean, tilt)
        _solve(active.r, active.along[:count], xi)
        _solve(active.r, tilt[:count], drift)
        combine_rows(rest, atoms, with_rest)
        combine_rows(lean, atoms, with_lean)
        for place in range(count):
            with_rest[active.atom[place]] = 0.0
        entering, next_penalty = _first_to_enter(with_rest, with_lean, penalty)
        leaving = -1
        for place in range(count):
            if active.sign[place] * xi[place] < 0:
                crossing = xi[place] / drift[place]
                crossing = crossing if 0 < crossing < penalty else penalty
                if crossing > next_penalty:
                    leaving, next_penalty = place, crossing
        room = radius * radius - dot(rest, rest)
        if count and room >= next_penalty * next_penalty * dot(lean, lean):
            add_multiple(xi[:count], -math.sqrt(room / dot(lean, lean)), drift)
            return count
        penalty = next_penalty
        if leaving >= 0:
            count -= 1
            for place in range(leaving, count):
                active.atom[place], active.sign[place] = active.atom[place + 1], active.sign[place + 1]
                _factor(atoms, target, active, place)
        elif penalty > 0 and count < size:
            active.atom[count], active.sign[count] = entering, math.copysign(1.0, with_rest[entering])
            _factor(atoms, target, active, count)
            count += 1
        else:
            break
    return NOT_CONVERGED


@kernel
def _first_to_enter(with_rest: np.ndarray, with_lean: np.ndarray, penalty: float) -> tuple[int, float]:
    """The atom whose product with the residual first reaches ±λ as λ falls, and that λ. Spoils `with_lean`."""
    for atom in range(ATOMS):
        product = with_rest[atom]
        gap = 1.0 - (with_lean[atom] if product > 0 else -with_lean[atom])
        reached = abs(product) / gap if abs(product) < penalty * gap else penalty
        with_lean[atom] = reached if abs(product) > NEGLIGIBLE else 0.0
    # Positive numbers have the order of their bits, and a maximum of integers vectorises.
    bits, largest = with_lean.view(np.int64), 0
    for atom in range(ATOMS):
        largest = max(largest, bits[atom])
    first = ATOMS
    for atom in range(ATOMS):
        first = min(first, atom if bits[atom] == largest else ATOMS)
    return first, with_lean[first]


@kernel
def _segment(
    target: np.ndarray, active: Active, count: int, rest: np.ndarray, lean: np.ndarray, tilt: np.ndarray
) -> None:
    """rest = target − QQᵀ target, tilt = R⁻ᵀ sign, and lean = Q tilt."""
    for point in range(len(target)):
        rest[point], lean[point] = target[point], 0.0
    for place in range(count):
        tilt[place] = (active.sign[place] - dot(tilt[:place], active.r[place])) / active.r[place, place]
        add_multiple(rest, -active.along[place], active.q[place])
        add_multiple(lean, tilt[place], active.q[place])


@kernel
def _factor(atoms: np.ndarray, target: np.ndarray, active: Active, place: int) -> None:
    """Extend the QR factors by the atom in `place`. Neighbours are nearly parallel, so it takes two passes."""
    vector, column = active.q[place], active.r[place]
    for point in range(len(vector)):
        vector[point], column[point] = atoms[point, active.atom[place]], 0.0
    for _ in range(2):
        for earlier in range(place):
            product = dot(vector, active.q[earlier])
            add_multiple(vector, -product, active.q[earlier])
            column[earlier] += product
    column[place] = length = math.sqrt(dot(vector, vector))
    for point in range(len(vector)):
        vector[point] /= length
    active.along[place] = dot(vector, target)


@kernel
def _solve(r: np.ndarray, right: np.ndarray, solution: np.ndarray) -> None:
    """solution = R⁻¹ right, where row k of `r` holds column k of R."""
    for place in range(len(right) - 1, -1, -1):
        total = right[place]
        for later in range(place + 1, len(right)):
            total -= r[later, place] * solution[later]
        solution[place] = total / r[place, place]


@kernel
def _refit_largest(
    atoms: np.ndarray, target: np.ndarray, radius: float, active: Active, xi: np.ndarray
) -> int:
    """Keep the fewest atoms, largest |ξ| first, whose least-squares fit is within the radius. ξ becomes it."""
    missed, count = dot(target, target), 0
    while count < len(xi) and math.sqrt(max(missed, 0.0)) > radius * SLACK:
        best = count
        for place in range(count, len(xi)):
            if abs(xi[place]) > abs(xi[best]):
                best = place
        active.atom[count], active.atom[best], xi[best] = active.atom[best], active.atom[count], xi[count]
        _factor(atoms, target, active, count)
        missed -= active.along[count] * active.along[count]
        count += 1
    _solve(active.r, active.along[:count], xi)
    return count
