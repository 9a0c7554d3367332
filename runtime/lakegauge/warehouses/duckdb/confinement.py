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
_FILE_ENDING = re.compile(r"(?i)([ct]sv|(nd)?jsonl?|parquet|avro|xlsx|(d|duck)?db|gz|zst)(\?.*)?")


@lru_cache(maxsize=1024)
def require_confined(query: str) -> None:
    with _parser().cursor() as cursor:
        [(tree,)] = cursor.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    try:
        parsed = json.loads(tree, object_hook=_inspected)
    except RecursionError:
        raise _refusal("it is nested too deeply.") from None
    if parsed["error"]:
        raise _refusal(f"it is not one plain SELECT or condition ({parsed['error_message']}).")


def _inspected(node: dict[str, Any]) -> dict[str, Any]:
    match node:
        case {"type": "BASE_TABLE", "qualified_name": {"path": [*above, name] as parts}}:
            if re.search(r"[./\\]", "".join(parts)) or (above and _FILE_ENDING.fullmatch(name)):
                raise _refusal("a check may read no file. Make a view over it in the database.")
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
