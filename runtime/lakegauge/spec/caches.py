"""Caches: tables that are filled from another warehouse, through S3."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lakegauge.spec.base import Duration, Model, Name, Region, exactly_one, matching
from lakegauge.spec.monitor import Monitor
from lakegauge.spec.monitor_files import DeclaredMonitor

Mode = Literal["replace", "replace_where", "append"]
Loss = Literal["empty", "too_long", "out_of_range", "digits", "offset"]

RUN_FOLDER = "lakegauge-"
"""How each run's folder begins, under the cache's prefix. Policies allow nothing outside these."""

_TABLE = r'[\w-]+(\.("([^"]|"")+"|[^\W\d][\w$#]*)){1,3}'
WarehouseTable = Annotated[
    str, matching(_TABLE, "give WAREHOUSE.SCHEMA.TABLE, with double quotes around any unusual name.")
]
S3Bucket = Annotated[
    str, matching(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]", "give the name of an S3 bucket, without s3://.")
]
# The prefix goes into policies and into ADW's list of URIs, where ',', '*', '?' and '$' have meanings.
S3Prefix = Annotated[
    str,
    AfterValidator(lambda prefix: prefix.strip("/")),
    matching(
        r"(?a)(?!.{500})(\w[\w.=-]*(/\w[\w.=-]*)*)?",
        "a prefix is folders of letters, digits, '_', '-', '.' and '=', in under 500 characters.",
    ),
]
RoleArn = Annotated[
    str,
    matching(r"(?a)arn:aws[a-z-]*:iam::\d{12}:role/[\w+=.@/-]+", "give the ARN of an IAM role."),
]


class Trust(Model):
    """Who a warehouse is to AWS. The role that the stack makes for it trusts nobody else."""

    principal: (
        Annotated[str, matching(r"arn:aws[a-z-]*:iam::\d{12}:[\w+=,.@/-]+", "give the ARN of an IAM user.")]
        | None
    ) = None
    """The ARN of the AWS user as which the warehouse acts."""
    external_id: Annotated[str, matching(r"[\w+=,.@:/-]{2,1224}", "give the external id as it is shown.")]
    """The external id that the warehouse presents."""


class Cache(Model):
    source: WarehouseTable | None = None
    """A table or view, after the name of its warehouse."""
    query: str | None = None
    """A SELECT, in place of `source`."""
    warehouse: Name | None = None
    """Where the query runs."""
    target: WarehouseTable
    """The table to fill: WAREHOUSE.SCHEMA.TABLE."""
    where: str | None = None
    """One condition, in the source's SQL."""
    mode: Mode = "replace"
    """`replace_where` replaces only the rows that `where` selects."""
    every: Duration | None = None
    """How often the function loads it."""

    bucket: S3Bucket | None = None
    """An existing bucket. By default the stack makes one."""
    region: Region | None = None
    """The bucket's region. By default S3 is asked."""
    prefix: S3Prefix = "lakegauge"
    """The folder in the bucket."""
    max_file_size: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """In MB."""

    audit: DeclaredMonitor | None = None
    """A monitor that the new rows must pass before they show."""
    accept_losses: dict[str, tuple[Loss, ...]] = {}
    """What the target may fail to keep, by column. `*` stands for every column."""
    adopt: bool = False
    """Take over a filled table that lakegauge did not make."""
    allow_empty: bool = False
    """Let a load of no rows remove the rows that are there."""
    change_columns: bool = False
    """Add, drop and retype the target's columns to follow the source."""

    path_keys = ("audit",)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        exactly_one(self, "source", "query")
        if (self.query is None) != (self.warehouse is None):
            raise ValueError("query and warehouse go together.")
        if self.mode == "replace_where" and not self.where:
            raise ValueError("mode replace_where needs a where, which says what is replaced.")
        if self.source == self.target:
            raise ValueError("the source and the target are the same table.")
        if self.audit and (not isinstance(self.audit, Monitor) or self.audit.window):
            raise ValueError("an audit judges all the new rows at once: give a plain monitor with no window.")
        return self

    @property
    def source_warehouse(self) -> str:
        return self.warehouse or str(self.source).partition(".")[0]

    @property
    def target_warehouse(self) -> str:
        return self.target.partition(".")[0]

    @property
    def warehouses(self) -> dict[str, str]:
        """The warehouse that each key names."""
        return {
            "source" if self.source else "warehouse": self.source_warehouse,
            "target": self.target_warehouse,
        }
