"""Where a stack deploys, and whom it tells."""

from lakegauge.spec.base import Model, Ocid, Region


class Oci(Model):
    tenancy: Ocid
    compartment: Ocid
    subnet: Ocid
    catalog: Ocid
    home_region: Region | None = None
    vault: Ocid | None = None
    key: Ocid | None = None
    nsgs: tuple[Ocid, ...] = ()
    catalog_namespace: str = "Custom Properties"


class Aws(Model):
    region: Region


class Alerts(Model):
    email: tuple[str, ...] = ()
