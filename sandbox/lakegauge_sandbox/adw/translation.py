"""One Oracle statement as DuckDB's SQL, once its names and privileges have been checked."""

from dataclasses import dataclass, field

import duckdb
import pyarrow as pa
import sqlglot
from sqlglot import exp

from lakegauge_sandbox.adw.datatypes import EXTENDED, stored_type
from lakegauge_sandbox.adw.errors import OracleError
from lakegauge_sandbox.adw.functions import in_duckdb
from lakegauge_sandbox.adw.instance import SessionState, TableName
from lakegauge_sandbox.adw.parsing import check_columns, parse

_DML: dict[type, str] = {
    exp.Insert: "INSERT",
    exp.Update: "UPDATE",
    exp.Delete: "DELETE",
    exp.Merge: "UPDATE",
}
_DDL: dict[type, str] = {
    exp.Create: "CREATE",
    exp.Drop: "DROP",
    exp.Alter: "ALTER",
    exp.Comment: "COMMENT",
    exp.TruncateTable: "DROP",
}


@dataclass
class Statement:
    tree: exp.Expr
    target: TableName | None = None
    tables: dict[TableName, list[str]] = field(default_factory=dict)
    """The columns of each table that it names."""
    text_types: dict[str, str] = field(default_factory=dict)
    """DuckDB has one type of text, so a column of long or fixed text says what it is in its comment."""

    @property
    def is_query(self) -> bool:
        return isinstance(self.tree, exp.Query)

    @property
    def is_ddl(self) -> bool:
        return type(self.tree) in _DDL

    def stored_type(self, column: str, found: str) -> str:
        """A result's type. A quotient is a double in DuckDB, but a NUMBER in Oracle."""
        if found == "DOUBLE":
            sources = (alias for alias in self.tree.find_all(exp.Alias) if alias.alias == column)
            return "QUOTIENT" if any(alias.find(exp.Div, exp.Avg) for alias in sources) else found
        return self.text_types.get(column, found) if found == "VARCHAR" else found

    def duckdb_sql(self) -> str:
        tree = self.tree.copy()
        sequels = _define_columns(tree, self.target) if self.is_ddl else []
        for collated in list(tree.find_all(exp.Collate)):
            if collated.expression.name.upper() == "BINARY":  # as all text is here
                collated.replace(collated.this)
        for node in reversed(list(tree.walk())):
            if node is not (new := stored_type(node) if isinstance(node, exp.DataType) else in_duckdb(node)):
                node.replace(new)
        try:
            # Without RAISE, sqlglot drops what it cannot translate, such as (+).
            sql = tree.sql("duckdb", copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
        except sqlglot.UnsupportedError:
            raise OracleError(3001, "unimplemented feature") from None
        return "; ".join([sql, *sequels])


def prepare(sql: str, session: SessionState, cursor: duckdb.DuckDBPyConnection) -> Statement:
    statement = Statement(parse(sql, session.user))
    tree = statement.tree
    action = _DML.get(type(tree)) or _DDL.get(type(tree))
    if action is None and not statement.is_query:
        raise OracleError(900, "invalid SQL statement")
    target = _target(tree) if action else None
    inline = {cte.alias for cte in tree.find_all(exp.CTE)}
    for table in tree.find_all(exp.Table):
        if isinstance(table.parent, exp.AlterRename) or (not table.db and table.name in inline):
            continue
        if not isinstance(table.this, exp.Identifier) or table.catalog:
            raise OracleError(903, "invalid table name")
        if not table.db and (table.name == "DUAL" or table.name in session.instance.views):
            statement.tables["", table.name] = _register_view(table.name, session, cursor)
            continue
        table.set("db", exp.to_identifier(table.db or session.user, quoted=True))
        if table is target:
            statement.target = table.db, table.name
        _look_up(statement, table, action if action and table is target else "SELECT", session, cursor)
    if not isinstance(tree, exp.Alter):
        check_columns(tree, statement.tables)
    return statement


def _target(tree: exp.Expr) -> exp.Table | None:
    return (tree.this or tree).find(exp.Table)


def _look_up(
    statement: Statement,
    table: exp.Table,
    action: str,
    session: SessionState,
    cursor: duckdb.DuckDBPyConnection,
) -> None:
    accounts, name = session.instance.accounts, (table.db, table.name)
    columns = columns_of(name, cursor)
    is_optional = action == "CREATE" or statement.tree.args.get("exists")
    is_visible = any(accounts.may(session.user, known, *name) for known in ("SELECT", action))
    if not is_optional and not (columns and is_visible):
        raise OracleError(942, f'table or view "{table.db}"."{table.name}" does not exist')
    if not accounts.may(session.user, action, *name):
        raise OracleError(1031, "insufficient privileges")
    statement.tables[name] = list(columns)
    statement.text_types |= {
        name: comment for name, comment in columns.items() if comment in ("CHAR", "CLOB", EXTENDED)
    }


def columns_of(table: TableName, cursor: duckdb.DuckDBPyConnection) -> dict[str, str | None]:
    """Each column's comment. The table's name must match exactly, which DuckDB itself does not ask."""
    found = "SELECT column_name, comment FROM duckdb_columns() WHERE schema_name = ? AND table_name = ?"
    return dict(cursor.execute(found, table).fetchall())


def _register_view(name: str, session: SessionState, cursor: duckdb.DuckDBPyConnection) -> list[str]:
    if name == "DUAL":
        return ["DUMMY"]
    parts = [provide(session) for provide in session.instance.views[name]]
    table = pa.concat_tables(parts, promote_options="permissive")
    cursor.register(name, table)
    return list(table.column_names)


def _define_columns(tree: exp.Expr, target: TableName | None) -> list[str]:
    """Give text columns their limits. Returns the statements that mark those of long or fixed text."""
    if isinstance(tree, exp.Drop):
        tree.set("purge", False)
    sequels = []
    for column in tree.find_all(exp.ColumnDef):
        kind = column.args["kind"]
        is_extended = kind.is_type("varchar") and kind.expressions and int(kind.expressions[0].name) > 4000
        if target and (kind.is_type("text", "char") or is_extended):
            comment = EXTENDED if is_extended else "CHAR" if kind.is_type("char") else "CLOB"
            marked = exp.column(column.name, target[1], target[0], quoted=True)
            sequels.append(f"COMMENT ON COLUMN {marked.sql()} IS '{comment}'")
        if kind.is_type("varchar") and kind.expressions and isinstance(tree, exp.Create):
            limit = kind.expressions[0]
            measure = "length" if limit.text("expression").upper() == "CHAR" else "strlen"
            fits = exp.CheckColumnConstraint(
                this=exp.Var(this=f"{measure}({column.this.sql()}) <= {limit.name}")
            )
            column.append("constraints", exp.ColumnConstraint(kind=fits))
    return sequels
