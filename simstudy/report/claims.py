"""The table of a study's claims and their verdicts."""

from simstudy.report.table_model import Table, TableEntry
from simstudy.summarise.claims import NOT_TESTED
from simstudy.summarise.results import Results
from simstudy.summarise.verdicts import FAIL, PASS

_HEADER = ["id", "verdict", "claim", "measured", "evidence"]
RULE = (
    f"A claim is reproduced if every check passes by {PASS} Monte Carlo SEs, and not reproduced if any "
    f"fails by {-FAIL}."
)


def claim_tables(results: Results) -> list[Table]:
    """None for a sweep that only starts from a built-in study, and can test none of its claims."""
    frame = results.claims
    are_own = not isinstance(results.run.manifest.claims, str | None)
    if frame.empty or ((frame["verdict"] == NOT_TESTED).all() and not are_own):
        return []
    rows = []
    for row in frame.itertuples():
        # The terminal leaves out the evidence, and a misspelt name must show there.
        measured = row.evidence if are_own and row.verdict == NOT_TESTED else row.measured
        texts = (row.id, row.verdict, row.claim, measured, f"Test: {row.test}. {row.evidence}")
        rows.append([TableEntry(text) for text in texts])
    return [
        Table("claims", "The study's claims", _HEADER, rows, len(_HEADER), RULE, frame, prose=("evidence",))
    ]
