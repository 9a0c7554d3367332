import resource
import signal
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import lakegauge
from lakegauge.gauging.buckets import count_repeats
from lakegauge.gauging.scan.folds import SpillKeys
from lakegauge.readers.spill import Spill


def test_spilled_keys_have_no_file_name_to_outlive_the_process_and_are_not_in_clear(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table = pa.table({"email": ["someone@corp.example"]})
    with closing(Spill()) as spill:
        block = spill.write(table)
        [handle] = [fd for fd in Path("/proc/self/fd").iterdir() if fd.resolve().parent == tmp_path]
        on_disk = handle.read_bytes()
        assert (list(tmp_path.iterdir()), len(on_disk)) == ([], block.size)
        assert b"corp" not in on_disk
        assert spill.read(block) == table


def test_keys_too_many_for_memory_are_counted_bucket_by_bucket(monkeypatch):
    monkeypatch.setattr("lakegauge.gauging.buckets.BYTES_IN_MEMORY", 2**14)
    ids = np.random.default_rng(0).integers(0, 30_000, 20_000)
    table = pa.table({"id": ids, "text": ids.astype(str)})
    with closing(Spill()) as spill:
        fold = SpillKeys(("id", "text"), spill)
        assert count_repeats(spill, fold(table[:7_000]) + fold(table[7_000:])) == 20_000 - len(set(ids))


@contextmanager
def files_limited_to(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_spill_that_fails_names_its_cause():
    table = pa.table({"id": np.random.default_rng(0).random(200_000)})
    with pytest.raises(lakegauge.LakegaugeError, match=r"File too large.*TMPDIR"), files_limited_to(2**20):
        lakegauge.check(table, [{"unique": "id"}])
