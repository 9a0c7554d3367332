"""What the first release stored. Later ones must pass this with the files as they are."""

import json
from pathlib import Path

import pytest

from lakegauge.spec.manifest import Manifest
from lakegauge.status.history import History
from lakegauge.status.record import Record
from lakegauge.store.documents import Document
from lakegauge.store.folder import Folder

STORED = Folder(Path(__file__).parent / "formats")


def facts(value, path=()):
    """Each value with its path. A later release may add some and raise the version, but lose none."""
    if not isinstance(value, dict | list):
        return set() if path == ("version",) else {(path, value)}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {fact for key, member in members for fact in facts(member, (*path, key))}


def lost(name, rewritten):
    return facts(json.loads(STORED.read(name).content)) - facts(json.loads(rewritten))


@pytest.mark.parametrize(("name", "kind"), [("record-1.json", Record), ("history-1.json", History)])
def test_a_document_opens_whole(tmp_path, name, kind):
    Document(Folder(tmp_path), name, kind).update(lambda _: Document(STORED, name, kind).read())

    assert not lost(name, (tmp_path / name).read_bytes())


def test_a_manifest_opens_whole():
    manifest = Manifest.from_json(STORED.read("manifest-1.json").content)

    assert not lost("manifest-1.json", manifest.to_json())
