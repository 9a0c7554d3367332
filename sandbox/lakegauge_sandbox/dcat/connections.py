"""A connection to a Glue catalog, and what its key lets it see there."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import boto3

from lakegauge.cloud.aws import AwsKeys
from lakegauge_sandbox.adw import OracleError
from lakegauge_sandbox.aws import ACCOUNT, AwsStandIn
from lakegauge_sandbox.dbms_cloud import DbmsCloud

GlueTable = dict[str, Any]
Name = tuple[str, str]


@dataclass
class Connection:
    id: str
    user: str
    aws: AwsStandIn
    cloud: DbmsCloud
    catalog_credential: str | None = None
    store_credential: str | None = None
    region: str | None = None
    endpoint: str | None = None
    catalog_id: str | None = None
    latest_operation: int | None = None
    job: dict[str, Any] | None = None
    """The arguments with which its sync job runs."""
    synced: dict[Name, Name] = field(default_factory=dict)
    """The schema and view of each Glue database and table."""

    @property
    def is_set(self) -> bool:
        return bool(self.region or self.endpoint)

    def keys(self, credential: str | None) -> AwsKeys:
        if credential is None:
            raise OracleError(20008, f"No credential is set for the data catalog connection {self.id}")
        return self.cloud.keys(self.user, credential)

    def catalog(self) -> dict[str, dict[str, GlueTable]]:
        """Glue leaves out the databases and tables that a key may not read."""
        keys, region = self.keys(self.catalog_credential), self._glue_region()
        url = f"https://glue.{region}.amazonaws.com"
        if region not in _glue_regions():
            raise OracleError(29273, f"HTTP request failed - {url}")
        if not self.aws.is_real(keys.access_key_id, keys.secret_access_key):
            raise OracleError(20401, f"Authorization failed for URI - {url}")

        def may(action: str, resource: str) -> bool:
            arn = f"arn:aws:glue:{region}:{self.catalog_id or ACCOUNT}:{resource}"
            return self.aws.allows(keys.access_key_id, f"glue:{action}", arn)

        if self.catalog_id not in (None, ACCOUNT) or not (
            may("GetDatabases", "catalog") and may("GetTables", "catalog")
        ):
            raise OracleError(20403, f"Request failed with status HTTP 403 - {url}")
        glue = self.aws.client("glue", region)
        databases = [database["Name"] for database in glue.get_databases()["DatabaseList"]]
        return {
            database: {
                table["Name"]: table
                for table in glue.get_tables(DatabaseName=database)["TableList"]
                if may("GetTables", f"table/{database}/{table['Name']}")
            }
            for database in databases
            if may("GetDatabases", f"database/{database}")
        }

    def _glue_region(self) -> str | None:
        if self.endpoint is None:
            return self.region
        found = re.fullmatch(r"(?:https://)?glue\.([a-z0-9-]+)\.amazonaws\.com/?", self.endpoint)
        return found[1] if found else None


@cache
def _glue_regions() -> list[str]:
    return list(boto3.Session().get_available_regions("glue"))
