"""The outcome of a suite, in the shape that ML Insights gives it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any


class TestStatus(StrEnum):
    __test__ = False  # Here and below, this keeps pytest from collecting the class in a user's tests.

    PASSED = "PASSED"
    FAILED = "FAILED"
    ERROR = "ERROR"


class GroupByKey(StrEnum):
    FEATURE_TAG_KEY = "feature_name"
    TEST_TYPE_TAG_KEY = "test_type"
    TEST_STATUS_KEY = "status"


@dataclass(frozen=True)
class AssertionInfo:
    expected: Any = None
    actual: Any = None


@dataclass(frozen=True)
class TestResult:
    __test__ = False

    name: str
    feature_name: str | None
    metric_key: str
    claim: str
    seen: str
    """For an error, why the test could not run. Neither this nor the claim holds text from the data."""
    status: TestStatus
    test_config: Mapping[str, Any]
    test_assertion_info: AssertionInfo
    user_defined_tags: Mapping[str, str]
    system_tags: Mapping[str, str]

    @property
    def description(self) -> str:
        return f"Expected {self.claim}; found: {self.seen}"

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "status": self.status.value,
            "test_config": dict(self.test_config),
            "test_assertion_info": asdict(self.test_assertion_info),
            "user_defined_tags": dict(self.user_defined_tags),
            "system_tags": dict(self.system_tags),
        }


@dataclass(frozen=True)
class TestSummary:
    __test__ = False

    total_tests: int
    passed_tests: int
    failed_tests: int
    error_test: int


@dataclass(frozen=True)
class TestResults:
    __test__ = False

    test_results: list[TestResult]
    user_defined_tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def test_summary(self) -> TestSummary:
        counts = Counter(result.status for result in self.test_results)
        return TestSummary(counts.total(), *(counts[status] for status in TestStatus))

    def group_tests_by(self, key: GroupByKey) -> dict[str, list[TestResult]]:
        """Tests that lack the key, as those of the whole dataset lack a feature, are left out."""
        groups = defaultdict(list)
        for result in self.test_results:
            if group := {**result.system_tags, "status": result.status.value}.get(key):
                groups[group].append(result)
        return dict(groups)

    def to_json(self) -> dict[str, Any]:
        return {
            "test_summary": asdict(self.test_summary),
            "test_results": [result.to_json() for result in self.test_results],
            "user_defined_tags": dict(self.user_defined_tags),
        }
