"""Each person's figures for a period, and their busiest times, counted in bounded memory.

A day is any 24 hours, so neither midnight nor the hour of the review cuts an evening in two.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from adk_inspect.audit.acts import READING_ROLE, REFUSED_CHECK, ROLE, TICKET
from adk_inspect.audit.figures import FIGURES, FigureName
from adk_inspect.audit.record import Act

DAY, BURST = 86_400, 300  # seconds


class Peak(NamedTuple):
    number: int = 0
    first: int = 0
    last: int = 0


@dataclass
class Activity:
    totals: Counter[FigureName] = field(default_factory=Counter)  # in the period
    busiest: dict[FigureName, Peak] = field(default_factory=dict)  # the day that ends in the period
    busiest_before: Counter[FigureName] = field(default_factory=Counter)
    burst: Peak = field(default_factory=Peak)  # of customers who were not opened earlier that day
    past_days: int = 0  # on how many days before the period they worked
    roles: Counter[str] = field(default_factory=Counter)  # of the period's allowed requests
    reading_roles: Counter[str] = field(default_factory=Counter)  # those of them for a customer
    in_period: bool = False


def tally(acts: Iterable[Act], since: float, until: float) -> dict[str, Activity]:
    """By caller. What they did before `since` is their past."""
    # A database without a name keeps a few megabytes in memory, and the rest in a temporary file.
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE acts (caller, kind, thing, first, last)")
        database.executemany("INSERT INTO acts VALUES (?, ?, ?, ?, ?)", acts)
        rows = database.execute(
            "SELECT DISTINCT * FROM acts WHERE first < ? ORDER BY caller, first, kind DESC",
            (until,),
        )
        by_caller = groupby(map(Act._make, rows), attrgetter("caller"))
        return {caller: _activity(own, int(since)) for caller, own in by_caller}


def _activity(acts: Iterable[Act], since: int) -> Activity:
    done, kinds, read_under = Activity(), defaultdict[str, list[Act]](list), dict[str, int]()
    days = set()
    for act in acts:
        done.in_period |= act.last >= since
        days.add((since - act.first - 1) // DAY)
        if act.kind == TICKET:
            read_under[act.thing] = act.last
        kinds[act.kind].append(act)
        # A page that is left open learns that its ticket was closed or passed on by being refused.
        if act.kind == REFUSED_CHECK and act.first - read_under.get(act.thing, 0) > DAY:
            kinds["refusals"].append(act)
    done.past_days = sum(day >= 0 for day in days)
    done.roles.update(act.thing for act in kinds[ROLE] if act.last >= since)
    done.reading_roles.update(act.thing for act in kinds[READING_ROLE] if act.last >= since)
    for name in FIGURES:
        done.totals[name] = len({act.thing for act in kinds[name] if act.last >= since})
        peaks = [*_windows(kinds[name], DAY)]
        peak = done.busiest[name] = _highest(peaks, since)
        before = (p.number for p in peaks if p.last < min(since, peak.first or since))
        done.busiest_before[name] = max(before, default=0)
    done.burst = _highest(_windows([*_new_that_day(kinds["customers"])], BURST), since)
    return done


def _highest(peaks: Iterable[Peak], since: int) -> Peak:
    return max((p for p in peaks if p.last >= since), key=attrgetter("number"), default=Peak())


def _windows(acts: Sequence[Act], seconds: int) -> Iterator[Peak]:
    """For each act, how many different things there were in the time that ends with it."""
    within, oldest = Counter[str](), 0
    for act in acts:
        within[act.thing] += 1
        while act.first - (gone := acts[oldest]).first >= seconds:
            within[gone.thing] -= 1
            if not within[gone.thing]:
                del within[gone.thing]
            oldest += 1
        yield Peak(len(within), acts[oldest].first, act.first)


def _new_that_day(acts: Iterable[Act]) -> Iterator[Act]:
    seen: dict[str, int] = {}
    for act in acts:
        if act.first - seen.get(act.thing, 0) > DAY:
            yield act
        seen[act.thing] = act.last
