"""The command that computes one row again, as a run prints it."""

from pathlib import Path
from typing import Any

from simstudy.config.study import Entry
from simstudy.errors import shell_command
from simstudy.plan.options import spelled
from simstudy.store.manifest import Manifest


def replay_command(folder: Path, manifest: Manifest, position: int, estimator: str, replication: int) -> str:
    # Only what tells this cell from the others is spelt out.
    telling = {
        key: value
        for key, value in manifest.cells[position].labels.items()
        if any(cell.labels.get(key) != value for cell in manifest.cells)
    }
    if _needs_a_script(manifest.config, estimator):
        return f"simstudy.replay({str(folder)!r}, {telling!r}, {estimator=}, {replication=})"
    pairs = [f"{key}={spelled(value)}" for key, value in telling.items()]
    flags = [f"--estimator={estimator}"] if estimator.startswith("-") else ["--estimator", estimator]
    return shell_command(
        ["simstudy", "replay", str(folder), *pairs, *flags, "--replication", str(replication)]
    )


def _needs_a_script(config: dict[str, Any], estimator: str) -> bool:
    """Whether any of the row's code cannot be imported."""
    scenarios, estimators, metrics = (
        [
            Entry(each) if isinstance(each, str) else Entry(each["_target_"], each.get("name"))
            for each in written
        ]
        for written in (config["scenario"], config["estimators"], config["metrics"] or ())
    )
    owners = [each for each in estimators if each.label.partition("(")[0] == estimator.partition("(")[0]]
    return any(entry.target.startswith("__main__.") for entry in (*scenarios, *owners, *metrics))
