import pytest

from lakegauge.errors import SpecError
from lakegauge.spec.documents import validate
from lakegauge.spec.sources import Source, parse_size


@pytest.mark.parametrize(
    ("given", "size"),
    [
        (10240, 10 * 2**20),
        ("10240", 10 * 2**20),
        ("10 MiB", 10 * 2**20),
        ("1.5gb", 1_500_000_000),
        ("9 B", 9),
    ],
)
def test_a_bare_size_is_in_kib(given, size):
    assert parse_size(given) == size


@pytest.mark.parametrize("given", [0, -1, "", "ten", "10 MiBs", True])
def test_what_is_no_size_is_refused(given):
    with pytest.raises(SpecError, match="is no size"):
        parse_size(given)


def test_a_size_is_the_same_after_being_stored():
    source = Source(table="t", partition_by="id", partition_size=3)
    assert Source.model_validate_json(source.model_dump_json()).partition_size == 3072


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"path": "a.csv", "table": "t"}, "exactly one"),
        ({"path": "a.csv", "partition_by": "id"}, "partition_by goes with a table"),
        ({"table": "t", "encoding": "cp1252"}, "encoding goes with a path"),
        ({"table": "t", "partitions": 4}, "need partition_by"),
        ({"path": "a.csv", "encoding": "morse"}, "unknown encoding"),
    ],
)
def test_keys_that_do_not_go_together(keys, message):
    with pytest.raises(SpecError, match=message):
        validate(Source, keys, "monitor.yaml")
