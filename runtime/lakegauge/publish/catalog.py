"""Make OCI Data Catalog show each dataset's status. It is compared with the records, so it has no outbox."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from lakegauge.cloud.catalog import Catalog, NotHarvestedError
from lakegauge.deadline import seconds_left, time_limit
from lakegauge.errors import LakegaugeError
from lakegauge.log import Failures, log
from lakegauge.spec.properties import REFRESHED_AT
from lakegauge.status.current import ancestors
from lakegauge.status.words import catalog_values
from lakegauge.store.records import Records, Snapshot

AWAITING_HARVEST = "awaiting harvest"
_SECONDS_PER_OBJECT = 60


@dataclass(frozen=True)
class CatalogPublisher:
    catalog: Catalog
    records: Records
    failures: Failures

    def publish(self, datasets: Collection[str]) -> None:
        """These datasets, those built from them, and then the declared folders and assets that hold them."""
        declared, lineage = self.records.spec.datasets, self.records.spec.lineage
        datasets = {each for name in datasets for each in (name, *lineage.downstream_of(name))}
        affected = {each for name in datasets for each in (name, *ancestors(name, declared))}
        paths = {name: path for name in sorted(affected) if (path := declared[name].catalog)}
        for name in sorted(paths, key=lambda name: -paths[name].count("/")):
            with self.failures.isolated("publish", name):
                self._label(name, paths[name])

    def sweep(self) -> None:
        self.catalog.forget()  # A harvest may have added, replaced or doubled objects.
        self.publish(self.records.spec.datasets)

    def _label(self, name: str, path: str) -> None:
        snapshot = Snapshot(self.records)

        def values() -> dict[str, str]:
            return catalog_values(snapshot.status(name))

        def fresh_values() -> dict[str, str]:
            snapshot.clear()
            return values()

        def note(text: str) -> None:
            if (record := snapshot[name]) and record.catalog_note != text:
                self.records.dataset(name).change(lambda record, now: replace(record, catalog_note=text))

        try:
            with time_limit(min(_SECONDS_PER_OBJECT, seconds_left() / 2)):
                # Another call may have found its newer values already in place, and written nothing. No
                # etag tells us that, so we read the records again after a write. A write that moved the
                # refresh time needs no second look: that time never moves back, so newer values differ.
                while written := self.catalog.label(path, fresh_values):
                    log("published", subject=name, path=path)
                    if REFRESHED_AT.name in written or values() == fresh_values():
                        break
        except NotHarvestedError:
            log(AWAITING_HARVEST, subject=name, path=path)
            note(AWAITING_HARVEST)
        except LakegaugeError as error:
            note(str(error))
            raise
        else:
            note("")
