"""One search: which values to simulate next.

A round depends only on the rounds before it, and the budget only cuts the last one short. So a larger budget
asks for all the rows of a smaller one.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from simstudy.plan.blocks import EARLY_EDGES, LENGTHS
from simstudy.solving.axis import Axis
from simstudy.solving.crossing import Crossing, locate
from simstudy.solving.points import CLEAR, Points, changes
from simstudy.solving.verdict import zone

SCAN_VALUES = 17
# Each round adds about this share of what was spent before it.
GROWTH = 0.6
# Where a round's points lie, in standard errors from the crossing. The outer ones give the slope.
OFFSETS = np.array([-3, -1, 0, 0, 1, 3])
JAGGED_VALUES = 8
# The share of a round that may go to doubtful points far from the crossing.
CHECKING = 0.1


class Measurement(NamedTuple):
    value: float
    mcse: float
    used: int
    tooth: float = 0.0
    """The power that a discrete test loses when its critical value moves by one step."""


class Search:
    """Ask `next_round` for counts of replications, and `record` what they give, until it asks for none."""

    def __init__(self, axis: Axis, target: float, budget: int) -> None:
        self.axis, self.target, self._budget = axis, target, budget
        self.counts: Counter[int] = Counter()
        """Replications by index on the axis."""
        self.measurements: dict[int, Measurement] = {}

    @property
    def spent(self) -> int:
        return self.counts.total()

    def next_round(self) -> dict[int, int]:
        """The new total of replications at each index that needs more. It is empty at the end."""
        left = self._budget - self.spent
        wanted = self._wanted() if left else {}
        more = {index: _block_edge(count) - self.counts[index] for index, count in sorted(wanted.items())}
        if (total := sum(more.values())) > left:
            shares = np.diff(np.cumsum([0, *more.values()]) * left // total).tolist()
            more = {index: share for index, share in zip(more, shares, strict=True) if share}
        self.counts.update(more)
        return {index: self.counts[index] for index in more}

    def record(self, index: int, measurement: Measurement) -> None:
        self.measurements[index] = measurement

    def points(self) -> Points:
        """Those at which the measure exists."""
        usable = sorted(
            (index, *each)
            for index, each in self.measurements.items()
            if math.isfinite(each.value + each.mcse)
        )
        indices, *columns = np.array(usable).reshape(-1, 1 + len(Measurement._fields)).T
        indices = indices.astype(int)
        return Points(self.target, indices, self.axis.positions[indices], *columns)

    def _wanted(self) -> dict[int, int]:
        if not self.counts:
            return dict.fromkeys(self.axis.spread(SCAN_VALUES), 1)
        points, size = self.points(), GROWTH * self.spent
        if not len(points.indices):
            return {}
        if points.sure_sides[0] == points.sure_sides[-1] != 0 and changes(points.sure_sides):
            return {}
        crossing = locate(points)
        if crossing is None:
            return self._survey(points, size)
        near = self._around(points, crossing)
        wanted = {
            index: self.counts[index] + math.ceil(size * times / len(near))
            for index, times in Counter(near).items()
        }
        return self._checks(points, crossing, size) | wanted

    def _survey(self, points: Points, size: float) -> dict[int, int]:
        """With no crossing in sight, look closer at the doubtful points, and between the others."""
        doubtful = np.flatnonzero(points.sure_sides == 0)
        side = np.sign(points.clear_sides.sum())
        # Most measures only rise or only fall, so the ends come first.
        is_inner = (doubtful > 0) & (doubtful < len(points.indices) - 1)
        order = np.lexsort((side * points.scores[doubtful], is_inner))
        if len(doubtful):
            return self._doubled(points.indices[doubtful[order]], size)
        return {index: 1 for index in self.axis.spread(2 * SCAN_VALUES - 1) if not self.counts[index]}

    def _around(self, points: Points, crossing: Crossing) -> list[int]:
        """Indices that share a round equally. One may come twice."""
        positions = self.axis.positions
        if crossing.roughness:
            reach = crossing.position - crossing.reach, crossing.position + crossing.reach
            lower, upper = np.clip(zone(self.axis, points, crossing), *reach)
            # The last tooth decides the size to use, so half goes to the doubtful values at the top.
            clear = points.indices[points.clear_sides != 0]
            doubtful = np.setdiff1d(np.flatnonzero((lower < positions) & (positions < upper)), clear)
            return self.axis.spread(JAGGED_VALUES, lower, upper) + doubtful[-JAGGED_VALUES:].tolist()
        wanted = crossing.position + min(crossing.se, crossing.reach / 6) * OFFSETS
        near = np.abs(positions - wanted[:, None]).argmin(axis=1)
        # On a coarse axis all could fall on one value, which gives no slope.
        above = np.clip(np.searchsorted(positions, crossing.position), 1, len(positions) - 1)
        return [int(min(near[0], above - 1)), *near[1:-1].tolist(), int(max(near[-1], above))]

    def _checks(self, points: Points, crossing: Crossing, size: float) -> dict[int, int]:
        """More replications where a second crossing may hide."""
        agreement, far = crossing.agreement(points), crossing.is_far(points)
        doubtful = np.flatnonzero(far & (points.clear_sides == 0))
        doubtful = doubtful[np.argsort(agreement[doubtful], kind="stable")]
        # The ends tell an odd number of crossings from an even one.
        needed = [end for end in (0, len(far) - 1) if end in doubtful]
        if (far & (agreement <= -CLEAR)).any():
            pairs = np.ravel(changes(points.clear_sides))
            witnesses = np.unique([0, len(far) - 1, *pairs, *np.flatnonzero(agreement <= -CLEAR)])
            needed = witnesses[points.sure_sides[witnesses] == 0].tolist()
        checks = self._doubled(points.indices[doubtful], CHECKING * size)
        return checks | self._doubled(points.indices[needed], size)

    def _doubled(self, indices: np.ndarray, size: float) -> dict[int, int]:
        """Twice the replications at as many of these as it takes to add `size`."""
        wanted = {}
        for index in indices.tolist():
            if size > 0:
                wanted[index] = 2 * self.counts[index]
                size -= _block_edge(wanted[index]) - self.counts[index]
        return wanted


def _block_edge(count: int) -> int:
    """Rounded up to the end of a block, since block-wise code computes all of one."""
    return next((edge for edge in EARLY_EDGES if count <= edge), LENGTHS[0] * math.ceil(count / LENGTHS[0]))
