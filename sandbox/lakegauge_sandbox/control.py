"""Starting, reaching and stopping the daemon that holds a project's stand-ins."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import Any, TextIO

from lakegauge.errors import LakegaugeError
from lakegauge_sandbox.processes import end_session
from lakegauge_sandbox.project import Project

PROJECT_VARIABLE = "LAKEGAUGE_SANDBOX"
SECONDS_TO_STOP = 20
# Many images turn bytecode files off, and then each plugin would compile the SDKs anew, for seconds.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


def address_file(project: Project) -> Path:
    """Written by the daemon once it serves. It ends when this file is deleted."""
    return project.run / "daemon.json"


def start(project: Project, *, outlive_caller: bool) -> None:
    """Every start is afresh, because the clouds are in memory and Pulumi's state must agree with them."""
    project.sandbox.mkdir(exist_ok=True)
    (project.sandbox / ".gitignore").write_text("*\n")
    log = project.sandbox / "daemon.log"
    with _lock_file(project).open("a") as lock:
        if not _acquire(lock, fcntl.LOCK_EX):
            raise LakegaugeError("This project's sandbox is up already. `lakegauge-sandbox down` ends it.")
        shutil.rmtree(project.run, ignore_errors=True)
        project.backend.mkdir(parents=True)
        owner = [] if outlive_caller else [str(os.getpid())]
        with log.open("w") as output:
            daemon = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "lakegauge_sandbox.daemon", *owner],
                cwd=project.root,
                env=os.environ | KEEP_BYTECODE,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno()],  # the daemon holds the lock for as long as it lives
                start_new_session=True,
            )
        lock.truncate(0)
        lock.write(str(daemon.pid))
    try:
        while not address_file(project).exists():
            if daemon.poll() is not None:
                cause = log.read_text().strip().rpartition("\n")[2]
                raise LakegaugeError(f"The sandbox did not start: {cause} See {log}.")
            time.sleep(0.05)
    except BaseException:
        end_session(daemon.pid)
        raise


def is_up(project: Project) -> bool:
    if not _lock_file(project).exists():
        return False
    with _lock_file(project).open() as lock:
        return not _acquire(lock, fcntl.LOCK_SH)


def stop(project: Project) -> None:
    if not is_up(project):
        return
    daemon = int(_lock_file(project).read_text())
    os.kill(daemon, signal.SIGTERM)
    deadline = time.monotonic() + SECONDS_TO_STOP
    while is_up(project) and time.monotonic() < deadline:
        time.sleep(0.05)
    end_session(daemon)


def connect(project: Project, name: str) -> Any:
    """A proxy for one of the objects that the daemon serves."""
    if not (is_up(project) and address_file(project).exists()):
        raise LakegaugeError("This project's sandbox is not up. Start it with `lakegauge-sandbox up`.")
    daemon = json.loads(address_file(project).read_text())
    BaseManager.register(name)
    manager = BaseManager(tuple(daemon["address"]), bytes.fromhex(daemon["key"]))
    manager.connect()
    return getattr(manager, name)()


def _lock_file(project: Project) -> Path:
    return project.sandbox / "daemon.lock"


def _acquire(lock: TextIO, mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
