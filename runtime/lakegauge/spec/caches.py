"""Caches: tables that are filled from another warehouse, through S3."""

from typing import Literal, Self

from pydantic import model_validator

from lakegauge.spec.base import Duration, Model, exactly_one


class Cache(Model):
    source: str | None = None
    query: str | None = None
    target: str
    where: str | None = None
    mode: Literal["replace", "replace_where", "append"] = "replace"
    every: Duration | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        exactly_one(self, "source", "query")
        return self

    @property
    def warehouses(self) -> dict[str, str]:
        """The warehouse that each key names."""
        tables = {"source": self.source, "target": self.target}
        return {key: table.split(".")[0] for key, table in tables.items() if table}
