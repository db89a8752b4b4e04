"""The estimator study's own figures. Its conclusions are claims, in conf/claims/paper.yaml."""

from collections.abc import Iterator

from simstudy.report.exhibits import NumberedFigure
from simstudy.summarise.results import Results


def figures(results: Results) -> Iterator[NumberedFigure]:
    # The figures need seaborn, which is slow to import, and a run with no report does not.
    from simstudy.roc.exhibits.paper_figures import paper_figures

    return paper_figures(results)
