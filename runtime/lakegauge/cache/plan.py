"""Everything that a load will do, worked out before anything is written."""

from dataclasses import dataclass, replace
from functools import cached_property
from secrets import token_hex

from lakegauge.cache.errors import CacheError
from lakegauge.cache.mapping import ColumnMapping, map_columns
from lakegauge.cache.route import Route
from lakegauge.cache.table import TargetTable
from lakegauge.errors import SpecError
from lakegauge.spec import Cache
from lakegauge.warehouses import Dialect, Session
from lakegauge.warehouses.bulk import BulkLoader, RunFolder, Statement
from lakegauge.warehouses.bulk.conditions import check_condition, translate_condition
from lakegauge.warehouses.bulk.wire import Wire


@dataclass(frozen=True)
class LoadPlan:
    cache: Cache
    source: BulkLoader
    table: TargetTable
    mapping: ColumnMapping
    folder: RunFolder
    query: str
    replaced_rows: str
    """The WHERE clause of the cache's slice, or nothing for the whole table."""

    @cached_property
    def wire(self) -> Wire:
        return Wire(self.source, self.table.loader, self.mapping.pairs, self.folder.as_csv)

    @property
    def unload(self) -> Statement:
        return self.source.unload(self.wire.outbound(self.query), self.folder)

    @property
    def staging(self) -> TargetTable:
        return self.table.staging(self.folder.run)

    @property
    def staging_creation(self) -> str:
        return self.table.loader.create_staging.format(
            table=self.staging, columns=self.wire.staging_columns()
        )

    @property
    def new_rows(self) -> str:
        return self.wire.inbound(str(self.staging))

    @property
    def alterations(self) -> tuple[list[str], list[str], list[str]]:
        """The ALTER statements before the transaction, within it and after it.

        A retyped column is added under a spare name, and takes the old one's place afterwards.
        """
        table, quote, mapping = self.table, self.table.loader.quote, self.mapping
        spares = [replace(it, name=self._spares[it.name]) for it in mapping.stored if it.name in self._spares]
        adding = [f"ALTER TABLE {table} ADD {table.declaration(it)}" for it in (*mapping.added, *spares)]
        changes = [f"DROP COLUMN {quote(it.name)}" for it in (*mapping.dropped, *mapping.retyped.values())]
        changes += [f"RENAME COLUMN {quote(spare)} TO {quote(name)}" for name, spare in self._spares.items()]
        removing = [f"ALTER TABLE {table} {change}" for change in changes]
        return (adding, [], removing) if table.loader.ddl_commits else ([], adding + removing, [])

    @property
    def filled_columns(self) -> list[str]:
        """Where DDL commits, a retyped column still has its spare name when it is filled."""
        spares = self._spares if self.table.loader.ddl_commits else {}
        return [self.table.loader.quote(spares.get(it.name, it.name)) for it in self.mapping.stored]

    @property
    def deletion(self) -> str | None:
        # TRUNCATE would commit.
        return None if self.cache.mode == "append" else f"DELETE FROM {self.table}{self.replaced_rows}"

    @property
    def insertion(self) -> str:
        return f"INSERT INTO {self.table} ({', '.join(self.filled_columns)})\n{self.new_rows}"

    def script(self) -> str:
        """The statements that move the rows, without the counts and the bookkeeping between them."""
        target, (before, within, after) = self.table.loader, self.alterations
        creation = self.table.creation(self.mapping.stored) if self.mapping.is_new else None
        commit = [creation, *before, *within, self.deletion, self.insertion, "COMMIT", *after]
        parts = [
            f"-- In {self.source.warehouse.name}",
            self.unload,
            f"-- In {target.warehouse.name}",
            Statement(self.staging_creation),
            *target.load(self.staging.parts, self.folder, ["<each file>"]),
            *(Statement(sql) for sql in commit if sql),
            Statement(target.drop_table.format(table=self.staging)),
        ]
        return "\n\n".join(map(str, parts))

    @property
    def _spares(self) -> dict[str, str]:
        return {
            name: f"LAKEGAUGE_{self.folder.run.upper()}_{n}" for n, name in enumerate(self.mapping.retyped)
        }


def make_plan(route: Route, writing: Session) -> LoadPlan:
    cache, source, table, bucket = route.cache, route.source, route.table, route.bucket
    least, most = source.file_sizes
    if cache.max_file_size is not None and not least <= cache.max_file_size <= most:
        raise SpecError(f"max_file_size: {source.spec.kind} takes from {least:,} to {most:,} MB.")
    # A table that was loaded from itself would lose the rows that the filter leaves out.
    if (
        cache.source
        and cache.source_warehouse == cache.target_warehouse
        and TargetTable.named(table.loader, cache.source).is_same_as(table, writing)
    ):
        raise SpecError(f"{cache.source} and {cache.target} are the same table. Give another target.")
    query = _source_query(cache, source.warehouse.dialect)
    with source.connect(read_only=True) as reading:
        sent = source.columns(reading, query)
    mapping = map_columns(source, table.loader, sent, table.columns(writing), cache.accept_losses)
    _check_changes(cache, mapping)
    replaced_rows = ""
    if cache.mode == "replace_where":
        dialects, names = (source.warehouse.dialect, table.dialect), [it.name for it in mapping.stored]
        replaced_rows = f" WHERE ({translate_condition(str(cache.where), *dialects, names)})"
    as_csv = table.loader.needs_csv(bucket.region)
    folder = RunFolder(bucket.name, cache.prefix, token_hex(8), bucket.region, as_csv, cache.max_file_size)
    plan = LoadPlan(cache, source, table, mapping, folder, query, replaced_rows)
    plan.script()  # a warehouse with no way into the bucket says so now, before anything is moved
    return plan


def _source_query(cache: Cache, dialect: Dialect) -> str:
    rows = (
        f"{dialect.subquery(cache.query)} q"
        if cache.query
        else dialect.table(str(cache.source).partition(".")[2])
    )
    if not cache.where:
        return f"SELECT * FROM {rows}"
    check_condition(cache.where, dialect)
    return f"SELECT * FROM {rows} WHERE ({cache.where})"


def _check_changes(cache: Cache, mapping: ColumnMapping) -> None:
    differences = "; ".join(mapping.differences())
    fact = f"The source's columns differ from those of {cache.target}: {differences}."
    if differences and not cache.change_columns:
        raise CacheError(f"{fact} Set change_columns: true to change the table.")
    if mapping.retyped and cache.mode != "replace":
        raise CacheError(
            f"{fact} A change of type would empty that column in the rows that stay. "
            "Load once with mode: replace."
        )
