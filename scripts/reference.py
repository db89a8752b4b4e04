"""Run the built-in studies, and copy their tables, figures and verdicts into results/reference."""

import argparse
import shutil
import sys
from pathlib import Path

import simstudy
from simstudy.cli.main import main as simstudy_command

REFERENCE = Path("results/reference")
STUDIES = ("paper", "sensitivity", "robustness", "auc_coverage", "zhang_huang", "bridge_test")
OVERRIDES = {"paper": ["replications=10000"]}
# What a reader would open. Running a study gives the rest.
KEPT = {
    "paper": ("claims.csv", "summary.csv", "tables/*.md", "figures/figure?.png"),
    "sensitivity": ("tables/verdicts.md",),
    "zhang_huang": ("tables/published.md",),
}
USUALLY_KEPT = ("summary.csv", "tables/*.md", "figures/*.png")


def refresh(study: str) -> None:
    if status := simstudy_command(["run", study, *OVERRIDES.get(study, [])]):
        sys.exit(status)
    run = simstudy.load(Path("results", study)).run
    shutil.rmtree(REFERENCE / study, ignore_errors=True)
    for file in (file for pattern in KEPT.get(study, USUALLY_KEPT) for file in run.folder.glob(pattern)):
        copy = REFERENCE / study / file.relative_to(run.folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    versions = ", ".join(f"{name} {version}" for name, version in run.manifest.versions.items())
    text = f"# {study}\n\nMade by `{run.manifest.command}`, with {versions}.\n"
    (REFERENCE / study / "README.md").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=STUDIES, help="one study, in place of all")
    only = parser.parse_args().only
    for name in [only] if only else STUDIES:
        refresh(name)
