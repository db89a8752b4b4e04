"""What `solve` returns and writes."""

import html
import math
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from simstudy.plan.options import spelled
from simstudy.solving.answers import Answer
from simstudy.solving.question import Question
from simstudy.store.files import replacing
from simstudy.summarise.spreadsheet import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CELLS_A_PAGE = 6


class Solution(pd.DataFrame):
    """A data frame with a row for each cell of the other factors and each estimator.

    After the cell's columns come `estimator`, `value`, its 95% interval `lower` to `upper`, and the
    `replications` spent. `value` is NaN unless the target is crossed once: `details` and `text` say why.
    """

    _metadata = ["question", "answers", "files"]  # noqa: RUF012
    question: Question
    answers: list[Answer]
    files: list[Path]

    @classmethod
    def of(cls, question: Question, answers: list[Answer]) -> "Solution":
        figures = pd.DataFrame(
            [
                (each.verdict.value, each.verdict.lower, each.verdict.upper, each.search.spent)
                for each in answers
            ],
            columns=["value", "lower", "upper", "replications"],
        )
        solution = cls(pd.concat([_keys(answers), figures], axis=1))
        solution.question, solution.answers, solution.files = question, answers, []
        return solution

    @property
    def details(self) -> pd.DataFrame:
        """The same rows with the whole value to `use`, the `status`, and a `note` in words."""
        more = {
            "use": pd.array([each.use for each in self.answers], dtype="Int64"),
            "status": [each.verdict.status for each in self.answers],
            "note": [each.note for each in self.answers],
        }
        return pd.concat([pd.DataFrame(self), pd.DataFrame(more)], axis=1)

    @property
    def points(self) -> pd.DataFrame:
        """Every `value` that was tried, with what was `measured` there, its `mcse` and the `replications`."""
        tried = [
            (answer, (answer.search.axis.values[index], each.value, each.mcse, answer.search.counts[index]))
            for answer in self.answers
            for index, each in sorted(answer.search.measurements.items())
        ]
        figures = pd.DataFrame(
            [row for _, row in tried], columns=["value", "measured", "mcse", "replications"]
        )
        return pd.concat([_keys([answer for answer, _ in tried]), figures], axis=1)

    @property
    def text(self) -> str:
        """Each row's finding in words, a line each."""
        return "\n".join(
            f"{' '.join(filter(None, [self._cell_name(each), each.estimator]))}: {each.note}"
            for each in self.answers
        )

    def plot(self, page: int = 1) -> "Figure":
        """Draw the measure over the whole range, and around the answers.

        Parameters
        ----------
        page : int
            Which six cells to draw, counted from 1.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> solution.plot().savefig("power.pdf")  # doctest: +SKIP
        """
        from simstudy.solving.plot import plot_answers

        if not 1 <= page <= self.pages:
            raise ValueError(f"page must be from 1 to {self.pages}, got {page!r}")
        return plot_answers(self.question, self._cells[(page - 1) * CELLS_A_PAGE : page * CELLS_A_PAGE])

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n\n{self.text}"

    def _repr_html_(self) -> str:
        return f"{super()._repr_html_()}<p>{'<br>'.join(map(html.escape, self.text.splitlines()))}</p>"

    @property
    def _cells(self) -> list[tuple[str, list[Answer]]]:
        cells: dict[int, tuple[str, list[Answer]]] = {}
        for answer in self.answers:
            cells.setdefault(id(answer.series), (self._cell_name(answer), []))[1].append(answer)
        return list(cells.values())

    @property
    def pages(self) -> int:
        return math.ceil(len(self._cells) / CELLS_A_PAGE)

    def _cell_name(self, answer: Answer) -> str:
        """Only what tells this cell from the others."""
        return " ".join(
            f"{name}={spelled(value)}"
            for name, value in answer.labels.items()
            if any(other.labels.get(name) != value for other in self.answers)
        )


def write_solution(solution: Solution, folder: Path, *, plot: bool) -> list[Path]:
    """The files are named after the question, so that other questions' answers stay."""
    stem = solution.question.file_stem
    written = [
        write_csv(solution.details, folder / f"{stem}.csv"),
        write_csv(solution.points, folder / f"{stem}_points.csv"),
    ]
    for earlier in [
        *(folder / f"{stem}.{kind}" for kind in ("png", "pdf", "txt")),
        *folder.glob(f"{stem}_page*"),
    ]:
        earlier.unlink(missing_ok=True)
    if plot:
        from simstudy.report.plots.style import files

        for page in range(1, solution.pages + 1):
            for kind, content in files(solution.plot(page)).items():
                written.append(folder / f"{stem}{f'_page{page}' if page > 1 else ''}.{kind}")
                with replacing(written[-1]) as temporary:
                    temporary.write_bytes(content)
    return written


def _keys(answers: list[Answer]) -> pd.DataFrame:
    return pd.DataFrame([each.labels for each in answers]).assign(
        estimator=[each.estimator for each in answers]
    )
