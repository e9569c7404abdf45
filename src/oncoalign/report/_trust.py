"""The bar at the top of the page: the checks of the alignment, and of the user's own samples."""

from typing import Any

from anndata import AnnData

from oncoalign import metrics
from oncoalign._data import keys
from oncoalign._data.cohort import Cohort

#: Worst first.
HEADLINES = {
    "fail": "Do not trust this alignment.",
    "unknown": "This alignment could not be checked against known labels.",
    "caution": "Use this alignment with care.",
    "pass": "The alignment passes its checks.",
}
OF_QUERY = {
    "fail": "Do not trust the places of your samples.",
    "caution": "Some of your samples have no match here.",
    "pass": "The alignment passes its checks, and your samples could be placed.",
}


def trust(cohort: Cohort, data: AnnData, label: str | None, of_query: dict[str, str] | None) -> dict[str, Any]:
    """Check the slim `data`, which then gives no verdicts if a check fails. A failure that the cohort holds stands."""
    stored = cohort.data.uns.get(keys.TRUST)
    if stored and "fail" in set(stored["checks"]["grade"]) and not cohort.steps.stale(keys.TRUST):
        data.uns[keys.TRUST], table = stored, stored["checks"]
    else:
        table = metrics.trust(data, label, key=next(iter(data.obsp), keys.SIMILARITY))
    checks = [*filter(None, [of_query]), *table.to_dict("records")]
    worst = min(checks, key=lambda check: list(HEADLINES).index(check["grade"]))
    return {
        "worst": worst,
        "headline": (OF_QUERY if worst is of_query else HEADLINES)[worst["grade"]],
        "checks": checks,
    }
