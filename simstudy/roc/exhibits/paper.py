"""The estimator study's own figures. Its conclusions are claims, in conf/claims/paper.yaml."""

from typing import TYPE_CHECKING

from simstudy.summarise.results import Results

if TYPE_CHECKING:
    from simstudy.report.choice import Drawing


def figures(results: Results) -> list["Drawing"]:
    # The figures need Matplotlib, which is slow to import, and a run with no report does not.
    from simstudy.roc.exhibits.paper_figures import paper_figures

    return paper_figures(results)
