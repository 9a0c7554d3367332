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
