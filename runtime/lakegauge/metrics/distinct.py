"""HyperLogLog: how many distinct values there are, from 16 KiB."""

import math
from dataclasses import dataclass

import numpy as np

from lakegauge.metrics.arrays import Array

_INDEX_BITS = 14
_REGISTERS = 1 << _INDEX_BITS
_RANK_BITS = 64 - _INDEX_BITS

DISTINCT_ERROR = 0.03
"""The standard error is 1.04 / sqrt(16,384), or 0.81%, so this holds more than 999 times in 1,000."""


@dataclass(frozen=True, eq=False)
class HyperLogLog:
    registers: Array

    @classmethod
    def of(cls, hashes: Array) -> "HyperLogLog":
        lowest = np.full(_REGISTERS, 2**_RANK_BITS, np.int64)
        index, rest = hashes >> _RANK_BITS, hashes & (2**_RANK_BITS - 1)
        np.minimum.at(lowest, index.view(np.int64), rest.view(np.int64))
        _, bit_lengths = np.frexp(lowest)
        return cls((_RANK_BITS + 1 - bit_lengths).astype(np.uint8))

    def __add__(self, other: "HyperLogLog") -> "HyperLogLog":
        return HyperLogLog(np.maximum(self.registers, other.registers))

    def estimate(self) -> int:
        """Ertl's estimator (2017), which is unbiased from small counts up, with no table of corrections."""
        shares = np.bincount(self.registers) / _REGISTERS
        empty = float(shares[0])
        if empty == 1:
            return 0
        total = empty + sum(empty ** (2**k) * 2 ** (k - 1) for k in range(1, 32))
        total += sum(float(share) / 2**rank for rank, share in enumerate(shares[1:], start=1))
        return round(_REGISTERS / (2 * math.log(2) * float(total)))
