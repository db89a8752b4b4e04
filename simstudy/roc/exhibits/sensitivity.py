"""The verdicts on the paper's conclusions under each variant of an estimator or of the metric."""

from dataclasses import replace

from simstudy.plan.claims import Claim, read_claims
from simstudy.report.exhibits import RULE
from simstudy.report.table_model import Table, TableEntry
from simstudy.store.manifest import Manifest
from simstudy.summarise.claims import NOT_TESTED, judge
from simstudy.summarise.results import Results

DEFAULTS = "defaults"


def tables(results: Results) -> list[Table]:
    claims = read_claims("paper")
    variants: dict[str, dict[str, str]] = {DEFAULTS: {}}
    variants |= _variants(results.run.manifest, claims)
    frame = judge([_under(claim, names) for names in variants.values() for claim in claims], results)
    frame.insert(0, "variant", [variant for variant in variants for _ in claims])
    if (frame["verdict"] == NOT_TESTED).all():
        return []
    usual = frame[frame["variant"] == DEFAULTS].set_index("id")["verdict"]
    rows = []
    for variant, own in frame.groupby("variant", sort=False):
        shown = own["verdict"] != ("reproduced" if variant == DEFAULTS else own["id"].map(usual))
        listed = "; ".join(f"{row.id} {row.verdict} ({row.measured})" for row in own[shown].itertuples())
        changed = ", ".join(variants[str(variant)])
        rows.append([TableEntry(text) for text in (str(variant), changed, listed or "none")])
    caption = f"The first row lists the conclusions that are not reproduced with our defaults. {RULE}"
    header = ["variant", "of", "verdicts that differ"]
    return [Table("verdicts", "The paper's conclusions under each variant", header, rows, 3, caption, frame)]


def _variants(manifest: Manifest, claims: list[Claim]) -> dict[str, dict[str, str]]:
    """An estimator or metric called NAME_VARIANT stands in for NAME under that variant."""
    limits = [limit for claim in claims for limit in claim.limits]
    claimed = {name for limit in limits for name in (limit.estimator, limit.rival, limit.metric)}
    variants: dict[str, dict[str, str]] = {}
    for name in [*manifest.estimators, *manifest.metrics]:
        original, _, variant = name.partition("_")
        if variant and original in claimed:
            variants.setdefault(variant, {})[original] = name
    return variants


def _under(claim: Claim, names: dict[str, str]) -> Claim:
    limits = [
        replace(
            limit,
            estimator=names.get(limit.estimator, limit.estimator),
            rival=names.get(limit.rival or "", limit.rival),
            metric=names.get(limit.metric or "", limit.metric),
        )
        for limit in claim.limits
    ]
    return replace(claim, limits=limits)
