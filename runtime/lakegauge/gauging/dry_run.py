"""The statements that would measure a load. Only its columns are looked up."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lakegauge.checks.needs import FailingRows, Need, Scope, Totals
from lakegauge.engines import EngineChoice
from lakegauge.gauging.failing_rows import filtered
from lakegauge.gauging.measuring import PROFILED_IN_SQL_FROM, asked_in_sql, has_own_query, takes_sql
from lakegauge.gauging.reconciling import sides
from lakegauge.gauging.source import MonitoredSource
from lakegauge.gauging.sql.measurer import SqlMeasurer, sql_measurer
from lakegauge.warehouses import Session, check_sql
from lakegauge.warehouses.query import Query


def script(source: MonitoredSource, engine: EngineChoice) -> str:
    """As SQL, with comments."""
    if not takes_sql(source, engine):
        return "-- Its rows are read, and measured outside any warehouse."
    parts = ["-- Checks"]

    with sql_measurer(source, lambda query: parts.append(_statement(query))) as measurer:
        needs = source.needs(measurer.schema)
        measurer.answers(asked_in_sql(source, needs))
        parts += [
            statement for need in needs for statement in _own_statements(source, need, measurer.session)
        ]
        of_table = [need for need in needs if need.scope is Scope.TABLE and not has_own_query(source, need)]
        if source.bounds and of_table:
            SqlMeasurer(replace(source, bounds=()), measurer.statements).answers(of_table)
        if engine == "warehouse":
            parts.append("-- The profile")
        elif measurer.session.warehouse.is_in_process:
            return "\n\n".join([*parts, "-- The rows are read for the profile."])
        else:
            parts.append(f"-- The profile, from {PROFILED_IN_SQL_FROM:,} rows. Fewer are read instead.")
        measurer.profiles()
    return "\n\n".join(parts)


def _own_statements(source: MonitoredSource, need: Need[Any], session: Session) -> Iterator[str]:
    """Of the needs that the measurer leaves to queries of their own."""
    if isinstance(need, FailingRows):
        rows = filtered(source.reader if need.scope is Scope.TABLE else source.rows(0), need.filter)
        yield _statement(check_sql.over(rows.query(session), need.sql).count())
    if isinstance(need, Totals):
        for totals in filter(None, (side.in_warehouse for side in sides(source, need))):
            with totals.warehouse.connect(read_only=True) as its_session:
                yield f"-- reconcile, in {totals.warehouse.name!r}\n{_statement(totals.query(its_session))}"


def _statement(query: Query) -> str:
    binds = (f"-- :{name} is {str(value)!r}\n" for name, value in query.binds.items())
    return f"{''.join(binds)}{query.sql}\n;"
