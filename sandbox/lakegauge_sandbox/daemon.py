"""The background process: it holds the stand-ins, and serves them to whoever can read its key."""

import json
import os
import secrets
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.managers import BaseManager
from pathlib import Path

from lakegauge.extras import needs_extra
from lakegauge_sandbox.control import address_file
from lakegauge_sandbox.processes import interrupt_on_termination
from lakegauge_sandbox.project import Project

with needs_extra("sandbox"):
    from lakegauge_sandbox.clouds import running_clouds
    from lakegauge_sandbox.oci.provider import OciProvider


def serve(project: Project, owner: int | None) -> None:
    """Runs until it is told to stop, its folder is deleted, or its owner is gone."""
    with running_clouds(project) as clouds:
        BaseManager.register("clouds", lambda: clouds)
        BaseManager.register("oci_provider", lambda: OciProvider(clouds.oci))
        key = secrets.token_bytes()
        server = BaseManager(("127.0.0.1", 0), key).get_server()
        threading.Thread(target=server.serve_forever, daemon=True).start()

        draft = project.run / "daemon.draft"
        draft.touch(0o600)
        draft.write_text(json.dumps({"address": server.address, "key": key.hex()}))
        draft.rename(address_file(project))
        while address_file(project).exists() and owner in (None, os.getppid()):
            time.sleep(0.5)


if __name__ == "__main__":
    interrupt_on_termination()
    with suppress(KeyboardInterrupt):
        serve(Project(Path.cwd()), int(sys.argv[1]) if sys.argv[1:] else None)
