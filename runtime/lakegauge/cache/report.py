"""What a load did."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class LoadReport:
    target: str
    loaded_rows: int
    bytes: int
    """Of the files in S3."""
    files: int
    started_at: datetime
    finished_at: datetime
    seconds: Mapping[str, float]
    """By step."""
    repeated: bool = False
    """An earlier try of this append had committed, so this one changed nothing."""

    @property
    def summary(self) -> str:
        if self.repeated:
            return f"An earlier try had already appended these {self.loaded_rows:,} rows to {self.target}."
        took = (self.finished_at - self.started_at).total_seconds()
        moved = f"{self.files:,} file{'' if self.files == 1 else 's'}, {self.bytes / 2**20:,.1f} MB"
        return f"Loaded {self.loaded_rows:,} rows into {self.target} ({moved}) in {took:.1f} s."

    def to_dict(self) -> dict[str, Any]:
        times = {"started_at": self.started_at.isoformat(), "finished_at": self.finished_at.isoformat()}
        return asdict(self) | times
