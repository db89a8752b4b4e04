"""The performance measures of a table of replications that was made elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from simstudy.summarise.frames import cell_positions, summarise_run
from simstudy.summarise.table_checks import checked_settings
from simstudy.summarise.table_run import TableRun, Truth


def summarize(
    frame: pd.DataFrame,
    truth: Truth = None,
    *,
    by: str | Sequence[str] | None = None,
    losses: str | Sequence[str] = (),
    level: float = 0.95,
    alpha: float | Sequence[float] = (),
    null_value: float | Mapping[str, float] = 0.0,
    null_when: Mapping[str, Any] | None = None,
    reference: str | None = None,
) -> pd.DataFrame:
    """Every measure that applies to a table of replications, with its Monte Carlo SE.

    An estimator has failed in a replication of its cell where it has no row, a missing value, an infinite
    estimate, or a reason in an `error` column. `from_table` also gives comparisons, tables and plots.

    Parameters
    ----------
    frame : DataFrame
        The columns `estimator` and `replication`, perhaps `estimand`, and any of `estimate`, `se`, `df`,
        `lower`, `upper` and `p_value`. The names that rsimsum and broom use are understood too.
    truth : float, str or mapping, optional
        A number, the name of a column, which may vary by row, or a number for each estimand.
    by : str or list of str, optional
        The columns that tell cells apart.
    losses : str or list of str, optional
        The columns that hold a loss.
    level, alpha, null_value, null_when, reference : optional
        As the keys of a study.

    Returns
    -------
    DataFrame
        The columns in `by`, and then those of `Results.summary`.

    Examples
    --------
    >>> rows = pd.DataFrame({"estimator": "mean", "replication": [1, 2], "estimate": [0.5, 1.0]})
    >>> summarize(rows, truth=0.5).set_index("measure").loc["bias", "value"].item()
    0.25
    """
    run = TableRun(frame, truth, by, losses, checked_settings(level, alpha, null_value, null_when, reference))
    summary = summarise_run(run).summary
    labels = run.labels.take(cell_positions(summary, run.manifest)).reset_index(drop=True)
    return pd.concat([labels, summary.drop(columns=run.manifest.cell_columns)], axis=1)
