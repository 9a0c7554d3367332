from tests.runtime.handlers.conftest import oci

__all__ = ["oci"]
