"""Which parameters to try next. Knows them only as tuples of numbers, and measures nothing itself."""

from __future__ import annotations

import heapq
import math
import random
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import median

Point = tuple[int, ...]

PARENTS = 6  # the fastest points, whose neighbours compete for the next trial
LEAP_EVERY = 5
STEP_COST = 0.005  # the loss expected of a step that was never taken
NOISE = 0.01
TOLERATED_LOSS = 0.03  # against the heuristic on a single stack, which is timed fewer times


class Search:
    """A local search that may be asked again before its last proposals were timed.

    It changes one parameter of a fast point, preferring changes that paid elsewhere, and at times leaps.
    """

    def __init__(self, candidates: Sequence[Point], starts: Sequence[Point]) -> None:
        self.candidates = list(dict.fromkeys([*starts, *candidates]))
        self.columns: list[Point] = list(zip(*self.candidates))
        self.values = [sorted(set(column)) for column in self.columns]
        self.seconds: dict[Point, float] = {}
        self.proposed: set[Point] = set()
        self.suggested = deque(starts)
        self.since_gain = 0
        self.chance = random.Random(0)
        self.shuffled = self.chance.sample(self.candidates, len(self.candidates))
        self.known_neighbours: dict[Point, list[Point]] = {}
        # Timed points that differ in one parameter only, and what changing it did to log(seconds).
        self.lines: dict[tuple[int, Point], list[Point]] = defaultdict(list)
        self.effects: dict[tuple[int, int, int], list[float]] = defaultdict(list)

    def fastest(self, count: int) -> list[Point]:
        return heapq.nsmallest(count, self.seconds, key=self.seconds.__getitem__)

    def record(self, point: Point, seconds: float) -> None:
        gained = seconds * (1 + NOISE) < min(self.seconds.values(), default=math.inf)
        self.since_gain = 0 if gained else self.since_gain + 1
        self.proposed.add(point)
        self.seconds[point] = seconds
        for i, value in enumerate(point):
            line = self.lines[i, point[:i] + point[i + 1 :]]
            for other in line:
                effect = math.log(seconds / self.seconds[other])
                self.effects[i, other[i], value].append(effect)
                self.effects[i, value, other[i]].append(-effect)
            line.append(point)

    def suggest(self, point: Point) -> None:
        """The candidate nearest to this point, such as another shape's winner, gets an early trial."""
        self.suggested.append(self.by_distance(point)[0])

    def propose(self) -> Point | None:
        """None once every candidate was proposed."""
        while self.suggested and self.suggested[0] in self.proposed:
            self.suggested.popleft()
        point: Point | None
        if self.suggested:
            point = self.suggested.popleft()
        else:
            point = (self.step() if len(self.proposed) % LEAP_EVERY else self.leap()) or self.anywhere()
        if point:
            self.proposed.add(point)
        return point

    def steps_between(self, i: int, one: int, other: int) -> int:
        return abs(bisect_left(self.values[i], one) - bisect_left(self.values[i], other))

    def by_distance(self, point: Point) -> list[Point]:
        parts = []
        for i, own in enumerate(point):
            cost = {value: 2 * (value != own) + self.steps_between(i, value, own) for value in self.values[i]}
            parts.append(map(cost.__getitem__, self.columns[i]))
        distances = list(map(sum, zip(*parts)))
        return [self.candidates[i] for i in sorted(range(len(distances)), key=distances.__getitem__)]

    def neighbours(self, point: Point) -> list[Point]:
        """The nearest candidate with each value of each parameter: one change may force others."""
        if point not in self.known_neighbours:
            ordered = self.by_distance(point)
            found = [
                ordered[column.index(value)]
                for column, values in zip(zip(*ordered), self.values)
                for value in values
            ]
            self.known_neighbours[point] = list(dict.fromkeys(found))
        return self.known_neighbours[point]

    def expected_loss(self, i: int, old: int, new: int) -> float:
        seen = self.effects.get((i, old, new), [])
        return (STEP_COST * self.steps_between(i, old, new) ** 2 + 2 * sum(seen)) / (1 + 3 * len(seen))

    def step(self) -> Point | None:
        # Before the first result, the starts stand in.
        parents = self.fastest(PARENTS) or self.candidates[:1]
        expected = (
            (
                math.log(self.seconds.get(parent, 1))
                + sum(self.expected_loss(i, *pair) for i, pair in enumerate(zip(parent, point))),
                point,
            )
            for parent in parents
            for point in self.neighbours(parent)
            if point not in self.proposed
        )
        return min(expected, default=(0, None))[1]

    def leap(self) -> Point | None:
        """Two random changes to the fastest point; every other time none, so that any point will do."""
        if not self.seconds or len(self.proposed) % (2 * LEAP_EVERY) == 0:
            return None
        halfway = self.chance.choice(self.neighbours(self.fastest(1)[0]))
        untried = [point for point in self.neighbours(halfway) if point not in self.proposed]
        return self.chance.choice(untried) if untried else None

    def anywhere(self) -> Point | None:
        while self.shuffled and self.shuffled[-1] in self.proposed:
            self.shuffled.pop()
        return self.shuffled[-1] if self.shuffled else None


def beats(challenger: Sequence[float], holder: Sequence[float]) -> bool:
    """Whether it is faster beyond noise: by a margin, and in nearly all of the interleaved rounds."""
    ratios = [theirs / ours for ours, theirs in zip(challenger, holder)]
    return median(ratios) > 1 + NOISE and sum(ratio > 1 for ratio in ratios) >= 0.85 * len(ratios)


def without_losers(
    rounds: dict[Point, list[float]], worst_ratios: Sequence[float]
) -> dict[Point, list[float]]:
    """A gain on average does not excuse a loss on one of the stacks."""
    return {point: rounds[point] for point, ratio in zip(rounds, worst_ratios) if ratio <= 1 + TOLERATED_LOSS}


def pick_winner(rounds: dict[Point, list[float]], heuristic: Point, in_use: Point) -> Point:
    """What is in use stays unless it is beaten, and only what beats the heuristic displaces that."""
    holders = [point for point in (in_use, heuristic) if point in rounds]
    for point in sorted(rounds, key=lambda point: median(rounds[point])):
        if all(beats(rounds[point], rounds[holder]) for holder in holders):
            return point
    return heuristic if len(holders) == 2 and beats(rounds[heuristic], rounds[in_use]) else holders[0]
