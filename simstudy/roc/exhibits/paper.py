"""A verdict on each of the estimator study's conclusions, computed from the run."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from simstudy.report.exhibits import NumberedFigure
from simstudy.report.table_model import Table, TableEntry
from simstudy.report.text import measure_name, percent
from simstudy.roc.exhibits import verdicts
from simstudy.roc.exhibits.paper_claims import CLAIMS, DESIGN, Cell, Claim, Rate, Ratio
from simstudy.roc.exhibits.verdicts import Check
from simstudy.store.manifest import Manifest
from simstudy.store.reader import StoredRun
from simstudy.store.rows import EstimatorRows
from simstudy.summarise.moments import Statistic
from simstudy.summarise.results import Results

_METRIC = "levy"
_CAPTION = (
    "A conclusion is reproduced if every check passes by 2 Monte Carlo SEs, and not "
    "reproduced if any fails by 3. Comparisons are paired. The tests are our reading of the paper's prose."
)


def figures(results: Results) -> Iterator[NumberedFigure]:
    # The figures need seaborn, which is slow to import, and the tables do not.
    from simstudy.roc.exhibits.paper_figures import paper_figures

    return paper_figures(results)


def tables(results: Results) -> list[Table]:
    frame = claims(results.run)
    rows = [
        [
            *map(
                TableEntry,
                (row.id, row.verdict, row.claim, row.measured, f"Test: {row.test}. {row.evidence}"),
            )
        ]
        for row in frame.itertuples()
    ]
    header = ["id", "verdict", "claim", "measured", "evidence"]
    # A sweep that only starts from the paper's study should end with its own results.
    details = tuple(header) if (frame["verdict"] == "not tested").all() else ()
    title = "The paper's conclusions"
    return [Table("claims", title, header, rows, 5, _CAPTION, frame, details, prose=("evidence",))]


def claims(run: StoredRun) -> pd.DataFrame:
    """One row a conclusion: `id`, `claim`, `verdict`, `test`, `measured` and `evidence`."""
    cells = _paper_cells(run.manifest)
    lacking = {claim.id: _lacking(claim, run.manifest, set(cells.values())) for claim in CLAIMS}
    checks = _measure([claim for claim in CLAIMS if not lacking[claim.id]], run, cells)
    rows = []
    for claim in CLAIMS:
        if found := checks.get(claim.id):
            verdict, evidence = verdicts.verdict(found), verdicts.evidence(found)
            measured = f"{claim.quantity} {verdicts.span(found)}"
        else:
            verdict, measured, evidence = "not tested", "", f"The run lacks {lacking[claim.id]}."
        rows.append((claim.id, claim.text, verdict, claim.test, measured, evidence))
    return pd.DataFrame(rows, columns=["id", "claim", "verdict", "test", "measured", "evidence"])


def _paper_cells(manifest: Manifest) -> dict[int, Cell]:
    """The run's cells that belong to the paper's design, by their position."""
    design = [({"scenario": "binormal", "mu": mu, "sigma": 1, "m": n, "n": n}, (mu, n)) for mu, n in DESIGN]
    return {
        position: cell
        for position, record in enumerate(manifest.cells)
        for labels, cell in design
        if record.labels == labels
    }


def _lacking(claim: Claim, manifest: Manifest, present: set[Cell]) -> str:
    estimators: set[str] = set()
    cells: set[Cell] = set()
    for limit in claim.limits:
        estimators |= {limit.top, limit.bottom} if isinstance(limit, Ratio) else {limit.estimator}
        cells |= {limit.cell} if isinstance(limit, Ratio) else {limit.cell, limit.minus or limit.cell}
    parts = sorted(estimators - set(manifest.estimators))
    if isinstance(claim.limits[0], Ratio) and _METRIC not in manifest.metrics:
        parts.append(f"the metric {_METRIC}")
    if missing := sorted(cells - present):
        parts.append(f"{len(missing)} of the {len(cells)} cells that it needs, such as {_where(missing[0])}")
    return ", ".join(parts)


@np.errstate(all="ignore")
def _measure(testable: list[Claim], run: StoredRun, cells: dict[int, Cell]) -> dict[str, list[Check]]:
    checks: dict[str, list[Check]] = {claim.id: [] for claim in testable}
    rates: dict[tuple[Cell, str], Statistic] = {}
    for rows in run.cells() if testable else ():
        if (cell := cells.get(rows.cell)) is None:
            continue
        rates |= {(cell, name): verdicts.failure_rate(own.failed) for name, own in rows.estimands[0].items()}
        for claim in testable:
            limits = [limit for limit in claim.limits if isinstance(limit, Ratio) and limit.cell == cell]
            checks[claim.id] += [_ratio_check(limit, rows.estimands[0], rates) for limit in limits]
    for claim in testable:
        checks[claim.id] += [_rate_check(limit, rates) for limit in claim.limits if isinstance(limit, Rate)]
    return checks


def _ratio_check(
    limit: Ratio, rows: dict[str, EstimatorRows], rates: dict[tuple[Cell, str], Statistic]
) -> Check:
    pair = (limit.top, limit.bottom)
    top, bottom = (
        rows[name].values.get(_METRIC, np.broadcast_to(np.nan, len(rows[name].failed))) for name in pair
    )
    subject = f"{measure_name(limit.measure)} of {limit.top} over {limit.bottom} at {_where(limit.cell)}"
    for name in pair:
        if rate := rates[limit.cell, name].value:
            subject += f" [{name} failed in {percent(rate)}]"
    return verdicts.ratio_check(subject, top, bottom, limit.measure, limit.low, limit.high)


def _rate_check(limit: Rate, rates: dict[tuple[Cell, str], Statistic]) -> Check:
    figure = rates[limit.cell, limit.estimator]
    subject = f"{limit.estimator}'s failure rate at {_where(limit.cell)}"
    if limit.minus:
        other = rates[limit.minus, limit.estimator]  # cells are independent
        figure = Statistic(figure.value - other.value, math.hypot(figure.mcse, other.mcse), figure.used)
        subject += f" minus that at {_where(limit.minus)}"
    return verdicts.range_check(subject, figure, limit.low, limit.high)


def _where(cell: Cell) -> str:
    return f"μ = {cell[0]}, n = {cell[1]}"
