"""Where a stack deploys, and whom it tells."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lakegauge.spec.base import BucketName, Model, Ocid, Region, matching

OciService = Literal["vault", "catalog", "pipelines", "sources", "storage", "alerts"]


def _ocid_of(*kinds: str) -> AfterValidator:
    return matching(rf"ocid1\.({'|'.join(kinds)})\..+", f"give an OCID that starts with 'ocid1.{kinds[0]}.'.")


Compartment = Annotated[Ocid, _ocid_of("compartment", "tenancy")]
CatalogName = Annotated[
    str,
    matching(
        r"""[^&<>"'/\\=;\x00-\x1f]{1,255}""",
        "a name in the catalog has at most 255 characters, and none of & < > \" ' / \\ = ;.",
    ),
]
Email = Annotated[str, matching(r"[^@\s]+@[^@\s]+\.[^@\s]+", "give one e-mail address.")]


class Compartments(Model):
    """The services that live outside the stack's own compartment."""

    vault: Compartment | None = None
    """Of the vault and its secrets."""
    catalog: Compartment | None = None
    """Of the Data Catalog."""
    pipelines: Compartment | None = None
    """Of the Data Integration workspaces."""
    sources: Compartment | None = None
    """Of the buckets that datasets read or wait on."""
    storage: Compartment | None = None
    """Of the code and data buckets."""
    alerts: Compartment | None = None
    """Of the topic and the alarms."""


class Oci(Model):
    tenancy: Annotated[Ocid, _ocid_of("tenancy")]
    """The tenancy's OCID."""
    compartment: Compartment
    """The OCID of the compartment in which the stack makes its resources."""
    subnet: Annotated[Ocid, _ocid_of("subnet")]
    """Where the function runs. It must reach the warehouses and OCI's own services."""
    catalog: Annotated[Ocid, _ocid_of("datacatalog")]
    """The OCID of the Data Catalog that shows the statuses."""
    catalog_namespace: CatalogName = "Custom Properties"
    """The namespace of the catalog's properties. Stacks that share a catalog each need their own."""
    compartments: Compartments = Compartments()
    """The services that live in other compartments."""
    home_region: Region | None = None
    """Where IAM is written. By default it is looked up."""
    nsgs: Annotated[tuple[Annotated[Ocid, _ocid_of("networksecuritygroup")], ...], Field(max_length=5)] = ()
    """The function's network security groups."""
    vault: Annotated[Ocid, _ocid_of("vault")] | None = None
    """An existing vault for the secrets. By default the stack makes one."""
    key: Annotated[Ocid, _ocid_of("key")] | None = None
    """A symmetric key in that vault."""
    data_bucket: BucketName | None = None
    """An existing bucket for records, history and reports. By default the stack makes one."""
    workspaces: tuple[Annotated[Ocid, _ocid_of("disworkspace")], ...] = ()
    """Data Integration workspaces that may call the function, besides those of the pipelines."""

    @model_validator(mode="after")
    def _vault_and_key_go_together(self) -> Self:
        if (self.vault is None) != (self.key is None):
            raise ValueError("give both vault and key, or neither for the stack to make them.")
        return self

    def compartment_of(self, service: OciService) -> str:
        return getattr(self.compartments, service) or self.compartment


class Aws(Model):
    region: Region
    """The region of the staging bucket."""


class AlertRecipients(Model):
    email: tuple[Email, ...] = ()
    """The addresses to alert."""
    topic: Annotated[Ocid, _ocid_of("onstopic")] | None = None
    """An existing Notifications topic. By default the stack makes one."""
