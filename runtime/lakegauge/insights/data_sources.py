"""Data sources, which say what files a reader reads."""

import os
import re
from abc import abstractmethod
from datetime import date, datetime, timedelta
from glob import escape
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from lakegauge.errors import SourceError, SpecError
from lakegauge.insights.component import Component
from lakegauge.readers.locations import File, filesystem_for, find_files

_UNSET = -1

Location = Annotated[
    str, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
]
Locations = Annotated[
    list[Location], BeforeValidator(lambda paths: paths if isinstance(paths, list | tuple) else [paths])
]
StorageOptions = Annotated[dict[str, Any] | None, Field(repr=False, exclude=True)]


class DateRange(Component):
    start: date
    end: date

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end


class DataSource(Component):
    @abstractmethod
    def locations(self) -> list[str]: ...

    def options(self) -> dict[str, Any] | None:
        return getattr(self, "storage_options", None)


class FileUrlDataSource(DataSource):
    file_path: Locations
    storage_options: StorageOptions = None

    def locations(self) -> list[str]:
        return self.file_path


class LocalFileDataSource(FileUrlDataSource):
    pass


class OCIObjectStorageDataSource(FileUrlDataSource):
    pass


class _DatePrefixDataSource(DataSource):
    """Reads BASE/YYYY-MM-DD/*.TYPE for the days of `date_range`, or else for the day `offset` days ago."""

    file_type: str
    date_range: Annotated[DateRange | None, BeforeValidator(lambda days: days or None)] = None
    offset: int = _UNSET

    def _below(self, base: str) -> list[str]:
        if self.date_range is None and self.offset <= _UNSET:
            raise SpecError(f"{type(self).__name__} needs a date_range or an offset.")
        day = _today() - timedelta(days=self.offset)
        days = self.date_range or DateRange(start=day, end=day)
        first, last = days.start.isoformat(), days.end.isoformat()
        shared = os.path.commonprefix([first, last])  # noqa: RUF071 (these are dates)
        # One listing, so that a day that cannot be read is never taken for a day with no files.
        pattern = f"{base.rstrip('/')}/{shared}*/*.{escape(self.file_type.lstrip('.'))}"
        folders = {
            file.url: PurePosixPath(file.url).parent.name for file in find_files(pattern, self.options())
        }
        found = [
            url for url, folder in folders.items() if len(folder) == len(first) and first <= folder <= last
        ]
        if not found:
            raise SourceError(f"{base} has no {self.file_type} file for the days from {first} to {last}.")
        return found


class LocalDatePrefixDataSource(_DatePrefixDataSource):
    base_location: Location

    def locations(self) -> list[str]:
        return self._below(self.base_location)


class OCIDatePrefixDataSource(_DatePrefixDataSource):
    bucket_name: str
    namespace: str
    object_prefix: str = ""
    storage_options: StorageOptions = None

    def locations(self) -> list[str]:
        return self._below(object_url(self.bucket_name, self.namespace, self.object_prefix))


class _DatesInNames(DateRange):
    date_format: re.Pattern[str] = re.compile(r"\d{4}-\d{2}-\d{2}")
    """Finds the date in an object's name. Its digits are read as year, month and day."""

    def __init__(self, /, data_format: str | None = None, **params: Any) -> None:
        super().__init__(**({"date_format": data_format} if data_format else {}) | params)

    def holds(self, name: str) -> bool:
        digits = [re.sub(r"\D", "", found[0]) for found in self.date_format.finditer(name)]
        return any(len(day) == 8 and f"{self.start:%Y%m%d}" <= day <= f"{self.end:%Y%m%d}" for day in digits)


class _Filter(Component):
    contains: str = ""
    prefix: str = ""
    suffix: str = ""
    filetype: str = ""
    last_n_days: int | None = None
    date_range: DateRange | None = None
    partition_based_date_range: _DatesInNames | None = None

    def admits(self, file: File) -> bool:
        name = re.sub(r"^\w+://[^/]+/", "", file.url)
        return (
            self.contains in name
            and any(each.startswith(self.prefix) for each in (name, PurePosixPath(name).name))
            and any(each.endswith(self.suffix) for each in (name, name.removesuffix(file.extension)))
            and (not self.filetype or file.extension == f".{self.filetype.lower().lstrip('.')}")
            and (self.partition_based_date_range is None or self.partition_based_date_range.holds(name))
            and (self.date_range is None or _modified(file) in self.date_range)
            and (self.last_n_days is None or (_today() - _modified(file)).days <= self.last_n_days)
        )


class ObjectStorageFileSearchDataSource(FileUrlDataSource):
    filter_arg: list[_Filter] = []

    def locations(self) -> list[str]:
        files = [file for path in self.file_path for file in find_files(path, self.storage_options)]
        found = [file.url for file in files if all(rule.admits(file) for rule in self.filter_arg)]
        if not found:
            raise SourceError(
                f"None of the {len(files):,} files at {', '.join(self.file_path)} passes filter_arg."
            )
        return found


def object_url(bucket_name: str, namespace: str, *parts: str) -> str:
    return "/".join([f"oci://{bucket_name}@{namespace}", *filter(None, (part.strip("/") for part in parts))])


def _today() -> date:
    return datetime.now().astimezone().date()


def _modified(file: File) -> date:
    filesystem, path = filesystem_for(file.url, file.storage_options)
    moment: datetime = filesystem.modified(path)
    return moment.astimezone().date()
