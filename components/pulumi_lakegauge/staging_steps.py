"""The steps that the stack cannot take itself, before the warehouses can reach the staging bucket."""

from collections.abc import Mapping

from lakegauge.spec import Spec
from pulumi_lakegauge.staging_access import (
    caches_of,
    folders,
    own_policy,
    remote_warehouses,
    warehouse_policy,
)


def with_roles(spec: Spec, roles: Mapping[str, str]) -> Spec:
    """Name each role in its warehouse, or the object that the administrator will make for it."""
    remote = remote_warehouses(spec)
    changed = {name: remote[name].with_role(role) for name, role in roles.items()}
    return spec.model_copy(update={"warehouses": spec.warehouses | changed})


def admin_steps(
    spec: Spec, roles: Mapping[str, str], region: str, *, is_own_key_given: bool
) -> dict[str, list[str]]:
    """By warehouse, and under `aws` for lakegauge itself. `spec` has its buckets and roles filled in."""
    steps = {
        name: warehouse.admin_steps(name, roles[name], folders(caches_of(spec, name)))
        if name in roles
        else [f"Give its role or key this AWS policy: {warehouse_policy(spec, name, region)}"]
        for name, warehouse in remote_warehouses(spec).items()
    }
    if is_own_key_given:
        steps["aws"] = [f"Give the key in lakegauge:secrets.aws this AWS policy: {own_policy(spec, region)}"]
    return steps
