"""Draw the regression paper's three figures.

We don't have the paper's house prices, so the third figure uses the diabetes data of Efron, Hastie,
Johnstone and Tibshirani (2004), as scikit-learn ships them.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.datasets import load_diabetes

from simstudy.report.plots.style import files
from simstudy.roc.screening.paper_figures import orders_figure, real_data_figure, residuals_figure

SEED = 0
OBJECTS = 100
CREDIT = "Diabetes data (Efron, Hastie, Johnstone and Tibshirani 2004), in place of the paper's house prices"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[1] / "results" / "reference" / "regression"
    parser.add_argument("output", nargs="?", type=Path, default=default, help="the folder for the figures")
    folder = parser.parse_args().output

    y = np.linspace(0, 1, OBJECTS)
    random = np.random.default_rng(SEED).permutation(y)
    diabetes = load_diabetes(as_frame=True, scaled=False).frame
    caption = f"Disease progression against body mass index, in {len(diabetes)} patients. {CREDIT}."
    figures = [
        residuals_figure(y, random),
        orders_figure(y, random),
        real_data_figure(diabetes["target"].to_numpy(), diabetes["bmi"].to_numpy(), caption),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for number, figure in enumerate(figures, 1):
        for suffix, content in files(figure).items():
            path = folder / f"figure{number}.{suffix}"
            path.write_bytes(content)
            print(path)


if __name__ == "__main__":
    main()
