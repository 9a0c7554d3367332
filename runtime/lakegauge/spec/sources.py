"""Where a monitor's rows come from."""

from typing import Self

from pydantic import model_validator

from lakegauge.spec.base import Location, Model, Name, exactly_one


class Source(Model):
    path: Location | None = None
    """A file, glob, folder or URL."""
    warehouse: Name | None = None
    table: str | None = None
    query: str | None = None
    binds: dict[str, str | int | float | None] = {}
    """Values for the query's `:name` placeholders."""
    partition_by: str | None = None
    """The column by whose ranges a warehouse is read in parallel."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        exactly_one(self, "path", "table", "query")
        if self.query is not None and self.warehouse is None:
            raise ValueError("a query needs a warehouse.")
        if self.binds and self.query is None:
            raise ValueError("binds go with a query.")
        return self
