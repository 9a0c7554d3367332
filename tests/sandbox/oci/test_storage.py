import pytest
from oci.object_storage import ObjectStorageClient

from lakegauge_sandbox.oci.tenancy import NAMESPACE
from tests.sandbox.oci.helpers import HERE, refused


@pytest.fixture
def objects(oci):
    oci.storage.add_bucket("data")
    return oci.client(ObjectStorageClient)


@pytest.mark.parametrize("name", ["a.json", "status/a b/ü%2F.json", "a//b/"])
def test_an_object_comes_back_under_its_name(oci, objects, name):
    objects.put_object(NAMESPACE, "data", name, b"\x00\xff")

    assert objects.get_object(NAMESPACE, "data", name).data.content == b"\x00\xff"
    assert objects.head_object(NAMESPACE, "data", name).headers["content-length"] == "2"
    assert oci.storage.contents("data") == {name: b"\x00\xff"}


def test_conditional_writes_let_one_of_two_writers_win(objects):
    etag = objects.put_object(NAMESPACE, "data", "a", b"1", if_none_match="*").headers["etag"]
    with refused(412, "IfNoneMatchFailed"):
        objects.put_object(NAMESPACE, "data", "a", b"2", if_none_match="*")

    objects.put_object(NAMESPACE, "data", "a", b"3", if_match=etag)
    with refused(412, "IfMatchFailed"):
        objects.put_object(NAMESPACE, "data", "a", b"4", if_match=etag)
    with refused(412, "IfMatchFailed"):
        objects.delete_object(NAMESPACE, "data", "a", if_match=etag)

    assert objects.get_object(NAMESPACE, "data", "a").data.content == b"3"


def test_a_range_of_an_object(oci, objects):
    oci.storage.put("data", "a", b"0123456789")

    assert objects.get_object(NAMESPACE, "data", "a", range="bytes=2-4").data.content == b"234"


def test_listings_are_sorted_paged_and_folded_at_the_delimiter(oci, objects):
    for name in ["p/c", "p/a", "p/d/1", "p/b", "q"]:
        oci.storage.put("data", name, b"x")

    first = objects.list_objects(NAMESPACE, "data", prefix="p/", limit=2).data
    rest = objects.list_objects(
        NAMESPACE, "data", prefix="p/", start=first.next_start_with, delimiter="/"
    ).data

    assert [(each.name, each.size) for each in first.objects] == [("p/a", None), ("p/b", None)]
    assert ([each.name for each in rest.objects], rest.prefixes, rest.next_start_with) == (
        ["p/c"],
        ["p/d/"],
        None,
    )


def test_a_forbidden_bucket_looks_absent_but_a_missing_object_says_so(oci, objects, client_with):
    oci.storage.add_bucket("other")
    reader = client_with(ObjectStorageClient, f"read objects {HERE} where target.bucket.name = 'data'")

    with refused(404, "ObjectNotFound"):
        reader.get_object(NAMESPACE, "data", "a")
    with refused(404, "BucketNotFound"):
        reader.get_object(NAMESPACE, "other", "a")
    with refused(404, "BucketNotFound"):
        reader.put_object(NAMESPACE, "data", "a", b"")


def test_use_overwrites_but_does_not_create(oci, objects, client_with):
    oci.storage.put("data", "old", b"1")
    user = client_with(ObjectStorageClient, f"use objects {HERE}")

    user.put_object(NAMESPACE, "data", "old", b"2")
    with refused(404, "BucketNotFound"):
        user.put_object(NAMESPACE, "data", "new", b"2")

    assert oci.storage.contents("data") == {"old": b"2"}
