"""Replay a year of daily loads, clean and spoiled, and score the learned limits.

    python -m tests.benchmarks.replay [TABLE ...] [--faults subtle] [--seeds 5]

Each day from the 29th on is judged against the 28 before it, as it was and with one fault put in. Any status
but "passed" is an alarm. A real incident stays in the history, as it would in life, but is not scored.
History is redacted, stored and read back, as the loop keeps it.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

import lakegauge
from tests.benchmarks.daily_loads import TABLES, is_incident
from tests.benchmarks.faults import FAULTS

WINDOW = 28


@dataclass
class Score:
    days: int = 0
    false_alarms: dict = field(default_factory=dict)
    tried: Counter = field(default_factory=Counter)
    caught: Counter = field(default_factory=Counter)


def stored(load):
    return lakegauge.Profile.from_bytes(lakegauge.profile(load).redacted().to_bytes())


def replay(loads, faults, seeds, step=1):
    profiles, names = [stored(load) for load in loads], list(faults)
    days = [day for day in range(WINDOW, len(loads)) if not is_incident(loads[day])][::step]
    score, generators = Score(len(days)), [np.random.default_rng(seed) for seed in seeds]
    for turn, day in enumerate(days):
        history, name = profiles[day - WINDOW : day], names[turn % len(names)]
        if (clean := lakegauge.check(profiles[day], history=history)).status != "passed":
            score.false_alarms[day] = clean.findings[0]
        for rng in generators:
            spoiled = lakegauge.check(faults[name](loads[day], rng), history=history, redact=True)
            score.tried[name] += 1
            score.caught[name] += spoiled.status != "passed"
    return score


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", default=["flights"], help=", ".join(TABLES))
    parser.add_argument("--faults", choices=FAULTS, default="common")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    for table in options.tables:
        score = replay(TABLES[table](), FAULTS[options.faults], range(1, options.seeds + 1))
        alarms, caught = len(score.false_alarms), score.caught.total() / score.tried.total()
        print(f"{table}: false alarms on {alarms} of {score.days} days, {caught:.1%} of faults caught")
        for name, tried in score.tried.items():
            print(f"  {name:<20}{score.caught[name]:>4} of {tried}")
        for day, finding in score.false_alarms.items():
            print(f"  day {day + 1}: {finding}")


if __name__ == "__main__":
    main()
