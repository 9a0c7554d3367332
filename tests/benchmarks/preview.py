"""How a first `pulumi preview` with the policy pack grows from 5 datasets to 500, against the sandbox.

python -m tests.benchmarks.preview
"""

import re
import tempfile
import time
from pathlib import Path

import yaml

from tests.sandbox.projects import running_sandbox


def preview(project, datasets):
    file = project.root / "stacks/local.yaml"
    spec = yaml.safe_load(file.read_text())
    one = {"after": {"pipeline": "load_dwh"}, "monitor": "monitors/flights.yaml"}
    spec["datasets"] = {f"d{n}": one | {"catalog": f"ADW/ADWUSER01/T{n}"} for n in range(datasets)}
    file.write_text(yaml.safe_dump(spec))
    start = time.perf_counter()
    shown = project.pulumi("preview", "--policy-pack", "policies")
    return time.perf_counter() - start, re.search(r"(\d+) to create", shown)[1]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_sandbox(Path(folder)) as project:
        preview(project, 5)  # builds the ZIP
        for datasets in (5, 500):
            seconds, resources = min(preview(project, datasets) for _ in range(3))
            print(f"{datasets:3} datasets: {resources} resources, {seconds:.1f} s")
