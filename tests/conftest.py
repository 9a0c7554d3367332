import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No library may look for a real cloud, its metadata service or the developer's own credentials.
for name in [
    name
    for name in os.environ
    if name.startswith(("AWS_", "OCI_", "LAKEGAUGE_", "OPENLINEAGE_", "SNOWFLAKE_"))
]:
    del os.environ[name]
os.environ.update(
    AWS_CONFIG_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    OCI_CONFIG_FILE=os.devnull,
    TF_HOME_OVERRIDE=os.devnull,
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public reference data, which is kept beside the repository and not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public reference data is not beside this checkout")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test asks for a warehouse as a fixture, or by its name as a parameter."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = {*item.fixturenames, *(each for each in parameters if isinstance(each, str))}
        if names & {"adw", "postgres", "redshift", "snowflake"}:
            item.add_marker("server")
