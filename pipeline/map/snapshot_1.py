"""The features in a snapshot of format 1, which holds each as a JSON object."""

from typing import Any

from pipeline.model.record import FEATURES
from pipeline.model.table import Table, columns_of


def tables_of_format_1(facts: dict[str, Any]) -> dict[str, Any]:
    """Return each kind of feature's table, and the objects."""
    rows = facts | {
        "unserved": [{"resources": ids, "reason": why} for ids, why in facts["unserved"]]
    }
    for row in rows["chokepoints"]:
        row["region_a"], row["region_b"] = row["regions"]
        row["mouth_a"], row["mouth_b"] = row["mouths"]
    tables: dict[str, Any] = {"objects": facts["terrain"]["objects"]}
    for name, feature in FEATURES.items():
        columns = {
            column.name: column.pack([_plain(row[column.name]) for row in rows[name]])
            for column in columns_of(feature)
        }
        tables[name] = Table(feature, **columns)
    return tables


def _plain(value: Any) -> Any:
    match value:
        case {"point": point}:
            return point
        case {"wkb": text}:
            return bytes.fromhex(text)
    return value
