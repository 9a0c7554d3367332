"""What only a warehouse's administrator can do, so that the warehouse can use its role."""

import json
import re
from collections.abc import Mapping

from lakegauge.spec import Spec
from pulumi_lakegauge.staging_access import caches_of, folders, remote_warehouses, warehouse_policy


def with_roles(spec: Spec, roles: Mapping[str, str]) -> Spec:
    """Name each role in its warehouse, or the object that the administrator will make for it."""
    warehouses = dict(spec.warehouses)
    for name, role in roles.items():
        warehouse = warehouses[name]
        key = {"redshift": "iam_role", "snowflake": "storage_integration", "adw": "credential"}[
            warehouse.kind
        ]
        in_sql = re.sub(r"\W", "_", role.rpartition("/")[2]).upper()
        value = role if warehouse.kind == "redshift" else getattr(warehouse, key) or in_sql
        warehouses[name] = warehouse.model_copy(update={key: value})
    return spec.model_copy(update={"warehouses": warehouses})


def admin_steps(spec: Spec, roles: Mapping[str, str], region: str) -> dict[str, list[str]]:
    """By warehouse. `spec` has its buckets and roles filled in."""
    return {
        name: _steps(spec, name, roles[name])
        if name in roles
        else [f"Let its role or key do this: {warehouse_policy(spec, name, region)}"]
        for name in remote_warehouses(spec)
    }


def _steps(spec: Spec, name: str, role: str) -> list[str]:
    warehouse = remote_warehouses(spec)[name]
    if warehouse.kind == "redshift":
        return [f"Associate the role {role} with the cluster or the namespace."]
    trust = f"as principal and external_id under warehouses.{name}.trust, and deploy again."
    if warehouse.kind == "snowflake":
        integration = warehouse.storage_integration
        places = ", ".join(f"'s3://{folder}'" for folder in folders(caches_of(spec, name)))
        return [
            f"CREATE STORAGE INTEGRATION {integration} TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' "
            f"ENABLED = TRUE STORAGE_AWS_ROLE_ARN = '{role}' STORAGE_ALLOWED_LOCATIONS = ({places})",
            f"GRANT USAGE ON INTEGRATION {integration} TO ROLE {warehouse.role or '<the role of the user>'}",
            f"DESC INTEGRATION {integration}",
            f"Give its STORAGE_AWS_IAM_USER_ARN and STORAGE_AWS_EXTERNAL_ID {trust}",
        ]
    parameters = json.dumps({"aws_role_arn": role, "external_id_type": "database_ocid"})
    return [
        f"As ADMIN, let {warehouse.user} use ARNs (DBMS_CLOUD_ADMIN.ENABLE_AWS_ARN) and execute DBMS_CLOUD. "
        f"Then, as {warehouse.user}:",
        f"BEGIN DBMS_CLOUD.CREATE_CREDENTIAL(credential_name => '{warehouse.credential}', "
        f"params => '{parameters}'); END;",
        f"Give aws_user_arn from CLOUD_INTEGRATIONS and the database's OCID {trust}",
    ]
