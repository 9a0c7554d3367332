"""Pulumi's oci provider. The tenancy lives in the daemon, so every call goes there."""

import os
from pathlib import Path

from lakegauge_sandbox.control import PROJECT_VARIABLE, connect
from lakegauge_sandbox.plugins.provider import serve
from lakegauge_sandbox.project import Project

if __name__ == "__main__":
    serve("pulumi-oci", connect(Project(Path(os.environ[PROJECT_VARIABLE])), "oci_provider"))
