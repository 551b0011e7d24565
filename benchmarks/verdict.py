"""How often the report's verdict is wrong, and how soon it is right, in simulated trials.

    python -m benchmarks.verdict [--runs 300]

Each trial has skewed trails and a 10% holdout, and is looked at on each of its 60 days.
"""

import argparse
from collections.abc import Callable
from statistics import median

from minpath.reports.trial import Direction, HoldoutTrial
from tests.support.trials import Trial, claims

NO_EFFECT = {
    "20 visitors a day, one goal": Trial(daily=20),
    "200 a day, no goal": Trial(daily=200, goal_rates=()),
    "200 a day, one goal": Trial(daily=200),
    "200 a day, three goals": Trial(daily=200, goal_rates=(0.3, 0.05, 0.005)),
    "200 a day, no goal, a journal of 30 days": Trial(daily=200, goal_rates=(), kept_days=30),
}
EFFECTS: dict[str, tuple[Trial, Callable[[HoldoutTrial], bool]]] = {
    "1,000 a day, 20% fewer links": (
        Trial(daily=1_000, links=0.8),
        lambda found: found.links.finding is Direction.LOWER,
    ),
    "1,000 a day, a goal reached 20% less often": (
        Trial(daily=1_000, reaching=0.8),
        lambda found: any(goal.rate.finding is Direction.LOWER for goal in found.goals),
    ),
}


def report(name: str, trial: Trial, shows: Callable[[HoldoutTrial], bool], runs: int) -> None:
    firsts = (
        next((day for day, found in trial.looks(seed) if shows(found)), 0) for seed in range(runs)
    )
    days = [day for day in firsts if day]
    when = f", half of those by day {median(days):.0f}" if days else ""
    print(f"  {name}: {len(days) / runs:.1%} of {runs:,} runs{when}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    runs = parser.parse_args().runs
    print("No true effect. Some measure shows one on some day:")
    for name, trial in NO_EFFECT.items():
        report(name, trial, claims, runs)
    print("A true effect. It is found:")
    for name, (trial, shows) in EFFECTS.items():
        report(name, trial, shows, runs)


if __name__ == "__main__":
    main()
