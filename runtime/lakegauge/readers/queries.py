"""A warehouse's query, read in ranges of one column over several connections."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import pyarrow as pa

from lakegauge.errors import SpecError
from lakegauge.metrics import find_column
from lakegauge.readers.columns import Spans, as_bound, as_ranges
from lakegauge.readers.scan import Reader, Scan, chosen_columns, in_python
from lakegauge.spec.sources import MAX_PARTITIONS, PARTITION_SIZE
from lakegauge.warehouses import BATCH_ROWS, Session, Warehouse
from lakegauge.warehouses.query import Query

Step = Callable[[Query, Session], Query]

_TEXT_BYTES = 32  # a guess, since measuring text would run the query once more


@dataclass(frozen=True)
class QueryReader(Reader):
    warehouse: Warehouse
    sql: str
    binds: Mapping[str, object] = field(default_factory=dict, repr=False)
    partition_by: str | None = None
    partitions: int | None = None
    """Wins over `partition_size`. A key with few values gives fewer."""
    partition_size: int = PARTITION_SIZE
    """In bytes of Arrow data, judged by the columns' types."""
    batch_rows: int | None = None
    steps: tuple[Step, ...] = ()
    """Each makes a query from the one before. They are taken once there is a session to describe that."""

    def __post_init__(self) -> None:
        if self.partitions is not None and not 1 <= self.partitions <= MAX_PARTITIONS:
            raise SpecError(f"The number of partitions must be from 1 to {MAX_PARTITIONS:,}.")
        if self.partition_size < 1 or (self.batch_rows is not None and self.batch_rows < 1):
            raise SpecError("The size of a partition or a batch must be above zero.")

    @classmethod
    def of_table(cls, warehouse: Warehouse, table: str, **options: Any) -> Self:
        return cls(warehouse, f"SELECT * FROM {warehouse.dialect.table(table)}", **options)

    def within_any(self, column: str, bounds: Spans, *, or_null: bool = False) -> Self:
        def step(query: Query, session: Session) -> Query:
            times = _field(column, query, session)
            return query.within(times.name, as_ranges(bounds, times), or_null=or_null)

        return self.then(step)

    def numbered(self, column: str, bounds: Spans, *, or_null: bool = False) -> Self:
        """The rows of these windows, with the place of each one's window in a further column, `WINDOW`."""

        def step(query: Query, session: Session) -> Query:
            times = _field(column, query, session)
            return query.numbered(times.name, [as_bound(start, times) for start, _ in bounds])

        return self.within_any(column, bounds, or_null=or_null).then(step)

    def select(self, columns: Sequence[str], *, distinct: bool = False) -> Self:
        def step(query: Query, session: Session) -> Query:
            names = chosen_columns(columns, session.schema(query.sql, query.binds).names)
            return query.select("DISTINCT " * distinct + ", ".join(map(query.dialect.quote, names)))

        return replace(self.then(step), partition_by=None)

    def then(self, step: Step) -> Self:
        return replace(self, steps=(*self.steps, step))

    def derived(self, step: Callable[[Query], Query]) -> Self:
        """The rows of a query over these rows."""
        return self.then(lambda query, _: step(query))

    def query(self, session: Session) -> Query:
        query = Query(self.warehouse.dialect, self.sql, self.binds)
        for step in self.steps:
            query = step(query, session)
        return query

    def probe(self) -> None:
        self.schema()

    def schema(self) -> pa.Schema:
        with self._connect() as session:
            query = self.query(session)
            return session.schema(query.sql, query.binds)

    def count(self) -> int:
        with self._connect() as session:
            query = self.query(session).count()
            return int(session.rows(query.sql, query.binds)[0][0])

    def table(self) -> pa.Table:
        """All of a small result."""
        with self._connect() as session:
            query = self.query(session)
            return _table(query, session, session.fitted_schema(query.sql, query.binds))

    def extent(self, column: str) -> tuple[Any, Any] | None:
        ends = self.then(lambda query, session: query.extent(_field(column, query, session).name))
        least, greatest = (in_python(values[0]) for values in ends.table().columns)
        return None if least is None else (least, greatest)

    @contextmanager
    def open(self) -> Iterator[Scan]:
        with self._connect() as session:
            query, rows, point = self.query(session), None, None
            if key := self._partition_key(query, session):
                (schema, parts, rows), point = session.in_snapshot(lambda: self._split(query, session, key))
            else:
                schema, parts = session.fitted_schema(query.sql, query.binds), [query]
        read = partial(_read, self.warehouse, schema, self.batch_rows or BATCH_ROWS, point)
        yield Scan(
            schema,
            [partial(read, part) for part in parts],
            snapshot=point is not None or len(parts) == 1,
            max_concurrency=self.warehouse.max_connections,
            rows=rows,
        )

    def _connect(self) -> AbstractContextManager[Session]:
        return self.warehouse.connect(read_only=True)

    def _partition_key(self, query: Query, session: Session) -> str | None:
        if self.partition_by is None:
            return None
        key = _field(self.partition_by, query, session)
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_date)
        if not any(is_kind(key.type) for is_kind in (*kinds, pa.types.is_timestamp, pa.types.is_null)):
            raise SpecError(
                f"Partitions need a column of numbers or times, and {key.name!r} holds {key.type}."
            )
        return None if self.warehouse.splits_results else str(key.name)

    def _split(self, query: Query, session: Session, key: str) -> tuple[pa.Schema, list[Query], int]:
        """The schema, the parts, and how many rows they hold together.

        One statement both counts and cuts. If the number of parts follows from the count, it cuts finely,
        and some of those cuts are kept.
        """
        schema = session.fitted_schema(query.sql, query.binds)
        # In the key's own type, and through Arrow, since not every driver can read all of its types as rows.
        types = pa.schema({"start": schema.field(key).type, "size": pa.int64()})
        tiles = _table(query.tiles(key, self.partitions or MAX_PARTITIONS), session, types)
        rows = sum(tiles["size"].to_pylist())
        # Any ascending cuts cover every row once, so NaN, which has no order, is simply not one of them.
        starts = sorted(start for start in tiles["start"].drop_null().to_pylist() if start == start)
        wanted = self.partitions or math.ceil(
            rows * sum(map(_value_bytes, schema.types)) / self.partition_size
        )
        count = min(wanted, len(starts))
        cuts = sorted({starts[part * len(starts) // count] for part in range(count)})
        return schema, query.cut(key, cuts[1:]), rows


def _read(
    warehouse: Warehouse, schema: pa.Schema, batch_rows: int, point: int | None, part: Query
) -> Iterator[pa.RecordBatch]:
    with warehouse.connect(read_only=True) as session:
        if point is not None:
            session.use_snapshot(point)
        yield from session.batches(part.sql, part.binds, batch_rows, schema)


def _field(column: str, query: Query, session: Session) -> pa.Field:
    declared = session.schema(query.sql, query.binds)
    return declared.field(find_column(column, declared.names))


def _table(query: Query, session: Session, schema: pa.Schema) -> pa.Table:
    return pa.Table.from_batches(session.batches(query.sql, query.binds, schema=schema), schema)


def _value_bytes(kind: pa.DataType) -> float:
    return kind.bit_width / 8 if pa.types.is_primitive(kind) or pa.types.is_decimal(kind) else _TEXT_BYTES
