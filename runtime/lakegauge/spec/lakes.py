"""Lakes: AWS Glue tables that ADW can query."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from lakegauge.spec.base import Duration, Model, Name, Region, at_most_one, exactly_one, folded, matching

_REGION = r"(?<=\.)[a-z]{2,}(?:-[a-z]+)+-\d+(?=\.)"

SyncOption = Literal["SYNC", "REPLACE", "DELETE"]
ErrorSemantics = Literal["SKIP_ERRORS", "STOP_ON_ERROR"]
TablesByDatabase = dict[str, tuple[str, ...]]

GlueDatabase = Annotated[
    str, matching(r"[\w-]{1,255}", "a Glue database is named in full, with letters, digits, '_' and '-'.")
]
DatabaseUser = Annotated[
    str, matching(r"[A-Za-z][A-Za-z0-9_$#]{0,127}", "give the plain name of an ADW user or role.")
]
GlueEndpoint = Annotated[
    str,
    matching(
        rf"(https://)?[a-z0-9.-]*glue[a-z-]*\.{_REGION}\.[a-z0-9.-]+/?",
        "give Glue's endpoint, such as glue.us-west-2.amazonaws.com.",
    ),
]
S3Location = Annotated[
    str, matching(r"s3://[a-z0-9][a-z0-9.-]+(/[^*?$]*)?", "give s3://BUCKET/PREFIX, with no '*', '?' or '$'.")
]

NO_ROLES = (
    "ADW takes no role for Glue, only an access key, so an ARN cannot be used. "
    "Give access_key_id and secret_access_key as secrets, or leave them out for the stack to create."
)


class Lake(Model):
    warehouse: Name
    """The ADW whose user syncs."""
    region: Region | None = None
    """Where Glue is."""
    endpoint: GlueEndpoint | None = None
    """Glue's address, in place of `region`."""
    catalog_id: Annotated[str, matching(r"\d{12}", "give the AWS account's 12 digits.")] | None = None
    """The AWS account of the catalog. By default, the key's own."""
    connection_id: Name | None = None
    """What ADW calls the connection. By default, the lake's name."""
    tables: dict[GlueDatabase, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(min_length=1)
    """Table names, or patterns such as `store_*`, by Glue database."""
    locations: tuple[S3Location, ...] = ()
    """What the lake's AWS user may read. By default, the locations that Glue gives."""
    key_version: int = Field(default=1, ge=1)
    """Raise it for the stack to replace the AWS user's access key."""
    readers: tuple[DatabaseUser, ...] = ()
    """The ADW users and roles that may read the tables."""
    grant_as: Name | None = None
    """A warehouse whose user is ADMIN. With it, a removed reader's READ is revoked with no new sync."""
    error_semantics: ErrorSemantics | None = None
    """What a sync does when a table fails. By default ADW decides."""
    every: Duration | None = None
    """How often the function syncs."""
    repeat_interval: (
        Annotated[str, matching(r"(?i)FREQ=.+", "give a calendar such as FREQ=HOURLY;.")] | None
    ) = None
    """How often ADW syncs by itself, as a DBMS_SCHEDULER calendar."""

    @field_validator("tables")
    @classmethod
    def _in_lower_case_as_glue_keeps_them(cls, given: TablesByDatabase) -> TablesByDatabase:
        tables: TablesByDatabase = {}
        for database, names in given.items():
            tables[database.lower()] = (*tables.get(database.lower(), ()), *map(str.lower, names))
        return tables

    @model_validator(mode="before")
    @classmethod
    def _refuse_roles(cls, given: object) -> object:
        if isinstance(given, dict) and any(str(value).startswith("arn:") for value in given.values()):
            raise ValueError(NO_ROLES)
        return given

    @model_validator(mode="after")
    def _no_rivals(self) -> Self:
        exactly_one(self, "region", "endpoint")
        at_most_one(self, "every", "repeat_interval")
        return self

    @property
    def glue_region(self) -> str:
        return self.region or re.findall(_REGION, self.endpoint or "")[0]

    def connection(self, name: str) -> str:
        """What ADW calls the connection of the lake with this name."""
        return folded(self.connection_id or name)


def _connected_apart(lakes: dict[str, Lake]) -> dict[str, Lake]:
    owners: dict[tuple[str, str], str] = {}
    for name, lake in lakes.items():
        if (twin := owners.setdefault((lake.warehouse, lake.connection(name)), name)) != name:
            raise ValueError(f"{twin} and {name} would share a connection. Give each its own connection_id.")
    return lakes


Lakes = Annotated[dict[Name, Lake], AfterValidator(_connected_apart)]


def is_pattern(table: str) -> bool:
    return any(sign in table for sign in "*?[")
