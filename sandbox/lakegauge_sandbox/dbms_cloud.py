"""DBMS_CLOUD for the ADW stand-in: credentials, and bulk moves to and from the S3 stand-in."""

import json
import re
from collections.abc import Iterator, Set
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lakegauge.cloud.aws import AwsKeys
from lakegauge.warehouses.adw.session import ORACLE
from lakegauge_sandbox.adw import AdwStandIn, OracleError, OracleSession, SessionState
from lakegauge_sandbox.aws import AccessDeniedError, AwsStandIn
from lakegauge_sandbox.aws.bucket_access import BucketAccess, file_contents

PRINCIPAL = "arn:aws:iam::321098765432:user/adw-sandbox"
EXTERNAL_ID = "ocid1.autonomousdatabase.oc1..sandbox"

_URI = re.compile(r"https://s3[.-](?P<region>[a-z0-9-]+)\.amazonaws\.com/(?P<bucket>[^/]+)/(?P<key>[^,]+)")
_DATE_FORMATS = ("NLS_DATE_FORMAT", "NLS_TIMESTAMP_FORMAT", "NLS_TIMESTAMP_TZ_FORMAT")
_FEWEST_BYTES, _MOST_BYTES = 10 * 2**20, 2**30
_LONGEST_TEXT = 32767


class DbmsCloud:
    """Making one installs it. A user needs EXECUTE ON DBMS_CLOUD."""

    def __init__(self, adw: AdwStandIn, aws: AwsStandIn) -> None:
        self._aws = aws
        self._credentials: dict[tuple[str, str], dict[str, str]] = {}
        adw.add_package("DBMS_CLOUD", self)
        adw.add_view("USER_CREDENTIALS", self._user_credentials)

    def keys(self, user: str, credential_name: str) -> AwsKeys:
        """What a user's credential signs with. They may be keys that AWS does not know."""
        credential = self._credential(user, credential_name)
        if "aws_role_arn" in credential:
            return self._aws.assume(credential["aws_role_arn"], PRINCIPAL, EXTERNAL_ID)
        return AwsKeys(credential["USERNAME"], credential["PASSWORD"])

    def create_credential(
        self,
        session: OracleSession,
        *,
        credential_name: str,
        username: str = "",
        password: str = "",
        params: str | None = None,
    ) -> None:
        if not re.fullmatch(r"[A-Za-z][\w$#]{0,127}", credential_name) or bool(username) == bool(params):
            raise OracleError(20020, "Invalid credential name or attributes")
        if (name := (session.user, credential_name.upper())) in self._credentials:
            raise OracleError(20022, f'Credential "{name[0]}"."{name[1]}" already exists')
        login = {"USERNAME": username, "PASSWORD": password}
        self._credentials[name] = _options(params, {"aws_role_arn", "external_id_type"}) if params else login

    def update_credential(
        self, session: OracleSession, *, credential_name: str, attribute: str, value: str
    ) -> None:
        credential = self._credential(session.user, credential_name)
        if attribute.upper() not in credential:
            raise OracleError(20020, f"Invalid credential attribute - {attribute}")
        credential[attribute.upper()] = value

    def drop_credential(self, session: OracleSession, *, credential_name: str) -> None:
        self._credential(session.user, credential_name)
        del self._credentials[session.user, credential_name.upper()]

    def export_data(
        self, session: OracleSession, *, credential_name: str, file_uri_list: str, format: str, query: str
    ) -> None:
        options = _options(format, {"type", "compression", "maxfilesize"})
        parquet, most_bytes = options["type"] == "parquet", options.get("maxfilesize", _FEWEST_BYTES)
        if not _FEWEST_BYTES <= most_bytes <= _MOST_BYTES:
            raise OracleError(20003, "Invalid value for maxfilesize")
        if parquet and any("RR" in session.settings.get(name, "DD-MON-RR") for name in _DATE_FORMATS):
            raise OracleError(20000, "A Parquet export takes no NLS format with RR")
        rows = session.query(query)
        with self._accessing(session, credential_name, file_uri_list) as (s3, prefix):
            for number, content in enumerate(file_contents(rows, most_bytes, parquet=parquet), start=1):
                s3.write(f"{prefix}_{number}_20130205T000000Z.{'parquet' if parquet else 'csv.gz'}", content)

    def copy_data(
        self,
        session: OracleSession,
        *,
        table_name: str,
        credential_name: str,
        file_uri_list: str,
        format: str,
        schema_name: str | None = None,
    ) -> None:
        """Columns match by name, what does not fit becomes NULL with no error, and the load commits."""
        if _options(format, {"type", "schema"})["type"] != "parquet":
            raise OracleError(20003, "The stand-in loads only Parquet")
        table = ORACLE.table(f"{schema_name or session.user}.{table_name}")
        columns = session.query(f"SELECT * FROM {table} WHERE 1 = 0").schema
        with self._accessing(session, credential_name, file_uri_list) as (s3, pattern):
            keys = [key for key in s3.keys_under(pattern.partition("*")[0]) if fnmatchcase(key, pattern)]
            files = [pq.ParquetFile(pa.py_buffer(s3.read(key))).read() for key in keys]
        if not files:
            raise OracleError(20404, f"Object not found - {file_uri_list}")
        present = {name.upper() for name in files[0].column_names}
        values = (_fitted(column) if column.name in present else "NULL" for column in columns)
        session.commit()
        session.cursor.from_arrow(pa.concat_tables(files)).project(", ".join(values)).insert_into(table)

    @contextmanager
    def _accessing(
        self, session: OracleSession, credential_name: str, uri: str
    ) -> Iterator[tuple[BucketAccess, str]]:
        if not (place := _URI.fullmatch(uri)):
            raise OracleError(20006, f"Unsupported object store URI - {uri}")
        try:
            s3 = BucketAccess(self.keys(session.user, credential_name), place["bucket"])
            if s3.region != place["region"]:
                raise FileNotFoundError
            yield s3, place["key"]
        except AccessDeniedError:
            raise OracleError(20403, f"Request failed with status HTTP 403 - {uri}") from None
        except FileNotFoundError:
            raise OracleError(20404, f"Object not found - {uri}") from None

    def _credential(self, user: str, name: str) -> dict[str, str]:
        if (user, name.upper()) not in self._credentials:
            raise OracleError(20004, f'Credential "{user}"."{name.upper()}" does not exist')
        return self._credentials[user, name.upper()]

    def _user_credentials(self, session: SessionState) -> pa.Table:
        rows = [
            {"CREDENTIAL_NAME": name, "USERNAME": credential.get("USERNAME"), "ENABLED": "TRUE"}
            for (user, name), credential in list(self._credentials.items())
            if user == session.user
        ]
        return pa.Table.from_pylist(
            rows, pa.schema(dict.fromkeys(["CREDENTIAL_NAME", "USERNAME", "ENABLED"], pa.string()))
        )


def _options(text: str, known: Set[str]) -> dict[str, Any]:
    options: dict[str, Any] = json.loads(text)
    if unknown := options.keys() - known:
        raise OracleError(20003, f"Invalid format parameter: {min(unknown)}")
    return options


def _fitted(column: pa.Field) -> str:
    name = ORACLE.quote(column.name)
    if column.type not in (pa.string(), pa.large_string()):
        return name
    return f"CASE WHEN strlen({name}) BETWEEN 1 AND {_LONGEST_TEXT} THEN {name} END"
