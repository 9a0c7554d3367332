import json
import sys

import pytest

from lakegauge.cli import main
from lakegauge_sandbox.oci import OciStandIn


@pytest.fixture
def oci(tmp_path, monkeypatch):
    with OciStandIn(tmp_path / "oci") as stand_in:
        for name, value in stand_in.environment().items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def lakegauge(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives its exit code and its JSON or its message."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["lakegauge", *map(str, arguments), "--json"])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return ended.value.code or 0, json.loads(out) if out else err

    return command
