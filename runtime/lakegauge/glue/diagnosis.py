"""What ADW's refusals mean for a lake, and how to put them right."""

from collections.abc import Iterator
from contextlib import contextmanager

from lakegauge.errors import LakegaugeError, WarehouseError
from lakegauge.spec import Lake


class GlueError(LakegaugeError):
    """A lake could not be connected or synced."""


_NO_ROLE = (
    "the user of warehouse {warehouse} cannot use DBMS_DCAT or DBMS_CLOUD. "
    "As ADMIN, grant it the role DCAT_SYNC and EXECUTE ON DBMS_CLOUD."
)
_WRONG_KEY = (
    "AWS does not accept the access key. Check access_key_id and secret_access_key; "
    "a new key takes a few minutes to work."
)
_DENIED = (
    "the access key may not read Glue in {place}. Check the region, and that the key is allowed "
    "glue:GetDatabases and glue:GetTables there; a new policy takes a few minutes to work."
)
_NO_SUCH_PLACE = "ADW finds no Glue at {place}. Correct the lake's region or endpoint."

_CAUSES = {
    "ORA-06550": _NO_ROLE,
    "ORA-00942": _NO_ROLE,
    "ORA-01031": _NO_ROLE,
    "ORA-20401": _WRONG_KEY,
    "ORA-20403": _DENIED,
    "ORA-20404": _NO_SUCH_PLACE,
    "ORA-29273": _NO_SUCH_PLACE,
}


@contextmanager
def explaining(name: str, lake: Lake) -> Iterator[None]:
    try:
        yield
    except WarehouseError as error:
        # A PL/SQL compile error is a missing grant only if the package itself is unknown.
        if error.code not in _CAUSES or (error.code == "ORA-06550" and "PLS-00201" not in str(error)):
            raise
        cause = _CAUSES[error.code].format(warehouse=lake.warehouse, place=lake.region or lake.endpoint)
        raise GlueError(f"Lake {name}: {cause} ({error.code})") from None
