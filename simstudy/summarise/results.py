"""What `simstudy.run`, `simstudy.load` and `simstudy.from_table` return."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from simstudy.config.study import Entry
from simstudy.errors import DataError, FolderError, suggest
from simstudy.store.files import replacing
from simstudy.store.reader import StoredRun
from simstudy.summarise.claims import claims_of, judge
from simstudy.summarise.frames import Summaries, cell_positions, compare_cells, summarise_run
from simstudy.summarise.levels import judged_tests
from simstudy.summarise.spreadsheet import write_csv
from simstudy.summarise.table_run import TableRun

if TYPE_CHECKING:
    from simstudy.report.table_model import Table


class Results:
    """A study's results as pandas frames, each made when it is first used."""

    def __init__(self, source: str | Path | StoredRun | TableRun) -> None:
        self.run = source if isinstance(source, StoredRun | TableRun) else StoredRun(Path(source))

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

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each rejection rate, with whether its null holds and whether the test exceeds its level."""
        manifest = self.run.manifest
        return judged_tests(self.summary, cell_positions(self.summary, manifest), manifest)

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Each of the study's claims, with its verdict and the evidence."""
        return judge(claims_of(self.run.manifest), self)

    def compare(self, a: str | Callable[..., Any], b: str | Callable[..., Any]) -> pd.DataFrame:
        """Estimator `a` minus `b` in each cell, paired on their common successes, with 95% intervals.

        Parameters
        ----------
        a, b : str or function
            Two of the study's estimators, by their names in the results or as the functions themselves.

        Returns
        -------
        DataFrame
            A row for each cell, metric and measure, with `difference`, `mcse`, `lower` and `upper`.

        Examples
        --------
        >>> results.compare("EE2", "EE1").query("measure == 'mean'")
        """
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

    # The report is a later stage, and slow to import, so these methods import it when they are called.

    def table(
        self,
        rows: str | Sequence[str] | None = None,
        measures: str | Sequence[str | tuple[str, str]] | None = None,
        columns: str | Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        labels: Mapping[Any, str] | None = None,
        digits: int | Mapping[str, int] | None = None,
        *,
        ratio: bool = False,
        mcse: bool = True,
        title: str | None = None,
    ) -> "Table":
        """A table for a manuscript. Whatever varies and is not named gets rows or columns of its own.

        Parameters
        ----------
        rows, columns : str or list of str, optional
            The cells' columns, `estimand`, `estimator`, `metric` or `measure`, the outermost first.
        measures : str or list, optional
            Measures of the summary, `size`, `power`, or pairs of a metric and a measure. By default, those
            that the study leads with.
        where : mapping, optional
            For any of the cells' columns, `estimand`, `estimator` or `metric`, a value or a list to keep.
        labels : mapping, optional
            Names to print, which come before the study's own `labels`.
        digits : int or mapping, optional
            The decimals, for all or by measure or metric. By default the Monte Carlo SEs decide.
        ratio : bool
            Show each value over that of its cell's best estimator.
        mcse : bool
            Show the Monte Carlo SEs.
        title : str, optional
            The start of the caption, as plain text.

        Returns
        -------
        Table
            It has `to_latex()`, `to_markdown()`, `to_html()` and `frame`, and shows itself in a notebook.

        Examples
        --------
        >>> results.table(rows=["n", "estimator"], measures=["bias", "coverage"]).to_latex()
        """
        from simstudy.report.tables import requested_table

        style = {"labels": labels, "digits": digits, "ratio": ratio, "mcse": mcse, "title": title}
        return requested_table(self, measures, where, rows=rows, columns=columns, **style)

    def __repr__(self) -> str:
        from simstudy.report.terminal import headline

        return headline(self)

    def _repr_html_(self) -> str:
        from simstudy.report.html.page import notebook_view

        return notebook_view(self)

    def _table(self, name: str) -> pd.DataFrame:
        try:
            return self.run.table(f"{name}.parquet").to_pandas()
        except FolderError:
            return getattr(self._computed, name)

    @cached_property
    def _computed(self) -> Summaries:
        return summarise_run(self.run)


def write_summary(run: StoredRun) -> list[Path]:
    """Summarise and rank every cell in one pass over the stored rows. Returns the files written."""
    summaries = summarise_run(run)
    paths = [write_csv(summaries.summary, run.folder / "summary.csv")]
    for name, frame in vars(summaries).items():
        paths.append(run.folder / f"{name}.parquet")
        with replacing(paths[-1]) as temporary:
            temporary.write_bytes(frame.to_parquet(index=False))
    return paths
