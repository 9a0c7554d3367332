import os
import signal
import subprocess
import time

import pytest

from tests.sandbox.projects import SANDBOX, copy_project, processes_of


def runs_a_provider(project):
    return any(
        "lakegauge_sandbox.plugins.oci" in (each.info["cmdline"] or ()) for each in processes_of(project)
    )


def runs_the_daemon(project):
    return any("lakegauge_sandbox.daemon" in (each.info["cmdline"] or ()) for each in processes_of(project))


@pytest.mark.parametrize(
    ("number", "is_time"), [(signal.SIGTERM, runs_the_daemon), (signal.SIGINT, runs_a_provider)]
)
def test_a_demo_that_is_stopped_leaves_no_process(tmp_path, number, is_time):
    project = copy_project(tmp_path)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([SANDBOX, "demo"], cwd=project.root, start_new_session=True, **pipes) as demo:
        while demo.poll() is None and not is_time(project):
            time.sleep(0.2)
        os.killpg(demo.pid, number)  # as a terminal does
        printed, _ = demo.communicate()

    assert demo.returncode == 130, printed
    assert "Traceback" not in printed
    assert not processes_of(project)
