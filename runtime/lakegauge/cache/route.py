"""The two warehouses of a cache and the bucket between them, with the credentials of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pkgutil import resolve_name
from typing import Self

from lakegauge.cache.bucket import StagingArea
from lakegauge.cache.table import TargetTable
from lakegauge.cloud.aws import AwsKeys, stored_keys
from lakegauge.errors import LakegaugeError, SpecError, did_you_mean
from lakegauge.spec import Cache, Spec
from lakegauge.warehouses import Warehouses
from lakegauge.warehouses.bulk import BulkLoader


@dataclass(frozen=True)
class Route:
    cache: Cache
    source: BulkLoader
    target: BulkLoader
    bucket: StagingArea

    @classmethod
    def declared(cls, name: str, spec: Spec, warehouses: Warehouses) -> Self:
        if name not in spec.caches:
            known = did_you_mean(name, spec.caches) or f" It has: {', '.join(spec.caches) or 'none'}."
            raise SpecError(f"The spec has no cache named {name!r}.{known}")
        return cls.open(spec.caches[name], warehouses)

    @classmethod
    def open(cls, cache: Cache, warehouses: Warehouses, keys: AwsKeys | None = None) -> Self:
        """The caller's `keys` serve all sides. lakegauge's stored ones never go to a remote warehouse."""
        if not cache.bucket:
            raise SpecError(
                "This cache has no bucket. Give one, or use the spec_url of the stack, which makes one."
            )
        secrets = warehouses.secrets
        own_keys = keys or stored_keys(secrets, "aws")

        def loader(name: str) -> BulkLoader:
            if not (declared := warehouses.declared.get(name)):
                raise SpecError(f"{name!r} is not among the warehouses.{did_you_mean(name, warehouses)}")
            its_keys = stored_keys(secrets, name) or (own_keys if declared.local_path else keys)
            kind: type[BulkLoader] = resolve_name(declared.bulk_loader)
            return kind(warehouses[name], declared, its_keys)

        source, target = loader(cache.source_warehouse), loader(cache.target_warehouse)
        return cls(cache, source, target, StagingArea(cache.bucket, cache.region, own_keys))

    @property
    def table(self) -> TargetTable:
        return TargetTable.named(self.target, self.cache.target)

    def hide_keys(self, text: str) -> str:
        for loader in (self.source, self.target):
            for key in filter(None, astuple(loader.keys) if loader.keys else ()):
                text = text.replace(loader.literal(key), "'***'").replace(key, "***")
        return text

    @contextmanager
    def hiding_keys(self) -> Iterator[None]:
        """A warehouse may quote the statement, and a driver may keep it in a chained error."""
        try:
            yield
        except BaseException as error:
            if self.source.keys or self.target.keys:
                error.__context__ = error.__cause__ = None
            if isinstance(error, LakegaugeError):
                error.args = (self.hide_keys(str(error)),)
            raise
