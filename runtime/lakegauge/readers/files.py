"""Files of one format as one table, with Hive's `key=value` folders as columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import pyarrow as pa

from lakegauge.errors import DeadlineError, SourceError
from lakegauge.metrics import common_names
from lakegauge.readers.columns import widest
from lakegauge.readers.formats import common_format, data_files, has_content
from lakegauge.readers.locations import File, StorageOptions, find_files
from lakegauge.readers.parquet import scan_parquet
from lakegauge.readers.scan import Partition, Range, Reader, Scan
from lakegauge.readers.text.delimited import scan_delimited
from lakegauge.readers.text.json_lines import scan_json_lines
from lakegauge.readers.text.survey import typed
from lakegauge.spec.sources import FileOptions

_SCANNERS = {"csv": scan_delimited, "jsonl": scan_json_lines, "parquet": scan_parquet}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class FileReader(Reader):
    """Reads the files as they were when it was first opened. If they change after that, it refuses."""

    places: Sequence[str]
    """Paths, globs, folders or URLs."""
    options: FileOptions = field(default_factory=FileOptions)
    storage_options: StorageOptions = field(default=None, repr=False)
    """For s3fs; for OCI, `config`, `profile`, `signer` and `region`."""

    @contextmanager
    def open(self) -> Iterator[Scan]:
        files, _ = self._first_listing
        try:
            yield self._scan
        except DeadlineError:
            raise
        except Exception:
            self._refuse_if_changed(files)  # a change can cause any other error, and is the one to report
            raise
        self._refuse_if_changed(files)

    def probe(self) -> None:
        files, _ = self._list()
        common_format(self._with_content(files), self.options, thorough=False)

    @cached_property
    def _first_listing(self) -> tuple[list[File], int]:
        return self._list()

    @cached_property
    def _scan(self) -> Scan:
        """Kept, so that text is surveyed once however often it is opened."""
        listed, other_kinds = self._first_listing
        files = self._with_content(listed)
        scans = _SCANNERS[common_format(files, self.options)](files, self.options)
        if not any(scan.schema.names for scan in scans):
            raise _empty(files[0].url)
        counts = {"Files of other kinds left out": other_kinds, "Files of no bytes": len(listed) - len(files)}
        notes = [f"{what}: {count:,}." for what, count in counts.items() if count]
        notes += dict.fromkeys(note for scan in scans for note in scan.notes)
        return replace(_as_one(files, scans, _folder_columns(files, scans)), notes=tuple(notes))

    def _list(self) -> tuple[list[File], int]:
        """The data files, and how many others lie beside them."""
        found = [find_files(place, self.storage_options) for place in self.places]
        files = {file.url: file for each in found for file in data_files(each, self.options)}
        return list(files.values()), len({file.url for each in found for file in each} - files.keys())

    def _with_content(self, files: Sequence[File]) -> list[File]:
        if not (kept := list(filter(has_content, files))):
            raise _empty(", ".join(self.places) or "The list of files")
        return kept

    def _refuse_if_changed(self, files: Sequence[File]) -> None:
        then, now = ({(file.url, file.version) for file in each} for each in (files, self._list()[0]))
        if changed := sorted(then ^ now):
            raise SourceError(
                f"{changed[0][0]} was added, removed or changed while it was being read. "
                "Read it again when the load is complete."
            ) from None


def _empty(name: str) -> SourceError:
    return SourceError(f"{name} is empty: it has no rows and no header. Did its export fail?")


def _as_one(files: Sequence[File], scans: Sequence[Scan], folders: Mapping[str, pa.Array]) -> Scan:
    schema = _common_schema(files, scans, folders)
    partitions: list[Partition] = []
    for index, scan in enumerate(scans):
        own_folders = {key: values[index] for key, values in folders.items()}
        partitions += scan.map(partial(_conformed, schema, own_folders)).partitions

    def add_cells(columns: Sequence[str]) -> Scan:
        # A file that takes the column from its folder has no cell for it, and its rows would go unjudged.
        own = [name for name in columns if name not in folders]
        return _as_one(files, [scan.with_cells(own) for scan in scans], folders)

    rows = sum(scan.rows or 0 for scan in scans)
    return Scan(
        schema, partitions, rows=rows, ranges=partial(_ranges, schema, scans, folders), add_cells=add_cells
    )


def _folder_columns(files: Sequence[File], scans: Sequence[Scan]) -> dict[str, pa.Array]:
    """Each partition key, with its value for each file."""
    names = common_names([*(scan.schema.names for scan in scans), *(file.folders for file in files)])
    folders = [{names[key]: text for key, text in it.folders.items() if text != _HIVE_NULL} for it in files]
    keys = dict.fromkeys(names[key] for file in files for key in file.folders)
    return {key: typed(pa.array([own.get(key) for own in folders], pa.string())) for key in keys}


def _ranges(
    schema: pa.Schema, scans: Sequence[Scan], folders: Mapping[str, pa.Array], column: str
) -> list[Range | None]:
    """A file's range counts only if it is of the column's common type, as dates among timestamps are not."""
    kind, ranges = schema.field(column).type, list[Range | None]()
    for index, scan in enumerate(scans):
        if column in scan.schema.names and scan.schema.field(column).type == kind:
            ranges += scan.ranges_of(column)
        else:
            folder = folders[column][index] if column in folders and column not in scan.schema.names else None
            value = folder.as_py() if folder is not None and folder.type == kind else None
            ranges += [None if value is None else Range(value, value)] * len(scan.partitions)
    return ranges


def _common_schema(
    files: Sequence[File], scans: Sequence[Scan], folders: Mapping[str, pa.Array]
) -> pa.Schema:
    """Every column of any file, in a type that holds its values from all of them."""
    types: dict[str, pa.DataType] = {}
    for file, scan in zip(files, scans, strict=True):
        for name, kind in zip(scan.schema.names, scan.schema.types, strict=True):
            known = types.setdefault(name, kind)
            if kind != known:
                types[name] = _wider(name, known, kind, file)
    return pa.schema(types | {key: values.type for key, values in folders.items() if key not in types})


def _wider(name: str, known: pa.DataType, other: pa.DataType, file: File) -> pa.DataType:
    try:
        return widest(known, other)
    except pa.ArrowException:
        raise SourceError(
            f"The column {name!r} is {other} in {file.url}, but {known} in the files before it. "
            "Read them apart, or write them with one type."
        ) from None


def _conformed(schema: pa.Schema, folders: Mapping[str, pa.Scalar], batch: pa.RecordBatch) -> pa.RecordBatch:
    present = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns = []
    for name, kind in zip(schema.names, schema.types, strict=True):
        values = present[name] if name in present else pa.repeat(folders.get(name), len(batch))
        try:
            columns.append(values if values.type == kind else values.cast(kind))
        except pa.ArrowException:
            raise SourceError(
                f"The column {name!r} is {values.type} in some files, with values that do not fit "
                f"the {kind} of the others. Read them apart, or write them with one type."
            ) from None
    return pa.RecordBatch.from_arrays(columns, schema=schema)
