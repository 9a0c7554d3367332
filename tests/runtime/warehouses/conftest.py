import pytest

from lakegauge_sandbox.adw import AdwStandIn


@pytest.fixture(scope="module")
def adw(tmp_path_factory):
    with AdwStandIn(tmp_path_factory.mktemp("adw")) as stand_in:
        yield stand_in
