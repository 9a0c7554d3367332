"""Keep the SQL of a check within its database.

DuckDB's own switch for files would also stop the views that the database's owner has made over them, and it
holds for everyone in the process who has that database open. So the SQL is inspected by DuckDB's parser.
"""

import json
import re
from functools import cache, lru_cache
from typing import Any

import duckdb

from lakegauge.errors import WarehouseError

_HARMLESS_TABLE_FUNCTIONS = {"generate_series", "json_each", "json_tree", "range", "repeat", "unnest"}
_REVEALING_FUNCTIONS = {"current_setting", "json_serialize_plan"}  # of keys, and of a file's header
# DuckDB joins the parts of a name that it does not know, and reads the result as a file: `FROM sales.csv`.
_ENDINGS = "[ct]sv|(nd)?jsonl?|parquet|avro|xlsx|shp|gpkg|fgb|(d|duck)?db|gz|zst"
_PATH = re.compile(rf"(?i)[/\\]|\.({_ENDINGS})($|\?)")
_ANY_ENDING = re.compile(r"(?i)\.[a-z]\w*($|\?)")  # an extension of DuckDB may read further kinds of files


@lru_cache(maxsize=1024)
def require_confined(query: str) -> None:
    with _parser().cursor() as cursor:
        [(tree,)] = cursor.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        parsed = json.loads(tree, object_hook=_inspected)
    except RecursionError:
        raise _refusal("it is nested too deeply.") from None
    if parsed["error"] and re.search(r"(?i)\bpivot", query) and parsed["error_type"] != "parser":
        raise _refusal("a PIVOT must list its values, as in ON kind IN ('a', 'b').")
    if parsed["error"]:
        raise _refusal(f"it is not one plain SELECT or condition ({parsed['error_message']}).")


def _inspected(node: dict[str, Any]) -> dict[str, Any]:
    match node:
        case {"type": "BASE_TABLE", "qualified_name": {"path": [*_, name] as parts}}:
            if _PATH.search(whole := ".".join(parts)) or _ANY_ENDING.search(name):
                raise _refusal(
                    f"a check may read no file, and {whole!r} is named like one. "
                    "Make a view over it in the database, under a plain name."
                )
        case {"type": "TABLE_FUNCTION", "function": function}:
            if (name := function.get("function_name")) not in _HARMLESS_TABLE_FUNCTIONS:
                raise _refusal(f"a check may not call {name}. Make a view over it in the database.")
        case {"function_name": name} if name in _REVEALING_FUNCTIONS:
            raise _refusal(f"a check may not call {name}.")
    return node


def _refusal(reason: str) -> WarehouseError:
    return WarehouseError(f"The SQL was refused: {reason}", "Permission")


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"enable_external_access": False, "threads": 1})
