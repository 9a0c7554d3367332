import pytest

from lakegauge.errors import SpecError
from lakegauge.warehouses import Dialect
from lakegauge.warehouses.bulk.conditions import check_condition, translate_condition

REDSHIFT, ORACLE = Dialect("redshift", str.lower), Dialect("oracle", str.upper)


@pytest.mark.parametrize(
    "text",
    [
        *("a=1) or (1=1", "a=1 UNION SELECT 1", "a=1 ORDER BY a", "a=1 LIMIT 1", "a=1, b=2", "SELECT 1", "*"),
        *(
            "a=1;",
            "a=1; DROP TABLE t",
            "a=1 -- x",
            "a=1 /* x */",
            "a='",
            "a=1 /*",
            r"a='b\'",
            " ",
            "WHERE a=1",
        ),
        *("a IN (SELECT a FROM t)", "EXISTS (SELECT 1)", "a=?", "a=:x", "(" * 5000 + "a" + ")" * 5000),
    ],
    ids=lambda text: text[:30],
)
def test_anything_but_one_condition_is_refused(text):
    with pytest.raises(SpecError, match="The filter"):
        check_condition(text, REDSHIFT)


def test_a_condition_is_read_by_its_own_dialect_and_kept_as_typed():
    text = r"a = 'b\' OR  nvl(a, '; --') = 'x'"
    assert translate_condition(text, ORACLE, ORACLE, ["A"]) == text


def test_a_translation_uses_the_caches_own_names():
    translated = translate_condition(r"v.day >= 3 AND path = 'C:\\tmp'", REDSHIFT, ORACLE, ["DAY", "Path"])
    assert translated == r""""DAY" >= 3 AND "Path" = 'C:\tmp'"""
