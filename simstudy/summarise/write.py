"""The summary files of a results folder."""

from dataclasses import fields
from pathlib import Path

from simstudy.store.files import replacing
from simstudy.store.reader import StoredRun
from simstudy.summarise.frames import Summaries, summarise_cells
from simstudy.summarise.spreadsheet import write_csv

PARQUET_FILES = {table.name: f"{table.name}.parquet" for table in fields(Summaries)}


def write_summary(run: StoredRun) -> list[Path]:
    """Summarise and rank every cell in one pass over the stored rows. Returns the files written."""
    summaries = summarise_cells(run.cells(), run.manifest)
    paths = [write_csv(summaries.summary, run.folder / "summary.csv")]
    for table, file_name in PARQUET_FILES.items():
        paths.append(run.folder / file_name)
        with replacing(paths[-1]) as temporary:
            getattr(summaries, table).to_parquet(temporary, index=False)
    return paths
