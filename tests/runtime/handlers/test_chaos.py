from tests.benchmarks.chaos import weather


def test_one_calm_sweep_after_a_storm_leaves_the_catalog_true(oci, tmp_path):
    tally, untruths = weather(oci, tmp_path, events=100, datasets=10, seed=1)

    assert untruths == []
    assert tally["killed"] > 0
    assert tally["faults"] > tally["cloud calls"] / 10
