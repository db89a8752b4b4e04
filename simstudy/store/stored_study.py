"""A study as a job leaves it beside its work: enough to count, summarise and merge that work without code."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from simstudy.errors import FolderError
from simstudy.plan.fingerprint import digest_of
from simstudy.store.files import replacing
from simstudy.store.jobs import JOBS, Job
from simstudy.store.manifest import Index, Manifest
from simstudy.store.outline import Outline


@dataclass(frozen=True)
class StoredStudy:
    manifest: Manifest
    """As it is before any row is known."""
    outline: Outline
    report: bool

    def start_job(self, folder: Path, shard: tuple[int, int] | None) -> Job:
        """Store the study, unless an earlier job has, and return a job that refers to it."""
        manifest = replace(self.manifest, command="").to_json()
        codes = (self.outline.cells, self.outline.estimators, self.outline.metrics)
        # True values are left out, since their last bits may differ from one machine to another.
        # So is the name, which may serve only to give each shard a folder.
        identity = digest_of(json.dumps(self.manifest.config | {"name": None}), codes)
        name = f"study-{digest_of(identity, json.dumps(manifest), self.report)}.json"
        job = Job(shard, identity, name, self.manifest.command)
        try:
            StoredStudy.of(job, folder)
        except FolderError:
            stored = {"manifest": manifest, "outline": self.outline.to_json(), "report": self.report}
            with replacing(folder / JOBS / name) as temporary:
                temporary.write_text(json.dumps(stored) + "\n", encoding="utf-8")
        return job

    @classmethod
    def of(cls, job: Job, folder: Path) -> "StoredStudy":
        path = folder / JOBS / Path(job.study_file).name
        try:
            stored = json.loads(path.read_bytes())
            if manifest := Index(manifest=stored["manifest"] | {"command": job.command}).read_manifest():
                return cls(manifest, Outline.from_json(stored["outline"]), stored["report"])
        except (OSError, ValueError, KeyError, TypeError):
            pass
        raise FolderError(f"{path} is missing or damaged. Run the study again: its work is kept.")
