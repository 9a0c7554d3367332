"""Where a monitor's rows come from."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from lakegauge.errors import SpecError
from lakegauge.spec.base import Model, Name, exactly_one

MAX_PARTITIONS = 10_000
PARTITION_SIZE = 256 * 2**20
REST_CATALOG = ("iceberg+https://", "iceberg+http://")
IN_AWS = ("s3://", "glue://", *REST_CATALOG)
"""How the paths start whose files are read with AWS keys."""
ICEBERG_SECRETS = ("token", "credential")

TableFormat = Literal["delta", "iceberg"]


def table_format(address: str, declared: str | None = None) -> TableFormat | None:
    """As far as a source's declaration tells, with no look at its files."""
    if declared == "delta" or re.search(r"[?&]format=delta(&|$)", address):
        return "delta"
    says_so = re.search(r"[?&]format=iceberg(&|$)|\.metadata\.json(\.gz)?$", address)
    is_iceberg = declared == "iceberg" or says_so or address.startswith(("glue://", *REST_CATALOG))
    return "iceberg" if is_iceberg else None


def parse_size(given: object) -> int:
    """Bytes, from text such as `10 MiB` or `2 GB`. A bare number is KiB, as in Oracle ML Insights."""
    size = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?)b?|(b))?\s*", str(given).lower())
    if size is None or not float(size[1]):
        raise SpecError(f"{given!r} is no size. Give KiB as a number, or text such as '10 MiB'.")
    number, prefix, binary, in_bytes = size.groups()
    unit = (1024 if binary else 1000) ** ("kmgt".index(prefix) + 1) if prefix else 1 if in_bytes else 1024
    return max(round(float(number) * unit), 1)


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)  # Python also has codecs that are not for text, such as hex
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}. Give one such as utf-8, cp1252 or utf-16.") from None


def _one_character(delimiter: str) -> str:
    delimiter = "\t" if delimiter in ("tab", "\\t") else delimiter
    if delimiter != "none" and not re.fullmatch(r'[^"\r\n\0\x80-\U0010ffff]', delimiter):
        raise ValueError("give one ASCII character other than a quote, or tab, or none for a single column.")
    return delimiter


Quoting = Literal["double", "backslash", "none"]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
Size = Annotated[int, BeforeValidator(parse_size), PlainSerializer(lambda size: f"{size} B")]


class FileOptions(Model):
    """What a file does not say about itself. Whatever is left out is worked out from the file."""

    format: Literal["csv", "jsonl", "parquet", "delta", "iceberg"] | None = None
    """By default the file tells."""
    encoding: Encoding = "utf-8"
    """A text file's encoding. It is never guessed."""
    delimiter: Annotated[str, AfterValidator(_one_character)] | None = None
    """One character, or `tab`, or `none` for a file of one column."""
    quoting: Quoting | None = None
    """Whether a quote within quotes is doubled or follows a backslash. With `none`, quotes are plain text."""
    skip_lines: Annotated[int, Field(ge=0, le=400)] | None = None
    """How many lines stand above the table."""
    header: bool | None = None
    """Whether the table's first row holds the names."""
    tidy: bool = True
    """Whether units, empty rows, comments, repeated headers, totals and notes are left out."""
    null_values: tuple[str, ...] | None = None
    """The words that mean null, in place of the usual ones. An empty cell always does."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    years_from: Annotated[int, Field(ge=1000, le=9800)] | None = None
    """The earliest year that two digits stand for. With 1930, 55 is 1955 and 29 is 2029."""
    as_text: bool | tuple[str, ...] = False
    """All columns, or these, stay just as they are typed. Only given `null_values` are null in them."""
    text_columns: tuple[str, ...] = ()
    """These are text even if they look like numbers or times. Nulls and spaces are read as usual."""

    @property
    def na_may_be_a_place(self) -> bool:
        return self.null_values is None

    def is_text(self, column: str) -> bool:
        return self.keeps_as_text(column) or column.casefold() in map(str.casefold, self.text_columns)

    def keeps_as_text(self, column: str) -> bool:
        if isinstance(self.as_text, bool):
            return self.as_text
        return any(column.casefold() == name.strip().casefold() for name in self.as_text)


class Source(FileOptions):
    path: str | None = None
    """A file, glob, folder or URL, or an Iceberg or Delta table."""
    warehouse: Name | None = None
    """Where the table or the query is."""
    table: str | None = None
    """TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE."""
    query: str | None = None
    """A SELECT, in the warehouse's own SQL."""
    binds: dict[str, str | int | float | None] = {}
    """Values for the query's `:name` placeholders."""
    partition_by: str | None = None
    """The column by whose ranges a warehouse is read in parallel."""
    partitions: Annotated[int, Field(ge=1, le=MAX_PARTITIONS)] | None = None
    """How many ranges. It wins over `partition_size`."""
    partition_size: Size | None = None
    """The size of a range, such as `256 MiB`."""

    path_keys = ("path",)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        exactly_one(self, "path", "table", "query")
        if self.query is not None and self.warehouse is None:
            raise ValueError("a query needs a warehouse.")
        if self.binds and self.query is None:
            raise ValueError("binds go with a query.")
        if (self.partitions or self.partition_size) and self.partition_by is None:
            raise ValueError("partitions and partition_size need partition_by.")
        return self

    @model_validator(mode="after")
    def _only_keys_of_its_kind(self) -> Self:
        foreign = ["warehouse", "partition_by"] if self.path else FileOptions.model_fields
        for key in foreign:
            if getattr(self, key) != Source.model_fields[key].default:
                raise ValueError(f"{key} goes with {'a table or a query' if self.path else 'a path'}.")
        return self
