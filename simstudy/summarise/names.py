"""The names that tables, plots, findings and claims print for columns, values, metrics and measures."""

import functools
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any

import pandas as pd
import yaml

from simstudy.errors import DataError
from simstudy.store.manifest import Manifest
from simstudy.summarise.outcomes import ESTIMATE

_CONFIG_KEYS = {"scenario": "scenario", "estimator": "estimators", "metric": "metrics"}
_OWN_COLUMNS = ("scenario", "estimand", "estimator", "metric", "measure")
_MEASURES = {
    "sd": "SD",
    "empirical_se": "empirical SE",
    "mse": "MSE",
    "rmse": "RMSE",
    "model_se": "model SE",
    "relative_se_error": "relative error of the SE (%)",
    "relative_precision": "relative precision (%)",
    "bias_eliminated_coverage": "bias-eliminated coverage",
    "rejection": "rejection rate",
    "size_adjusted_power": "size-adjusted power",
    "relative_bias": "relative bias (%)",
    "size": "type I error",
    "width": "interval width",
}


class Names:
    """A call's `labels` come first, then the study's, then the proper names of what is built in.

    A label's key is a name or a value, such as `mi`, or a value of one column, such as `delta=0`.
    Every name is plain text, which each format must escape.
    """

    def __init__(self, manifest: Manifest, labels: Mapping[Any, str] | None = None) -> None:
        if not isinstance(labels, Mapping | None):
            raise DataError(f'labels is {labels!r}. Give a mapping, such as {{"n": "Sample size"}}.')
        self.labels = {str(key): str(text) for key, text in {**manifest.labels, **(labels or {})}.items()}
        self._proper = {kind: _proper_names(kind, manifest) for kind in _CONFIG_KEYS}
        self._built_in_parameters = _built_in_parameters(manifest)

    def column(self, name: str) -> str:
        """A column of the summary: μ for a built-in scenario's `mu`."""
        if name in self.labels:
            return self.labels[name]
        if name in self._built_in_parameters:
            return _built_in()["parameter"].get(name, name)
        return name.capitalize() if name in _OWN_COLUMNS else name

    def value(self, column: str, value: Any) -> str:
        """What stands in a column, be it an estimator, a metric, a measure, an estimand or a parameter."""
        text = label_text(value)
        for key in (f"{column}={text}", text):
            if key in self.labels:
                return self.labels[key]
        if column in self._built_in_parameters:
            return _built_in()["parameter"].get(f"{column}={text}", text)
        if column not in _OWN_COLUMNS:
            return text
        # A swept option follows the name, as in `height(fpr=0.1)`.
        name, bracket, options = text.partition("(")
        known = self.labels.get(name) or self._proper.get(column, {}).get(name)
        if known is None and column == "measure":
            known, options = _MEASURES.get(name, name.replace("_", " ")), options.replace("alpha=", "α=")
        if known is None or not bracket:
            return text if known is None else known
        pairs = (option.partition("=") for option in options.split(", "))
        listed = (self._option(column, name, key) + (f" = {rest}" if rest else "") for key, _, rest in pairs)
        return f"{known} ({', '.join(listed)}"

    def title(self, metric: str | list[str], measure: str | list[str], estimand: str | None = None) -> str:
        """As in "Mean Lévy distance", "Bias and RMSE of AUC" or "Bias of slope", for an axis or a caption."""
        first, *others = [measure] if isinstance(measure, str) else measure
        title = listing([self.heading(first), *(self.value("measure", name) for name in others)])
        metrics = [metric] if isinstance(metric, str) else metric
        if metrics == [ESTIMATE] or (first == "failure_rate" and not others):
            return f"{title} of {self.value('estimand', estimand)}" if estimand else title
        subjects = [self.value("metric", name) for name in metrics]
        # A label such as "Error of the risk" is a heading, and would read badly inside a phrase.
        is_heading = any(text[:1].isupper() and text in self.labels.values() for text in subjects)
        if is_heading or len(metrics) > 1:
            title += ": "
        else:
            title += " " if first in ("mean", "median") and not others else " of "
        title += listing(subjects, most=3)
        return f"{title} for {self.value('estimand', estimand)}" if estimand else title

    def heading(self, measure: str) -> str:
        """A measure at the start of a line. A user's label keeps its letter case."""
        text = self.value("measure", measure)
        return text if measure in self.labels else text[:1].upper() + text[1:]

    def over(self, column: str, value: Any) -> str:
        """A value that stands without its column's heading: "μ = 1", but "Binormal"."""
        text = self.heading(value) if column == "measure" else self.value(column, value)
        is_name = column in _OWN_COLUMNS and not (column == "estimand" and text.isdigit())
        speaks_for_itself = is_name or f"{column}={label_text(value)}" in self.labels
        return text if speaks_for_itself or not text else f"{self.column(column)} = {text}"

    def cell(self, labels: Mapping[str, Any], columns: list[str]) -> str:
        """As in "Binormal, μ = 1, n = 30", from a cell's labels or a row of a frame."""
        return ", ".join(filter(None, (self.over(name, labels.get(name)) for name in columns)))

    def mid_sentence(self, title: str) -> str:
        """Without its capital, unless it is a user's label or an abbreviation such as RMSE."""
        if title.startswith(tuple(self.labels.values())) or not title[1:2].islower():
            return title
        return title[0].lower() + title[1:]

    def _option(self, kind: str, owner: str, option: str) -> str:
        proper = _built_in()["parameter"] if owner in self._proper.get(kind, {}) else {}
        return self.labels.get(option, proper.get(option, option))


def label_text(value: Any) -> str:
    """One label of a cell: 2.0 reads 2, and a parameter that the cell lacks is empty."""
    if pd.isna(value):
        return ""
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def listing(items: Sequence[str], *, most: int = 6) -> str:
    """As in "a, b and c", or "a, b and 7 more"."""
    shown = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else list(items)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def telling_columns(manifest: Manifest) -> list[str]:
    """`estimand` and the columns that tell the cells apart; all of them if there is one cell.

    It leaves out what the scenario or a design row's name settles, and all but the last of equal sizes.
    """

    def count(*names: str) -> int:
        return len({tuple(map(cell.labels.get, names)) for cell in manifest.cells})

    first, repeats = manifest.cells[0].labels, manifest.sizes[:-1] if has_equal_sizes(manifest) else []
    titles = ["scenario", *(name for name in manifest.row_labels if isinstance(first.get(name), str))]
    columns = [name for name in manifest.cell_columns if name not in repeats]
    varying = [title for title in titles if count(title) > 1]
    varying += [name for name in columns if all(count(title, name) > count(title) for title in titles)]
    return (["estimand"] if manifest.has_estimand_column else []) + (varying or columns)


def has_equal_sizes(manifest: Manifest) -> bool:
    sizes = ({cell.labels.get(name) for name in manifest.sizes} for cell in manifest.cells)
    return len(manifest.sizes) > 1 and all(len(own) == 1 for own in sizes)


@functools.cache
def _built_in() -> dict[str, dict[str, str]]:
    return yaml.safe_load((resources.files("simstudy.conf") / "labels.yaml").read_text(encoding="utf-8"))


def _targets(kind: str, manifest: Manifest) -> dict[str, str]:
    """The study's scenarios, estimators or metrics by name. A user's own has a dotted path as its target."""
    entries = manifest.config.get(_CONFIG_KEYS[kind]) or []
    written = ({"_target_": entry} if isinstance(entry, str) else entry for entry in entries)
    return {entry.get("name", entry["_target_"].rpartition(".")[2]): entry["_target_"] for entry in written}


def _proper_names(kind: str, manifest: Manifest) -> dict[str, str]:
    """Without those that the user's own code or extras have taken. A table made elsewhere has none."""
    targets = _targets(kind, manifest)
    return {
        name: text
        for name, text in _built_in()[kind].items()
        if manifest.config and targets.get(name, name) == name and name not in manifest.extras
    }


def _built_in_parameters(manifest: Manifest) -> set[str]:
    """The parameters that only built-in scenarios have."""
    built_in = {name for name, target in _targets("scenario", manifest).items() if "." not in target}
    own = (cell.labels for cell in manifest.cells if cell.labels["scenario"] not in built_in)
    return set(manifest.parameters).difference(*own)
