"""Pulumi components that deploy a lakegauge spec. `Lakehouse` makes all of them, and each works alone."""

from pulumi_lakegauge.access import Access
from pulumi_lakegauge.alerts import Alerts
from pulumi_lakegauge.aws_user import AwsIamOptions
from pulumi_lakegauge.function import Function
from pulumi_lakegauge.glue import GlueReader
from pulumi_lakegauge.grants import Grant
from pulumi_lakegauge.lakehouse import Lakehouse
from pulumi_lakegauge.properties import CatalogLabels, CatalogProperties
from pulumi_lakegauge.settings import Settings
from pulumi_lakegauge.stack import read_stack
from pulumi_lakegauge.staging import StagingBucket
from pulumi_lakegauge.storage import Storage
from pulumi_lakegauge.triggers import Triggers
from pulumi_lakegauge.vault import VaultSecrets
from pulumi_lakegauge.wallet import GeneratedWallet

__all__ = [
    "Access",
    "Alerts",
    "AwsIamOptions",
    "CatalogLabels",
    "CatalogProperties",
    "Function",
    "GeneratedWallet",
    "GlueReader",
    "Grant",
    "Lakehouse",
    "Settings",
    "StagingBucket",
    "Storage",
    "Triggers",
    "VaultSecrets",
    "read_stack",
]
