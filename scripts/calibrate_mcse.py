"""How often value ± 1.96 MCSE holds a measure's true value, over many small studies. Prints Markdown."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

import estimators
import simstudy
from simstudy.summarise.custom import custom_measures
from simstudy.summarise.paired import mean_difference
from simstudy.summarise.power import critical_value, size_adjusted_power

Fields = dict[str, np.ndarray]
Draw = Callable[[np.random.Generator, int], tuple[Fields, Fields]]
"""An estimate with its SE from each sample, and a reference estimate from half of that sample."""


def sample_means(samples: np.ndarray) -> tuple[Fields, Fields]:
    size = samples.shape[1]
    whole = {"estimate": samples.mean(axis=1), "se": samples.std(axis=1, ddof=1) / np.sqrt(size)}
    return whole, {"estimate": samples[:, : size // 2].mean(axis=1)}


def high_aucs(rng: np.random.Generator, count: int) -> tuple[Fields, Fields]:
    x, y = rng.normal(size=(count, 30)), rng.normal(3.29, size=(count, 30))
    whole, half = estimators.delong(x, y), estimators.delong(x[:, :15], y[:, :15])
    return {name: whole[name] for name in ("estimate", "se")}, {"estimate": half["estimate"]}


# Each with its true value, and a null value that its test rejects neither always nor never.
POPULATIONS: dict[str, tuple[Draw, float, float]] = {
    "normal": (lambda rng, count: sample_means(rng.normal(size=(count, 6))), 0.0, -0.8),
    "skewed": (lambda rng, count: sample_means(rng.exponential(size=(count, 6))), 1.0, 0.3),
    "AUC 0.99": (high_aucs, 0.99, 0.97),
}


def coverages(population: str, *, replications: int, studies: int, seed: int = 0) -> pd.Series:
    """By measure. The true value of a measure is taken from all the studies together."""
    draw, truth, null_value = POPULATIONS[population]
    rng = np.random.default_rng(seed)
    draws = [draw(rng, replications) for _ in range(studies)]
    numbers = np.arange(studies * replications)
    sides = [
        pd.DataFrame({field: np.concatenate([fields[field] for fields in side]) for field in side[0]})
        for side in zip(*draws, strict=True)
    ]
    labels = {"replication": numbers, "study": numbers // replications}
    frame = pd.concat(side.assign(estimator=number, **labels) for number, side in enumerate(sides))

    def figures(by: list[str]) -> pd.DataFrame:
        summary = simstudy.summarize(frame, truth, by=by, null_value=null_value, reference="1")
        return summary[summary["estimator"] == "0"].set_index("measure")

    each, pooled = figures(["study"]), figures([])
    errors = each["value"] - pooled["value"].reindex(each.index)
    covered = (errors.abs() <= 1.96 * each["mcse"]).groupby("measure", sort=False).mean()

    paired = np.array(
        [mean_difference(*((side["estimate"] - truth) ** 2 for side in pair)) for pair in draws]
    )
    covered["paired difference"] = np.mean(abs(paired[:, 0] - paired[:, 0].mean()) <= 1.96 * paired[:, 1])
    # These repeat other measures here, or cannot vary.
    return covered.drop(
        ["mean", "sd", "coverage_of_attempts", "failure_rate", "relative_bias"], errors="ignore"
    )


def z_test(rng: np.random.Generator, shift: float, count: int) -> np.ndarray:
    return stats.norm.sf(rng.normal(shift, size=count))


def sign_test(rng: np.random.Generator, shift: float, count: int) -> np.ndarray:
    """Of ten signs, so it has eleven p-values."""
    return stats.binom.sf(np.arange(11) - 1, 10, 0.5)[rng.binomial(10, 0.5 + shift, count)]


# The exact sign test at 5% rejects 9 or 10 positive signs, and 8 with this probability.
_CHANCE = (0.05 - stats.binom.sf(8, 10, 0.5)) / stats.binom.pmf(8, 10, 0.5)
# One-sided tests, each with an alternative and its exact power there.
TESTS = {
    "z-test": (z_test, 2.0, stats.norm.sf(stats.norm.isf(0.05) - 2)),
    "sign test": (sign_test, 0.3, stats.binom.sf(8, 10, 0.8) + _CHANCE * stats.binom.pmf(8, 10, 0.8)),
}
# Users' measures of standard normal estimates, each with its exact value.
CUSTOM = {
    "mean absolute error": (lambda rows: np.abs(rows["estimate"].to_numpy()).mean(), np.sqrt(2 / np.pi)),
    "90th percentile": (lambda rows: np.quantile(rows["estimate"].to_numpy(), 0.9), stats.norm.ppf(0.9)),
}


def power_calibration(test: str, *, replications: int, studies: int) -> tuple[float, float, float]:
    """The exact value, the mean over the studies, and the share of their intervals that cover."""
    draw, shift, exact = TESTS[test]
    rng = np.random.default_rng(0)
    found = [
        size_adjusted_power(draw(rng, shift, replications), critical_value(draw(rng, 0, replications), 0.05))
        for _ in range(studies)
    ]
    return _calibration(pd.DataFrame(found), exact)


def custom_calibration(measure: str, *, replications: int, studies: int) -> tuple[float, float, float]:
    function, exact = CUSTOM[measure]
    study, replication = np.divmod(np.arange(studies * replications), replications)
    estimates = np.random.default_rng(0).normal(size=len(study))
    frame = pd.DataFrame(
        {"study": study, "estimator": "a", "replication": replication, "estimate": estimates}
    )
    run = simstudy.from_table(frame, by="study").run
    return _calibration(custom_measures(run.frame(), run.manifest, {measure: function})[0], exact)


def _calibration(found: pd.DataFrame, exact: float) -> tuple[float, float, float]:
    return exact, found["value"].mean(), ((found["value"] - exact).abs() <= 1.96 * found["mcse"]).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    studies = parser.parse_args().studies
    table = pd.DataFrame(
        {
            f"{population}, K = {count:,}": coverages(population, replications=count, studies=studies)
            for population in POPULATIONS
            for count in (100, 1000)
        }
    )
    print("| measure |", " | ".join(table.columns), "|")
    print("|---|" + "--:|" * len(table.columns))
    for measure, row in table.iterrows():
        print(f"| {measure} |", " | ".join(f"{100 * share:.1f}" for share in row), "|")

    print("\n| measure, K = 1,000 | exact | mean | covered, % |\n|---|--:|--:|--:|")
    rows = {name: power_calibration(name, replications=1000, studies=studies) for name in TESTS}
    # Resampling is slow, so these have fewer studies.
    rows |= {name: custom_calibration(name, replications=1000, studies=studies // 4) for name in CUSTOM}
    for name, (exact, mean, covered) in rows.items():
        print(f"| {name} | {exact:.4f} | {mean:.4f} | {100 * covered:.1f} |")


if __name__ == "__main__":
    main()
