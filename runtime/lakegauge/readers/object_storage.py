"""OCI Object Storage as an fsspec filesystem."""

from typing import Any

from ocifs import OCIFileSystem

from lakegauge.cloud.clients import Clients


class ObjectStorage(OCIFileSystem):  # type: ignore[misc]
    """ocifs on lakegauge's client. Left to itself, it would try instance metadata for credentials."""

    cachable = False

    def connect(self, refresh: bool = True) -> Any:
        import oci

        if isinstance(self.config, str):
            self.config = oci.config.from_file(self.config, self.profile or oci.config.DEFAULT_PROFILE)
        given = self.config if self.config or self._signer else None
        clients = Clients(given, self._signer, region=self.region)
        self.oci_client = clients.get("object_storage.ObjectStorageClient")
        return self.oci_client
