"""Write docs/sql-reference.md from the schema's comments: python -m tests.store.make_reference"""

from itertools import groupby

import pipeline
from benchmarks.timing import scratch_database
from tests.stored import ROOT

PAGE = ROOT / "docs" / "sql-reference.md"
HEAD = """# SQL reference

All of this is in the schema `terrain`. [SQL](sql.md) is the place to start.
`python -m tests.store.make_reference` makes this page from the schema's comments, which psql's
`\\d+` and `\\df+` show too.
"""
FUNCTIONS = """
    SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid),
        obj_description(oid, 'pg_proc')
    FROM pg_proc WHERE pronamespace = 'terrain'::regnamespace
    ORDER BY proname, pronargs DESC, pg_get_function_arguments(oid) COLLATE "C"
"""
COLUMNS = """
    SELECT relname, obj_description(c.oid, 'pg_class'), attname, format_type(atttypid, NULL),
        col_description(c.oid, attnum)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
    WHERE relnamespace = 'terrain'::regnamespace AND relkind = 'v' ORDER BY relname, attnum
"""
#: Columns that mean the same in every view, and are described once.
SHARED = ("map", "id", "key", "fid")


def reference(db):
    """Return the page. A view, column or function that has no comment is an error."""
    functions, columns = db.table(FUNCTIONS)[1], db.table(COLUMNS)[1]
    assert [row for row in functions + columns if None in row] == []
    lines = [HEAD, "## Functions", "", "| Function | Returns | Meaning |", "|---|---|---|"]
    for name, arguments, result, about in functions:
        lines.append(f"| `{name}({arguments})` | `{result}` | {about} |")
    shared = {name: (kind, about) for _, _, name, kind, about in columns if name in SHARED}
    table = ["", "| Column | Type | Meaning |", "|---|---|---|"]
    lines += ["", "## Views", "", "Many views have these columns.", *table]
    lines += [f"| `{name}` | {' | '.join(shared[name])} |" for name in SHARED]
    for (view, about), rows in groupby(columns, lambda row: row[:2]):
        own = {name: f"| `{name}` | {kind} | {comment} |" for _, _, name, kind, comment in rows}
        listed = ", ".join(f"`{name}`" for name in SHARED if own.pop(name, None))
        lines += ["", f"### {view}", "", f"{about} It has {listed}, and:", *table, *own.values()]
    return "\n".join(lines).replace("double precision", "float8") + "\n"


if __name__ == "__main__":
    with scratch_database() as url, pipeline.connect(url) as db:
        PAGE.write_text(reference(db), "utf-8")
