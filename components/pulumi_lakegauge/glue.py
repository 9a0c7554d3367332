"""The AWS user whose access key ADW reads a lake with."""

import pulumi
import pulumi_aws as aws
from pulumi import Output, ResourceOptions

from lakegauge.errors import SpecError
from lakegauge.spec import Lake
from lakegauge.spec.lakes import is_pattern
from pulumi_lakegauge.aws_user import AwsIamOptions, make_aws_user
from pulumi_lakegauge.component import Component, Tags, plain_errors
from pulumi_lakegauge.glue_policy import reader_policy


class GlueReader(Component):
    """Makes an IAM user with an access key, because ADW cannot reach Glue through a role."""

    access_key_id: Output[str]
    secret_access_key: Output[str]

    def __init__(
        self,
        name: str,
        *,
        lake: Lake,
        iam_options: AwsIamOptions | None = None,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, opts)
        self._lake = lake
        caller = aws.get_caller_identity_output(opts=pulumi.InvokeOutputOptions(parent=self))
        locations = (
            Output.from_input(list(lake.locations))
            if lake.locations
            else self._locations_in_glue(caller.account_id)
        )
        document = Output.all(caller.account_id, locations).apply(
            plain_errors()(lambda known: reader_policy(name, lake, *known))
        )
        user = make_aws_user(
            self,
            iam_options or AwsIamOptions(),
            tags,
            label="glue",
            policy_name="read-lake",
            policy=document,
            key_name=f"{name}-key-{lake.key_version}",
        )
        self.access_key_id, self.secret_access_key = user.access_key_id, user.secret_access_key
        self.register_outputs({"user": user.name})

    def _locations_in_glue(self, account: Output[str]) -> Output[list[str]]:
        """Find in Glue the S3 location of each named table, or of the whole database for a pattern."""
        found = []
        for database, tables in self._lake.tables.items():
            if any(map(is_pattern, tables)):
                found.append(self._database_location(database, account))
            found += [self._table_location(database, table) for table in tables if not is_pattern(table)]
        return Output.all(*found)

    def _database_location(self, database: str, account: Output[str]) -> Output[str]:
        known = aws.glue.CatalogDatabase.get(
            f"{self.logical_name}-{database}",
            Output.concat(self._lake.catalog_id or account, ":", database),
            region=self._lake.glue_region,
            opts=self.child_options(),
        )
        return self._required(database, known.location_uri)

    def _table_location(self, database: str, table: str) -> Output[str]:
        known = aws.glue.get_catalog_table_output(
            name=table,
            database_name=database,
            catalog_id=self._lake.catalog_id,
            region=self._lake.glue_region,
            opts=pulumi.InvokeOutputOptions(parent=self),
        )
        location = known.storage_descriptors.apply(lambda stores: stores[0].location if stores else None)
        return self._required(f"{database}.{table}", location)

    def _required(self, glue_name: str, location: Output[str | None]) -> Output[str]:
        @plain_errors()
        def check(known: str | None) -> str:
            if not known:
                raise SpecError(
                    f"lakes.{self.logical_name}: Glue gives no location for {glue_name}. "
                    "Give the S3 prefixes that hold the lake's files as `locations`."
                )
            return known

        return location.apply(check)
