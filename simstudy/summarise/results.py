"""What `simstudy.run` and `simstudy.load` return."""

from collections.abc import Callable, Iterator
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from simstudy.config.study import Entry
from simstudy.errors import DataError, FolderError, suggest
from simstudy.store.files import replacing
from simstudy.store.reader import StoredRun
from simstudy.summarise.digits import percent, with_mcse
from simstudy.summarise.frames import Summaries, compare_cells, key_columns, summarise_cells
from simstudy.summarise.spreadsheet import write_csv

_SHOWN_ROWS = 40


class Results:
    """A results folder as pandas frames, each made when it is first used."""

    def __init__(self, folder: str | Path) -> None:
        self.run = StoredRun(Path(folder))

    @cached_property
    def replications(self) -> pd.DataFrame:
        """One row per cell, estimator and replication."""
        return self.run.frame()

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Every measure of every estimator in every cell, with its Monte Carlo SE and its counts."""
        return self._table("summary")

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each estimator's rank in each cell, and its standing: best, tied or worse."""
        return self._table("ranking")

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each estimator minus its cell's leader, with 95% intervals that hold together in the cell."""
        return self._table("differences")

    def compare(self, a: str | Callable[..., Any], b: str | Callable[..., Any]) -> pd.DataFrame:
        """Estimator `a` minus `b` in each cell, paired on their common successes, with 95% intervals."""
        manifest = self.run.manifest
        a, b = Entry(a).label if callable(a) else a, Entry(b).label if callable(b) else b
        for name in (a, b):
            if name not in manifest.estimators:
                raise DataError(
                    f"This run has no estimator {name!r}. {suggest(str(name), manifest.estimators)}"
                )
        comparison = compare_cells(self.run.cells(), manifest, a, b)
        if comparison.empty:
            raise DataError(f"{a!r} and {b!r} have no metric or returned field in common to compare.")
        return comparison

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self._overview().to_string(max_rows=_SHOWN_ROWS, line_width=120)}"

    def _repr_html_(self) -> str:
        table = self._overview().to_html(max_rows=_SHOWN_ROWS)
        # Without these classes a notebook would typeset the text between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(self._heading())}</p>{table}</div>'

    def _table(self, name: str) -> pd.DataFrame:
        try:
            return self.run.table(f"{name}.parquet").to_pandas()
        except FolderError:
            return getattr(self._computed, name)

    @cached_property
    def _computed(self) -> Summaries:
        return summarise_cells(self.run.cells(), self.run.manifest)

    def _heading(self) -> str:
        manifest = self.run.manifest
        return f"Results of {manifest.name} in {self.run.folder}: value (Monte Carlo SE)"

    def _overview(self) -> pd.DataFrame:
        """The leading measures, with a column for each estimator."""
        manifest = self.run.manifest
        keys = [*key_columns(manifest), "metric"]
        rows = headline_rows(with_failure_rates(self.summary, keys))
        shown: dict[tuple, dict[str, str]] = {}
        labels = label_rows(rows, [*keys, "measure"])
        figures = rows[["estimator", "value", "mcse", "failure_rate"]].itertuples(index=False, name=None)
        for label, (estimator, value, mcse, failure_rate) in zip(labels, figures, strict=True):
            failures = f" [{percent(failure_rate)} failed]" if failure_rate > 0 else ""
            texts = tuple(f"{part:.15g}" if isinstance(part, float) else str(part) for part in label)
            shown.setdefault(texts, {})[estimator] = with_mcse(value, mcse) + failures
        index = pd.MultiIndex.from_tuples(shown, names=[*keys, "measure"])
        return pd.DataFrame(list(shown.values()), index=index, columns=manifest.estimators).fillna("")


def write_summary(run: StoredRun) -> list[Path]:
    """Summarise and rank every cell in one pass over the stored rows. Returns the files written."""
    summaries = summarise_cells(run.cells(), run.manifest)
    paths = [write_csv(summaries.summary, run.folder / "summary.csv")]
    for name, frame in vars(summaries).items():
        paths.append(run.folder / f"{name}.parquet")
        with replacing(paths[-1]) as temporary:
            temporary.write_bytes(frame.to_parquet(index=False))
    return paths


def label_rows(rows: pd.DataFrame, columns: list[str]) -> Iterator[tuple]:
    """The columns' values row by row, with "" where a cell has no such parameter."""
    return zip(*(rows[column].to_numpy(object, na_value="").tolist() for column in columns), strict=True)


def with_failure_rates(summary: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The summary with each estimator's failure rate beside its figures. `keys` end with "metric"."""
    on = [*keys, "estimator"]
    rates = summary.loc[summary["measure"] == "failure_rate", [*on, "value"]]
    return summary.merge(rates.rename(columns={"value": "failure_rate"}), on=on, how="left")


def headline_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Of a summary's rows, those of the measures that a reader wants first."""
    leading = [
        (metric, measure)
        for metric, measures in rows.groupby("metric", sort=False)["measure"]
        for measure in leading_measures(set(measures.unique()))
    ]
    return rows[pd.MultiIndex.from_frame(rows[["metric", "measure"]]).isin(leading)]


def leading_measures(available: set[str]) -> list[str]:
    """Of one metric's measures, those that sum it up."""
    accuracy = ["bias", "rmse"] if "rmse" in available else ["mean"]
    inference = ["coverage"] if "coverage" in available else ["rejection"]
    return [measure for measure in [*accuracy, *inference, "joint_coverage"] if measure in available] or [
        "failure_rate"
    ]
