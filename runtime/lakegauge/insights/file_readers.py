"""The readers of files. Native and Dask readers are the same here, since the engine is chosen apart."""

import json
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import jmespath
import pandas as pd
from pyarrow.csv import ConvertOptions
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lakegauge.errors import SourceError
from lakegauge.insights.component import ByType, Component
from lakegauge.insights.data_sources import DataSource, FileUrlDataSource, Locations, StorageOptions
from lakegauge.insights.schema import Schema, TimeFormat
from lakegauge.readers import FileReader, Reader, open_reader
from lakegauge.readers.locations import File, find_files
from lakegauge.spec.sources import Encoding, FileOptions


class _PandasNulls(FileOptions):
    """The words that pandas 1.5 reads as null, as ML Insights does, except where NA may mean Namibia."""

    null_values: tuple[str, ...] | None = (*ConvertOptions().null_values, "<NA>")

    @property
    def na_may_be_a_place(self) -> bool:
        return True


class DataReader(Component):
    @abstractmethod
    def reader(self, schema: Schema) -> Reader: ...


class _FileDataReader(DataReader):
    file_path: Locations | None = None
    data_source: Annotated[DataSource, ByType("data source")] | None = None
    storage_options: StorageOptions = None

    @model_validator(mode="after")
    def _has_files(self) -> Self:
        if not (self.file_path or self.data_source):
            raise ValueError("give a file_path or a data_source.")
        return self

    def _files(self) -> tuple[list[str], dict[str, Any] | None]:
        source = self.data_source or FileUrlDataSource(file_path=self.file_path)
        return source.locations(), source.options() or self.storage_options


class CSVNativeDataReader(_FileDataReader):
    sep: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    encoding: Encoding = "utf-8"
    na_values: list[str] = []
    keep_default_na: bool = True

    def nulls(self) -> FileOptions:
        """Which cells stand for a missing value."""
        usual = _PandasNulls().null_values if self.keep_default_na else None
        kind = _PandasNulls if usual and "NA" not in self.na_values else FileOptions
        return kind(null_values=(*self.na_values, *(usual or ())))

    def reader(self, schema: Schema) -> Reader:
        locations, storage_options = self._files()
        given = {"format": "csv", "delimiter": self.sep, "encoding": self.encoding}
        return FileReader(locations, _csv_options(self.nulls(), schema, given), storage_options)


class JsonlNativeDataReader(_FileDataReader):
    def reader(self, schema: Schema) -> Reader:
        locations, storage_options = self._files()
        options = FileOptions(format="jsonl", as_text=_text_features(schema))
        return FileReader(locations, options, storage_options)


class NestedJsonNativeDataReader(_FileDataReader):
    """Each file is one JSON document, in which `query` finds, for each row, a list of {column, value}."""

    query: Annotated[str, AfterValidator(lambda query: jmespath.compile(query).expression)]
    query_engine_name: Annotated[Literal["JMESPATH"], BeforeValidator(lambda name: str(name).upper())] = (
        "JMESPATH"
    )

    def reader(self, schema: Schema) -> Reader:
        locations, storage_options = self._files()
        files = [file for location in locations for file in find_files(location, storage_options)]
        return open_reader(pd.DataFrame([row for file in files for row in self._rows(file)], dtype=object))

    def _rows(self, file: File) -> list[dict[str, Any]]:
        with file.open() as stream:
            content = stream.read()
        try:
            document = json.loads(content)
        except (ValueError, RecursionError):
            raise SourceError(f"{file.url} is not one JSON document. Is it JSON Lines?") from None
        try:
            return [
                {cell["column"]: cell["value"] for cell in row}
                for row in jmespath.search(self.query, document)
            ]
        except (KeyError, TypeError, ValueError):
            raise SourceError(
                f"In {file.url}, the query does not give a list of {{column, value}} objects for each row."
            ) from None


class CSVDaskDataReader(CSVNativeDataReader):
    pass


class JsonlDaskDataReader(JsonlNativeDataReader):
    pass


class NestedJsonDaskDataReader(NestedJsonNativeDataReader):
    pass


def given_reader(data: Any, schema: Schema, in_place_of: DataReader | None = None) -> Reader:
    """For a frame, or any other source. A file has the nulls of the reader that it replaces."""
    if not isinstance(reader := open_reader(data), FileReader):
        return reader
    given = reader.options.model_dump(exclude_unset=True)
    nulls = in_place_of.nulls() if isinstance(in_place_of, CSVNativeDataReader) else _PandasNulls()
    return replace(
        reader, options=_csv_options(FileOptions() if given.get("null_values") else nulls, schema, given)
    )


def _csv_options(nulls: FileOptions, schema: Schema, given: dict[str, Any]) -> FileOptions:
    """As in pandas, there is a header, and every row below it is data."""
    return nulls.model_copy(
        update={"header": True, "tidy": False, **given, "as_text": _text_features(schema)}
    )


def _text_features(schema: Schema) -> tuple[str, ...]:
    """The features to read as plain text. Numbers and dates are left to the reader, which parses more."""
    return tuple(
        name
        for name, kind in schema.items()
        if not (
            kind.holds_numbers or (kind.holds_times and kind.config.date_format == TimeFormat().date_format)
        )
    )
