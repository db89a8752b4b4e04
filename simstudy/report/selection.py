"""The rows of the summary that a table or a plot shows, each with its failure rate and its standing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from simstudy.errors import DataError, suggest
from simstudy.plan.options import label
from simstudy.store.manifest import Manifest
from simstudy.summarise.frames import key_columns
from simstudy.summarise.levels import SIGNIFICANCE
from simstudy.summarise.measures import COVERAGES, family
from simstudy.summarise.names import label_text
from simstudy.summarise.outcomes import BAND
from simstudy.summarise.results import Results

Pair = tuple[str, str]
"""A metric and one of its measures."""

# No parameter can have this name.
RATIO = "ratio to best"
# What a table calls a rejection rate where the null holds, and where it does not.
TEST_ROLES = ("size", "power")
_ERRORS = ("bias", "relative_bias", "relative_se_error", "sd", "empirical_se")
_POWERS = ("power", "size_adjusted_power")
_HAVE_RATIOS = ("mean", "rmse", "mse", "sd", "empirical_se", *_POWERS)


def check_name(kind: str, name: str, choices: Iterable[str]) -> str:
    """The name, if it is one of the choices."""
    known = list(dict.fromkeys(choices))
    if name not in known:
        raise DataError(f"The results have no {kind} {name!r}. {suggest(str(name), filter(None, known))}")
    return name


def wanted_values(
    frame: pd.DataFrame, where: Mapping[str, Any] | None, manifest: Manifest
) -> dict[str, list]:
    """For each column of `where`, the frame's values that read as its own, so that 0.3 finds 0.1 + 0.2."""
    columns = [*key_columns(manifest), "metric", "estimator"]
    if not isinstance(where, Mapping | None):
        raise DataError(f'where is {where!r}. Give a mapping, such as {{"n": [20, 50]}}.')
    found = {}
    for column, wanted in (where or {}).items():
        check_name("column", column, columns)
        known = [(label_text(value), value) for value in frame[column].dropna().unique().tolist()]
        # A tuple may itself be a parameter's value.
        is_list = pd.api.types.is_list_like(wanted) and label_text(label(wanted)) not in dict(known)
        texts = [label_text(label(value)) for value in (wanted if is_list else [wanted])]
        for text in set(texts).difference(dict(known)):
            raise DataError(f"No result has {column} = {text}. {suggest(text, dict(known))}")
        found[column] = [value for text in texts for own, value in known if own == text]
    return found


def keep(frame: pd.DataFrame, values: Mapping[str, list[Any]]) -> pd.DataFrame:
    for column, wanted in values.items():
        frame = frame[frame[column].isin(wanted)]
        if frame.empty:
            raise DataError(f"No result meets the other conditions with {column} in {wanted}. Leave one out.")
    return frame


def available(results: Results) -> list[Pair]:
    """Every metric and measure that a table can show."""
    pairs = [frame[["metric", "measure"]].drop_duplicates() for frame in (results.summary, _tests(results))]
    return list(pd.concat(pairs).drop_duplicates().itertuples(index=False, name=None))


def with_ranks(rows: pd.DataFrame, results: Results, ranking: pd.DataFrame) -> pd.DataFrame:
    """Rows of the summary, with their `failure_rate`, and their `rank` and `standing` if they are ranked."""
    summary, keys = results.summary, [*key_columns(results.run.manifest), "metric", "estimator"]
    rates = summary.loc[summary["measure"] == "failure_rate", [*keys, "value"]]
    rows = rows.merge(rates.rename(columns={"value": "failure_rate"}), how="left")
    return rows.merge(ranking[[*keys, "measure", "rank", "standing"]], how="left")


def marked(results: Results, pairs: Sequence[Pair]) -> pd.DataFrame:
    """The summary's rows of these metrics and measures, with `failure_rate`, `standing` and `RATIO`."""
    summary, keys = results.summary, [*key_columns(results.run.manifest), "metric"]
    measures = {measure for _, measure in pairs}
    rows = summary[summary["measure"].isin(measures)].assign(exceeds_level=False, size_mcse=0.0)
    if any(family(measure) in (*TEST_ROLES, "rejection") for measure in measures):
        others = rows[~rows["measure"].isin(results.tests["measure"].unique())]
        rows = pd.concat([others, _tests(results)])
    rows = pd.DataFrame(list(dict.fromkeys(pairs)), columns=["metric", "measure"]).merge(rows)[rows.columns]
    ranking = results.ranking
    if "mse" in measures:  # it puts estimators in the order of its root
        ranking = pd.concat([ranking, ranking[ranking["measure"] == "rmse"].assign(measure="mse")])
    rows = with_ranks(rows, results, ranking)

    contest = rows.groupby([*keys, "measure"], sort=False, dropna=False).ngroup()
    leads, standing = _nearest_to_ideal(rows, contest, results.run.manifest.level)
    best = rows["value"].where(leads | (rows["rank"] == 1)).groupby(contest).transform("first")
    # The lowest empirical SE is no merit in a biased estimator: a constant has none at all.
    is_judged = contest.duplicated(keep=False) & (rows["measure"] != "empirical_se")
    standing = rows["standing"].fillna(standing).where(is_judged, "")
    ratio = (rows["value"] / best).mask(rows["value"] == best, 1.0)  # 0 over 0 is a draw
    rows["standing"] = standing.mask(rows["exceeds_level"], "oversized")
    rows[RATIO] = ratio.where(rows["measure"].isin(_HAVE_RATIOS))
    return rows.drop(columns=["rank", "exceeds_level", "size_mcse"])


def _nearest_to_ideal(rows: pd.DataFrame, contest: pd.Series, level: float) -> tuple[pd.Series, pd.Series]:
    """Who leads, and each standing. A tie is judged without pairing, so it errs towards a tie."""
    best = dict.fromkeys(_ERRORS, 0.0) | dict.fromkeys(_POWERS, 1.0) | dict.fromkeys(COVERAGES, level)
    ideal = rows["measure"].map({name: best.get(family(name), np.nan) for name in rows["measure"].unique()})
    # A band is meant to hold the whole curve, so it covers each point more often than its level.
    is_pointwise = (rows["metric"] == BAND) & (rows["measure"] == "coverage")
    # A power counts only if the test is known to keep its level.
    is_barred = is_pointwise | rows["exceeds_level"] | rows["size_mcse"].isna()
    distance = (rows["value"] - ideal.astype(float)).abs().mask(is_barred)
    gap = distance - distance.groupby(contest).transform("min")
    leads = gap == 0
    leaders_mcse = rows["mcse"].where(leads).groupby(contest).transform("first")
    worse = gap > 1.96 * np.hypot(rows["mcse"], leaders_mcse)
    # Where none is worse, the leader owes its place to chance.
    decided = worse.groupby(contest).transform("any") & gap.notna()
    standing = np.select([~decided, leads, worse], ["", "best", "worse"], "tied")
    return leads, pd.Series(standing, index=rows.index)


def _tests(results: Results) -> pd.DataFrame:
    """Each rejection rate under its own name, and again as a `size` or a `power` where that is known."""
    tests = results.tests
    rates = tests[[*results.summary.columns, "exceeds_level", "size_mcse"]]
    role = tests["null_holds"].dropna().map({True: "size", False: "power"}).astype(str)
    known = rates.loc[role.index]
    known = known.assign(
        measure=role + known["measure"].str.removeprefix("rejection"),
        exceeds_level=known["exceeds_level"] | (_is_ever_oversized(results)[role.index] & (role == "power")),
    )
    return pd.concat([rates, known])


def _is_ever_oversized(results: Results) -> pd.Series:
    """Whether each row's test exceeds its level in any cell, by Bonferroni's rule over its null cells."""
    tests, alpha = results.tests, results.tests[results.run.manifest.column("alpha")]
    tail = bdtrc((tests["value"] * tests["used"]).round() - 1, tests["used"], alpha)
    keys = [tests[name] for name in ("estimand", "metric", "estimator", "measure") if name in tests]
    by_test = tail.where(tests["null_holds"].fillna(False)).groupby(keys, dropna=False)
    return by_test.transform("min") * by_test.transform("count") <= SIGNIFICANCE
