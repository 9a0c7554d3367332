import json
import logging

import pytest

from lakegauge.log import OUTCOMES
from lakegauge_sandbox.oci import OciStandIn
from tests.runtime.handlers.stack import Stack


@pytest.fixture
def oci(tmp_path, monkeypatch):
    with OciStandIn(tmp_path / "oci") as stand_in:
        for name, value in stand_in.environment().items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")  # Or each call searches the environment for one.
        yield stand_in


@pytest.fixture
def deploy(oci):
    return lambda datasets, harvested=True, **more: Stack(
        oci, {"datasets": datasets, **more}, harvested=harvested
    )


@pytest.fixture
def table(tmp_path):
    """A file that passes its monitor until a row has no amount."""

    class Table:
        path = tmp_path / "sales.csv"

        @property
        def monitor(self):
            checks = [{"column": "amount", "nulls": {"max": 0}, "where": "id >= 0"}]
            return {"source": {"path": str(self.path)}, "checks": checks}

        def fill(self, *amounts):
            self.path.write_text("id,amount\n" + "".join(f"{i},{each}\n" for i, each in enumerate(amounts)))

    Table().fill(1, 2, 3)
    return Table()


@pytest.fixture
def sales(deploy, table):
    """One monitored entity in a declared folder, both loaded by one task."""
    after = {"pipeline": "load"}
    return deploy(
        {
            "schema": {"catalog": "ADW/DWH", "after": after},
            "sales": {"catalog": "ADW/DWH/SALES", "after": after, "monitor": table.monitor},
        }
    )


@pytest.fixture
def logged(caplog):
    caplog.set_level(logging.INFO, OUTCOMES.name)
    return lambda: [json.loads(each.message) for each in caplog.records if each.name == OUTCOMES.name]
