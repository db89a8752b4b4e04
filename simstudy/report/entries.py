"""A table's figures as text, rounded alike down a column, and the legend that explains their marks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from simstudy.errors import DataError, counted
from simstudy.report.selection import RATIO, TEST_ROLES
from simstudy.report.table_model import MARKS, TableEntry
from simstudy.store.manifest import Manifest
from simstudy.summarise.digits import percent, with_mcse
from simstudy.summarise.measures import family, is_share

Digits = int | Mapping[str, int] | None


def entries(figures: pd.DataFrame, digits: Digits, *, ratio: bool, mcse: bool) -> list[TableEntry]:
    """An entry for each row of `selection.marked`."""
    if ratio and figures[RATIO].isna().groupby(figures["measure"]).all().any():
        raise DataError(
            "A ratio to the best needs a ranked mean, an RMSE, MSE, SD or power. Leave out the rest."
        )
    places = decimals(figures, digits, ratio=ratio).tolist()
    values = figures[RATIO if ratio else "value"].tolist()
    rates = figures["failure_rate"].mask(figures["measure"] == "failure_rate").tolist()
    found = []
    for value, error, place, standing, rate in zip(
        values, figures["mcse"].tolist(), places, figures["standing"].tolist(), rates, strict=True
    ):
        text, error_text = rounded(value, np.nan if ratio else error, place)
        found.append(
            TableEntry(text, standing, percent(rate) if rate > 0 else "", error_text if mcse else "")
        )
    return found


def rounded(value: float, mcse: float, places: float) -> tuple[str, str]:
    """Both with so many decimals, or by the MCSE's second digit if `places` is NaN."""
    if places >= 0 and abs(value) < np.inf:
        return f"{value:z.{int(places)}f}", f"{mcse:.{int(places)}f}" if mcse < np.inf else ""
    text, _, error = with_mcse(value, mcse).partition(" ")
    return text.replace("inf", "∞"), error.strip("()")


@np.errstate(all="ignore")
def decimals(figures: pd.DataFrame, digits: Digits = None, *, ratio: bool = False) -> pd.Series:
    """Those that give a measure's median MCSE two digits. NaN for a figure on quite another scale."""
    own = 1 - np.floor(np.log10(figures["mcse"].where(figures["mcse"] > 1e-13 * figures["value"].abs())))
    usual = np.floor(own.groupby([figures["metric"], figures["measure"]]).transform("median"))
    places = usual.where(usual.between(0, 7) & ~((own - usual).abs() > 1) & (figures["value"].abs() < 1e7))
    shares = [name for name in figures["measure"].unique() if is_share(name) or family(name) in TEST_ROLES]
    places = places.mask(figures["measure"].isin(shares), np.fmax(3, usual - 1))
    if ratio:
        places[:] = 2
    given = digits if isinstance(digits, Mapping) else dict.fromkeys(figures["measure"].unique(), digits)
    for name, count in given.items() if digits is not None else ():
        rows = (figures["measure"] == name) | (figures["metric"] == name)
        if not (isinstance(count, int | np.integer) and 0 <= count <= 20 and rows.any()):
            raise DataError(
                f"digits is {digits!r}. Give 0 to 20 decimals, or a mapping from the table's measures."
            )
        places[rows] = count
    return places


def legend(shown: list[TableEntry], figures: pd.DataFrame, manifest: Manifest, *, ratio: bool) -> str:
    has_power = "power" in map(family, figures["measure"].unique())
    scope = " (for a power, in any cell)" if has_power else ""
    standings = {entry.standing for entry in shown}
    sentences = {
        f"From {replications(manifest)} a cell.": True,
        "Each value is a ratio to the cell's best.": ratio,
        "Monte Carlo SEs are in parentheses.": any(entry.mcse for entry in shown),
        "The best is in bold.": "best" in standings,
        f"{MARKS['tied']}Within Monte Carlo error of the best.": "tied" in standings,
        f"{MARKS['oversized']}The test exceeds its level{scope}.": "oversized" in standings,
        "Failure rates are in square brackets.": any(entry.note for entry in shown),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def replications(manifest: Manifest) -> str:
    counts = [cell.replications for cell in manifest.cells]
    most = counted(max(counts), "replication")
    return f"{min(counts):,} to {most}" if min(counts) < max(counts) else most
