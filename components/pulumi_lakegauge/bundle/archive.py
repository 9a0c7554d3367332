"""Building the function's ZIP. The same inputs give the same bytes, which are cached."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from uv import find_uv_bin

from lakegauge.errors import LakegaugeError
from lakegauge.spec import Spec
from pulumi_lakegauge.bundle import contents
from pulumi_lakegauge.bundle.platforms import Platform
from pulumi_lakegauge.mocked import is_mocked

HANDLER = "func.handler"
MAX_BYTES = 250_000_000

_ENTRY_POINT = b"from lakegauge.handlers.function import handler  # noqa: F401\n"
_HERE = Path(__file__).parent
_LOCK = _HERE.parent / "requirements.lock"
_MAX_CACHED_OF_A_KIND = 8  # of library ZIPs, and of whole ones

Member = tuple[str, bytes]


@dataclass(frozen=True)
class Bundle:
    path: Path
    """Its name is a hash of all that went into it."""
    platform: Platform


def build_bundle(spec: Spec, platform: Platform) -> Bundle:
    """Build the ZIP for a spec.

    The libraries take nearly all of the time, so they are cached apart from lakegauge's own code.
    """
    libraries = contents.libraries(spec)
    if is_mocked():
        return Bundle(Path(f"function-{_hash(map(str.encode, libraries))}.zip"), platform)
    recipe = [file.read_bytes() for file in (_LOCK, *sorted(_HERE.glob("*.py")))]
    libraries_zip = f"libraries-{_hash([*recipe, repr((libraries, platform)).encode()])}.zip"
    own_code = [
        ("function/func.py", _ENTRY_POINT),
        *_members(Path(str(files("lakegauge"))), "python/lakegauge"),
    ]

    def assemble(archive: Path) -> None:
        shutil.copyfile(
            _cached(libraries_zip, lambda empty: _add_libraries(empty, libraries, platform)), archive
        )
        _append(archive, own_code)

    inputs = [libraries_zip.encode(), *(part for name, data in own_code for part in (name.encode(), data))]
    path = _cached(f"function-{_hash(inputs)}.zip", assemble)
    if (size := path.stat().st_size) > MAX_BYTES:
        raise LakegaugeError(
            f"The function's ZIP is {size / 1e6:.0f} MB, and OCI Functions takes {MAX_BYTES / 1e6:.0f} MB. "
            f"It holds {', '.join(libraries)}. Split the spec over two stacks."
        )
    return Bundle(path, platform)


def _add_libraries(archive: Path, libraries: list[str], platform: Platform) -> None:
    folder, excludes = archive.with_name("libraries"), archive.with_name("excludes.txt")
    excludes.write_text("\n".join(contents.NEVER_IMPORTED))
    target = ["--python-version", platform.python, "--python-platform", platform.wheels]
    command = [
        *(find_uv_bin(), "pip", "install", "--quiet", "--only-binary", ":all:", "--target", str(folder)),
        *("--python", sys.executable, *([] if platform.is_host else target)),
        *("--constraints", _LOCK.name, "--excludes", excludes.name, *libraries),
    ]
    # uv splits these two options at spaces, so their files are named from the working folder.
    shutil.copy(_LOCK, archive.parent)
    done = subprocess.run(command, cwd=archive.parent, capture_output=True, text=True)
    if done.returncode:
        raise LakegaugeError(
            f"The function's libraries could not be fetched. uv said:\n{done.stderr.strip()}"
        )
    _append(archive, _members(folder, "python"))


def _members(folder: Path, prefix: str) -> Iterator[Member]:
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()):
        if contents.is_shipped(name):
            yield f"{prefix}/{name}", (folder / name).read_bytes()


def _append(archive: Path, members: Iterable[Member]) -> None:
    with zipfile.ZipFile(archive, "a") as zipped:
        for name, data in members:
            entry = zipfile.ZipInfo(name)  # dated 1980, whatever the file's own time
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            zipped.writestr(entry, data, zipfile.ZIP_DEFLATED)


def _hash(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:20]


def _cached(name: str, write: Callable[[Path], None]) -> Path:
    """A file appears in the cache whole or not at all, so that several stacks can build at once."""
    cache = Path(os.environ.get("LAKEGAUGE_CACHE") or "~/.cache/lakegauge").expanduser().resolve()
    path = cache / name
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        by_last_use = sorted(cache.glob(f"{name.partition('-')[0]}-*.zip"), key=os.path.getmtime)
        for stale in by_last_use[: 1 - _MAX_CACHED_OF_A_KIND]:
            stale.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            write(Path(scratch, name))
            Path(scratch, name).replace(path)
    path.touch()
    return path
