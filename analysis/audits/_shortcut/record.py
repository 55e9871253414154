"""Reading results.json, and its keys where no remedy was tried. This loads no learner."""

from typing import Any

import pandas as pd

NO_REMEDIES: dict[str, Any] = {
    **dict.fromkeys(["recommended", "remedy", "reason", "nearest", "without_nuisance", "gain"]),
    **dict.fromkeys(["tuned", "validated_rows", "thresholds", "portable"]),
    "copy_differs": False,
    "methods": {},
    "failures": {},
    "credit": {},
}

_NUMBERS = [
    *("gap", "gap_low", "gap_high", "price", "accuracy", "balanced_accuracy", "precision"),
    *("answer_shift", "worst_group", "cv_gap", "cv_accuracy", "cv_balanced_accuracy"),
]


def table(record: dict[str, Any]) -> pd.DataFrame:
    """`audit.remedies`: a row for each method."""
    rows, label, nuisance = [], record["data"]["label"], record["data"]["nuisance"]
    for name, method in record["methods"].items():
        gap, pays = method["gap"] or {}, method["pays"]
        chosen = next(x for x in method["cross_validation"] if x["settings"] == method["settings"])
        rows.append(
            method
            | {f"cv_{key}": value for key, value in chosen.items()}
            | {"gap": gap.get("points"), "gap_low": gap.get("low"), "gap_high": gap.get("high")}
            | {"method": name, "price": method["price"]["points"]}
            | {"pays": pays and f"{label} {pays['label']!r}, {nuisance} {pays['nuisance']!r}"}
            | {"recommended": name == record["recommended"]}
        )
    columns = ["method", *_NUMBERS, "pays", "recommended"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_NUMBERS, float))


def flagged(leaks: dict[str, Any] | None) -> list[str]:
    return [each["column"] for each in leaks["columns"] if each["flagged"]] if leaks else []
