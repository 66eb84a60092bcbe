"""The features in a snapshot of format 1, which holds each as a JSON object."""

from typing import Any

import numpy as np

from pipeline.errors import TerrainError
from pipeline.model.features import total_amount
from pipeline.model.keys import obstacle_keys, place_keys, region_keys
from pipeline.model.record import FEATURES
from pipeline.model.table import Table, columns_of
from pipeline.model.terrain import Terrain


def tables_of_format_1(facts: dict[str, Any], terrain: Terrain) -> dict[str, Any]:
    """Return each kind of feature's table."""
    rows = facts | {
        "unserved": [{"resources": ids, "reason": why} for ids, why in facts["unserved"]]
    }
    for row in rows["chokepoints"]:
        row["region_a"], row["region_b"] = row["regions"]
        row["mouth_a"], row["mouth_b"] = row["mouths"]
    for row in rows["bases"]:  # it has 0 for an unknown amount
        resources = [terrain.objects[number - 1] for number in row["resources"]]
        row["minerals"] = total_amount(resources, "mineral")
        row["gas"] = total_amount(resources, "geyser")
    for name, keys in _keys(rows, terrain.cell_size).items():
        for row, key in zip(rows[name], keys, strict=True):
            row["key"] = key
    tables: dict[str, Any] = {}
    for name, feature in FEATURES.items():
        columns = {
            column.name: column.pack([_plain(row[column.name]) for row in rows[name]])
            for column in columns_of(feature)
        }
        tables[name] = Table(feature, **columns)
    return tables


def _keys(rows: dict[str, Any], cell_size: float) -> dict[str, list[Any]]:
    import shapely  # which a snapshot of a later format opens without

    def values(table: str, column: str) -> list[Any]:
        return [_plain(row[column]) for row in rows[table]]

    def shapes(table: str) -> Any:
        found = shapely.from_wkb(np.array(values(table, "polygon"), object), on_invalid="ignore")
        if shapely.is_missing(found).any():
            raise ValueError("one of its shapes is no WKB")
        return found

    def by_shape(table: str, keys: Any) -> list[Any]:
        try:
            return keys(shapes(table), cell_size)
        except TerrainError:  # a bundle with no shapely, whose bot can do without these keys
            return [None] * len(rows[table])

    return {
        "obstacles": by_shape("obstacles", obstacle_keys),
        "regions": by_shape("regions", region_keys),
        "chokepoints": place_keys("chokepoint", values("chokepoints", "center"), cell_size),
        "bases": place_keys("base", values("bases", "position"), cell_size),
        "areas": place_keys(values("areas", "kind"), values("areas", "center"), cell_size),
    }


def _plain(value: Any) -> Any:
    match value:
        case {"point": point}:
            return point
        case {"wkb": text}:
            return bytes.fromhex(text)
    return value
