import os
import pty
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from lakegauge.engines import run_folds
from lakegauge.engines.folding import even_batches
from lakegauge.errors import SourceError, SpecError
from lakegauge.metrics import ProfileFold
from lakegauge.readers import Scan
from tests.runtime.engines.sources import (
    Part,
    batch_sizes,
    mixed_table,
    most_at_once,
    profile_scan,
    scan_of,
    unreadable,
)


@pytest.fixture
def threads():
    """Sets how many cores the engine believes that it has."""
    before = pa.cpu_count()
    yield pa.set_cpu_count
    pa.set_cpu_count(before)


def test_every_run_gives_the_same_bytes_whatever_the_threads_do(threads):
    scan, rng, stored = scan_of(mixed_table(90_000), 6), np.random.default_rng(0), set()

    for count in (1, 2, 5, 8):
        threads(count)
        delayed = [replace(part, pause=rng.random() / 20) for part in scan.partitions]
        stored.add(profile_scan(replace(scan, partitions=delayed)).to_bytes())

    assert len(stored) == 1


def test_the_size_of_a_readers_batches_changes_no_byte():
    table = mixed_table(300_000)

    assert (
        len({profile_scan(scan_of(table, 1, piece_rows=rows)).to_bytes() for rows in (997, 65_536, 131_072)})
        == 1
    )


def test_all_folds_share_one_scan(tmp_path):
    scan = scan_of(mixed_table(100), 3, log=tmp_path / "log")

    profile, *states = run_folds(
        scan, [ProfileFold.of(scan.schema, [("id", "score")], "small"), len, batch_sizes]
    )

    assert (profile.rows, states) == (100, [100, (33, 33, 34)])
    assert (tmp_path / "log").read_text().count("+") == 3


@pytest.mark.parametrize(("cap", "expected"), [(None, 4), (2, 2), (1, 1)])
def test_partitions_are_read_on_every_core_up_to_the_sources_cap(threads, tmp_path, cap, expected):
    threads(4)

    run_folds(scan_of(mixed_table(80), 8, cap, pause=0.1, log=tmp_path / "log"), [len])

    assert most_at_once(tmp_path / "log") == expected


@pytest.mark.parametrize("parts", [0, 3])
def test_a_source_with_no_rows_still_has_its_columns(parts):
    profile, rows = run_folds(scan_of(mixed_table(0), parts), [ProfileFold(), len])

    assert (rows, profile.rows, list(profile.columns)) == (0, 0, ["id", "score", "small", "code"])


def test_a_failing_partition_ends_the_scan(threads, tmp_path):
    threads(2)
    table = mixed_table(10)
    scan = Scan(table.schema, [unreadable, *[Part(table, log=tmp_path / "log")] * 50])

    with pytest.raises(SourceError, match="part-7 is damaged"):
        run_folds(scan, [len])
    assert not (tmp_path / "log").exists() or (tmp_path / "log").read_text().count("+") <= 2


def test_a_failure_stops_a_neighbour_that_would_never_end(threads):
    threads(2)
    [batch] = pa.table({"x": np.arange(100_000)}).to_batches()

    def endless():
        while True:
            yield batch

    for partitions in ([unreadable, endless], [endless, unreadable]):
        with pytest.raises(SourceError, match="part-7 is damaged"):
            run_folds(Scan(batch.schema, partitions), [len])


def test_long_values_make_batches_shorter():
    piece = pa.record_batch({"essay": ["x" * 2**20] * 8})

    sizes = [len(batch) for batch in even_batches([piece] * 64, piece.schema)]

    assert sum(sizes) == 512
    assert max(sizes) <= 128


def test_a_wide_row_group_is_folded_whole_and_small_pieces_are_joined():
    group = pa.record_batch([pa.nulls(100_000)] * 1_000, [f"c{n}" for n in range(1_000)])

    def sizes(pieces):
        return [len(batch) for batch in even_batches(pieces, group.schema)]

    assert sizes([group, group]) == [100_000, 100_000]
    assert sizes([group[:20_000]] * 2) == [32_768, 7_232]


def test_an_unknown_engine_is_refused():
    with pytest.raises(SpecError, match=r"There is no engine 'dsk'\. Did you mean 'dask'"):
        run_folds(scan_of(mixed_table(1), 1), [len], "dsk")


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    script = "import lakegauge, pyarrow; lakegauge.profile(pyarrow.table({'x': range(1234)}))"

    subprocess.run([sys.executable, "-c", script], stderr=terminal, env={"TERM": "xterm"}, check=True)

    assert b"1,234 rows" in os.read(screen, 2**16)


def test_there_is_silence_elsewhere(capfd):
    profile_scan(scan_of(mixed_table(10), 2))

    assert capfd.readouterr() == ("", "")
