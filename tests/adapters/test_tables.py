"""Tables that pyiceberg and deltalake wrote, and then changed."""

import json
import shutil
import struct
import zlib
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from threading import Thread

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.glue import GlueCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestWriterV2
from pyiceberg.table.update import snapshot
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, StringType
from pyroaring import BitMap
from werkzeug import Request, Response
from werkzeug.serving import make_server

import lakegauge
from lakegauge.errors import SourceError, SpecError
from lakegauge.readers import open_reader
from lakegauge_sandbox.aws import AwsStandIn
from pulumi_lakegauge.bundle.contents import libraries

FIRST = datetime(2024, 3, 1, 12, tzinfo=UTC)


def load(day, ids):
    times = pa.array([FIRST + timedelta(days=day)] * len(ids), pa.timestamp("us", "UTC"))
    return pa.table({"id": ids, "at": times, "note": [f"n{each}" for each in ids]})


def ids(reader):
    with (open_reader(reader) if isinstance(reader, str | Path) else reader).open() as scan:
        return sorted(scan.to_table()["id"].to_pylist())


@pytest.fixture(scope="module")
def aws():
    with AwsStandIn() as cloud, pytest.MonkeyPatch.context() as patch:
        for name, value in cloud.environment().items():
            patch.setenv(name, value)
        cloud.client("s3").create_bucket(Bucket="lake")
        cloud.client("glue").create_database(DatabaseInput={"Name": "shop"})
        yield cloud


@pytest.fixture
def iceberg(aws, tmp_path):
    """Makes a table in Glue, with ids 1 to 3 on one day and 4 to 5 ten days later."""

    def make(location=f"file://{tmp_path}/orders", **properties):
        catalog = GlueCatalog(
            "glue", aws.client("glue"), **{"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"}
        )
        table = catalog.create_table(("shop", tmp_path.name.lower()), load(0, [1]).schema, location)
        table.append(load(0, [1, 2, 3]))
        table.append(load(10, [4, 5]))
        if properties:
            table.transaction().set_properties(properties).commit_transaction()
        return table

    return make


@pytest.fixture
def delta(tmp_path):
    write_deltalake(tmp_path / "orders", load(0, [1, 2, 3]))
    write_deltalake(tmp_path / "orders", load(10, [4, 5]), mode="append")
    return tmp_path / "orders"


def add_deletes(table, patch, content, rows, **more):
    """pyiceberg writes no delete files, so its writer of manifests is made to mark one as such."""
    path = f"{table.location()}/data/deletes.parquet"
    if is_puffin := isinstance(rows, bytes):
        Path(path.removeprefix("file://")).write_bytes(rows)
    else:
        pq.write_table(rows, path.removeprefix("file://"))
    file = DataFile.from_args(
        content=content,
        file_path=path,
        file_format=FileFormat.PUFFIN if is_puffin else FileFormat.PARQUET,
        partition=Record(),
        record_count=len(rows),
        file_size_in_bytes=1,
        **more,
    )
    patch.setattr(ManifestWriterV2, "content", lambda self: ManifestContent.DELETES)
    patch.setattr(snapshot.SnapshotSummaryCollector, "add_file", lambda *_, **__: None)
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(file)


def test_an_iceberg_table_gives_its_live_rows_under_todays_names(iceberg):
    table = iceberg()
    table.delete("id = 2")
    table.update_schema().rename_column("note", "remark").commit()
    table.update_schema().add_column("note", StringType()).commit()

    profile = lakegauge.profile(table.metadata_location)

    assert ids(table.metadata_location) == [1, 3, 4, 5]
    assert (profile.columns["remark"].count, profile.columns["note"].count) == (4, 0)


def test_position_deletes_are_applied_and_do_not_count_for_the_extent(iceberg, monkeypatch):
    table = iceberg()
    [newest] = (task.file.file_path for task in table.scan("id = 5").plan_files())
    rows = pa.table({"file_path": [newest] * 2, "pos": [0, 1]})
    add_deletes(table, monkeypatch, DataFileContent.POSITION_DELETES, rows)

    assert ids(table.metadata_location) == [1, 2, 3]
    assert open_reader(table.metadata_location).extent("at") == (FIRST, FIRST)


def test_a_position_counts_from_the_start_of_its_file_and_not_of_its_batch(iceberg, monkeypatch):
    table = iceberg()
    table.overwrite(load(0, list(range(300_000))))
    [file] = (task.file.file_path for task in table.scan().plan_files())
    rows = pa.table({"file_path": [file] * 2, "pos": [7, 299_000]})
    add_deletes(table, monkeypatch, DataFileContent.POSITION_DELETES, rows)
    assert set(range(300_000)).difference(ids(table.metadata_location)) == {7, 299_000}


def test_an_iceberg_deletion_vector_is_applied_to_its_own_file(iceberg, monkeypatch):
    """Written by hand, as the Puffin specification describes `deletion-vector-v1`."""
    table = iceberg()
    [newest] = (task.file.file_path for task in table.scan("id = 5").plan_files())
    vector = b"\xd1\xd3\x39\x64" + struct.pack("<QI", 1, 0) + BitMap([1]).serialize()
    blob = struct.pack(">I", len(vector)) + vector + struct.pack(">I", zlib.crc32(vector))
    entry = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1}
    entry |= {"offset": 4, "length": len(blob), "properties": {"referenced-data-file": newest}}
    footer = json.dumps({"blobs": [entry]}).encode()
    puffin = b"PFA1" + blob + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1"
    add_deletes(table, monkeypatch, DataFileContent.POSITION_DELETES, puffin)

    assert ids(table.metadata_location) == [1, 2, 3, 4]


def test_nested_columns_keep_their_nulls_through_a_change_of_schema(aws, tmp_path):
    item = pa.struct({"n": pa.int32()})
    rows = {
        "id": pa.array([1, 2, 3], pa.int32()),
        "one": pa.array([{"n": 7}, None, {"n": None}], item),
        "many": pa.array([[{"n": 7}], None, []], pa.list_(item)),
        "named": pa.array([[("a", {"n": 7})], None, []], pa.map_(pa.string(), item)),
        "key": pa.array([bytes(16), None, None], pa.uuid()),
    }
    catalog = GlueCatalog("glue", aws.client("glue"), **{"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"})
    table = catalog.create_table("shop.nested", pa.table(rows).schema, f"file://{tmp_path}")
    table.append(pa.table(rows))
    # pyiceberg itself would write the null list and the null map as empty ones.
    [file] = (task.file.file_path.removeprefix("file://") for task in table.scan().plan_files())
    pq.write_table(pa.table(rows).cast(pq.read_schema(file)), file)
    assert [it.nulls for it in lakegauge.profile(table.metadata_location).columns.values()] == [0, 1, 1, 1, 2]

    with table.update_schema() as change:
        change.update_column("id", LongType()).add_column(("one", "new"), StringType())
        change.rename_column("many.element.n", "m").rename_column("named.value.n", "m")

    with open_reader(table.metadata_location).open() as scan:
        assert scan.to_table().drop_columns("key").to_pydict() == {
            "id": [1, 2, 3],
            "one": [{"n": 7, "new": None}, None, {"n": None, "new": None}],
            "many": [[{"m": 7}], None, []],
            "named": [[("a", {"m": 7})], None, []],
        }


def test_a_file_that_lacks_its_partition_column_gets_the_partitions_value(iceberg):
    table = iceberg()
    table.update_spec().add_identity("at").commit()
    table.overwrite(load(3, [6]))
    [file] = (task.file.file_path.removeprefix("file://") for task in table.scan().plan_files())
    pq.write_table(pq.ParquetFile(file).read(["id", "note"]), file)

    with open_reader(table.metadata_location).open() as scan:
        assert scan.to_table().to_pylist() == load(3, [6]).to_pylist()


def test_equality_deletes_are_refused_by_name(iceberg, monkeypatch):
    table = iceberg()
    add_deletes(table, monkeypatch, DataFileContent.EQUALITY_DELETES, pa.table({"id": [2]}), equality_ids=[1])
    with pytest.raises(SourceError, match="has equality deletes"):
        ids(table.metadata_location)


def test_a_table_in_glue_is_read_from_s3_at_one_snapshot(iceberg):
    table = iceberg("s3://lake/in-glue")
    reader = open_reader("glue://{}/{}?region=us-east-1".format(*table.name()))
    assert ids(reader) == [1, 2, 3, 4, 5]
    table.overwrite(load(20, [6]))
    assert ids(reader.within("at", FIRST, None)) == [1, 2, 3, 4, 5]
    assert ids("glue://{}/{}".format(*table.name())) == [6]
    with pytest.raises(SourceError, match=r"glue://shop/none .*EntityNotFound"):
        ids("glue://shop/none")


def test_a_rest_catalog_is_asked_with_its_token_and_a_tables_properties_run_nothing(iceberg, monkeypatch):
    table = iceberg()
    metadata = json.loads(table.metadata.model_dump_json()) | {"properties": {"py-io-impl": "no.such.Class"}}
    answers = {
        "/api/v1/config": {"defaults": {}, "overrides": {}},
        "/api/v1/namespaces/shop/tables/orders": {"metadata-location": "elsewhere", "metadata": metadata},
    }

    @Request.application
    def catalog(request):
        if request.headers.get("Authorization") != "Bearer sesame":
            return Response('{"error": {"message": "no", "type": "NotAuthorized", "code": 401}}', 401)
        return Response(json.dumps(answers[request.path]))

    server = make_server("127.0.0.1", 0, catalog)
    Thread(target=server.serve_forever, daemon=True).start()
    address = f"iceberg+http://127.0.0.1:{server.port}/api/shop.orders"
    try:
        with pytest.raises(SourceError, match=r"refused the login\. Give the secret iceberg\.token"):
            ids(address)
        monkeypatch.setenv("LAKEGAUGE_ICEBERG_TOKEN", "sesame")
        assert ids(address) == [1, 2, 3, 4, 5]
    finally:
        server.shutdown()
    with pytest.raises(SpecError, match="needs https"):
        ids("iceberg+http://catalog.invalid/shop.orders")


def test_an_iceberg_folder_needs_a_version_hint(iceberg, tmp_path):
    table = iceberg()
    with pytest.raises(SourceError, match="has no version hint"):
        ids(tmp_path / "orders")
    shutil.copy(
        table.metadata_location.removeprefix("file://"), tmp_path / "orders/metadata/v3.metadata.json"
    )
    (tmp_path / "orders/metadata/version-hint.text").write_text("3\n")
    assert ids(tmp_path / "orders") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("format", ["iceberg", "delta"])
def test_a_window_opens_only_its_own_files_and_a_lost_file_is_an_error(format, request, tmp_path):
    table = request.getfixturevalue(format)
    place = table().metadata_location if format == "iceberg" else table
    for file in (tmp_path / "orders").rglob("*.parquet"):
        if pq.read_table(file).num_rows == 3:
            file.unlink()

    later = open_reader(place).within("AT", FIRST + timedelta(days=10), FIRST + timedelta(days=11))

    assert ids(later.select(["id"])) == [4, 5]
    assert ids(later.within("at", None, FIRST + timedelta(days=10))) == []
    around = [(None, FIRST - timedelta(days=5)), (FIRST + timedelta(days=5), None)]
    assert ids(open_reader(place).within_any("at", around)) == [4, 5]
    with pytest.raises(SourceError, match=r"cannot be read|could not be read"):
        ids(place)


def test_a_delta_table_gives_its_live_rows_at_one_version(delta):
    DeltaTable(delta).delete("id = 2")
    reader = open_reader(delta)
    assert ids(reader) == [1, 3, 4, 5]
    write_deltalake(delta, load(20, [6]).append_column("new", [[1]]), mode="overwrite", schema_mode="merge")
    assert (ids(reader), reader.extent("at")) == ([1, 3, 4, 5], (FIRST, FIRST + timedelta(days=10)))
    assert ids(delta) == [6]


def test_a_deletion_vector_is_applied(delta):
    """Written by hand, as the section "Deletion Vector Format" of Delta's protocol describes it."""
    actions = map(json.loads, (delta / "_delta_log/00000000000000000000.json").read_text().splitlines())
    [file] = (action["add"] for action in actions if "add" in action)
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + BitMap([1]).serialize()
    framed = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (delta / "vector.bin").write_bytes(framed)
    vector = {"storageType": "p", "pathOrInlineDv": (delta / "vector.bin").as_uri(), "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    features = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    commit = [
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"remove": {"path": file["path"], "dataChange": True, "deletionTimestamp": 1}},
        {"add": file | {"deletionVector": vector}},
    ]
    (delta / "_delta_log/00000000000000000002.json").write_text("\n".join(map(json.dumps, commit)))

    assert ids(delta) == [1, 3, 4, 5]
    assert ids(open_reader(delta).within("at", FIRST, FIRST + timedelta(days=1))) == [1, 3]


def test_a_delta_feature_that_the_library_lacks_is_refused_by_name(delta):
    features = {"readerFeatures": ["telepathy"], "writerFeatures": ["telepathy"]}
    commit = {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}
    (delta / "_delta_log/00000000000000000002.json").write_text(json.dumps(commit))
    with pytest.raises(SourceError, match="telepathy"):
        ids(delta)


def test_a_dataset_judges_the_windows_of_a_partitioned_delta_table_in_s3(aws, tmp_path, monkeypatch):
    days = [date(2024, 3, 1), date(2024, 3, 2), date(2024, 3, 2)]
    write_deltalake(tmp_path / "t", pa.table({"day": days, "price": [5, 7, -1]}), partition_by="day")
    for file in filter(Path.is_file, (tmp_path / "t").rglob("*")):
        aws.client("s3").upload_file(str(file), "lake", str(file.relative_to(tmp_path)))
    checks = [{"column": "price", "between": [0, None]}]
    monitor = {
        "source": {"path": "s3://lake/t", "format": "delta"},
        "window": {"column": "day"},
        "checks": checks,
    }
    monkeypatch.chdir(tmp_path)
    project = lakegauge.Project({"datasets": {"prices": {"monitor": monitor}}})

    verdicts = project.backfill("prices", days[0], days[1])

    assert [(each.rows, each.status) for each in verdicts] == [(1, "passed"), (2, "failed")]
    assert {"deltalake", "s3fs"} <= {*libraries(project.spec)}
    assert "pyiceberg" not in libraries(project.spec)
    with pytest.raises(SourceError, match="with format delta or iceberg"):
        ids("s3://lake/t")


def test_a_delta_table_is_found_by_its_file_url(delta):
    assert ids(f"{delta.rename(delta.with_name('my orders')).as_uri()}?format=delta") == [1, 2, 3, 4, 5]
