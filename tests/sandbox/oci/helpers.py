from contextlib import contextmanager

import pytest
from oci.exceptions import ServiceError

from lakegauge_sandbox.oci.tenancy import COMPARTMENT

HERE = f"in compartment id {COMPARTMENT}"


@contextmanager
def refused(status, code):
    with pytest.raises(ServiceError) as raised:
        yield raised
    assert (raised.value.status, raised.value.code) == (status, code)


def policy(*statements, name="test"):
    return {
        "compartmentId": COMPARTMENT,
        "name": name,
        "description": "A test.",
        "statements": list(statements),
    }
