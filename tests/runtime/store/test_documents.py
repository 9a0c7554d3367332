"""One contract for both stores."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from lakegauge.cloud.buckets import Bucket
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.errors import ConflictError, RefusedError
from lakegauge.errors import FormatError
from lakegauge.status.record import Record
from lakegauge.store.documents import Document
from lakegauge.store.folder import Folder
from lakegauge_sandbox.oci.tenancy import NAMESPACE


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    if request.param == "folder":
        return Folder(tmp_path / "store")
    request.getfixturevalue("oci").storage.add_bucket("data")
    return Bucket(Clients(), NAMESPACE, "data")


def counted(record):
    return replace(record, alerts_raised=record.alerts_raised + 1)


def test_a_swap_needs_the_current_version(store):
    assert store.read("a/b") is None
    first = store.swap("a/b", b"1", None)
    second = store.swap("a/b", b"2", first)

    for stale in (None, first):
        with pytest.raises(ConflictError):
            store.swap("a/b", b"3", stale)
    assert store.read("a/b")[:2] == (b"2", second)


def test_no_concurrent_update_is_lost(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Document(store, "r", Record).update(counted), range(20)))

    assert Document(store, "r", Record).read().alerts_raised == 20


def test_a_document_never_trusts_what_it_wrote_earlier(store):
    mine = Document(store, "r", Record)
    mine.update(counted)
    Document(store, "r", Record).update(counted)

    assert mine.update(lambda record: replace(record, alerts_raised=1)).alerts_raised == 1
    assert Document(store, "r", Record).read().alerts_raised == 1


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"{}", b'{"version": "1"}', b'{"version": 1, "refreshed_at": "2026-01-01T00:00"}']
)
def test_damage_is_named_and_never_overwritten(tmp_path, content):
    (tmp_path / "r").write_bytes(content)

    with pytest.raises(FormatError, match="r is damaged"):
        Document(Folder(tmp_path), "r", Record).update(counted)
    assert (tmp_path / "r").read_bytes() == content


def test_forbidden_is_not_taken_for_absent(oci, monkeypatch):
    oci.storage.add_bucket("data")
    for name, value in oci.principal_environment().items():
        monkeypatch.setenv(name, value)

    with pytest.raises(RefusedError, match="manage objects"):
        Bucket(Clients(), NAMESPACE, "data").read("r")
