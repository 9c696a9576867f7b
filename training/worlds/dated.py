"""Graphs with dates: events that recur, and facts that last and then end. No weights learn them."""

from typing import Any

import numpy as np

from skgaifman import KnowledgeBase


def make_meetings(n_days: int, per_day: int, n_people: int, seed: int) -> KnowledgeBase:
    """Generate contacts in bursts. An invitation is often followed by a visit on the next day."""
    rng, rows = np.random.default_rng(seed), list[tuple[Any, ...]]()
    weights = np.arange(1.0, n_people + 1) ** -0.5

    def pairs(n: int) -> np.ndarray:
        return rng.choice(n_people, (n, 2), p=weights / weights.sum())

    active, invited = pairs(2 * per_day), pairs(0)
    keenness = rng.uniform(0.05, 0.75, len(active))
    for day in np.datetime64("2020-01-01") + np.arange(n_days):
        is_over = rng.random(len(active)) < 0.06
        active[is_over] = pairs(is_over.sum())
        visits, invited = invited[rng.random(len(invited)) < 0.7, ::-1], pairs(per_day // 6 + 1)
        calls = active[rng.random(len(active)) < keenness]
        for relation, some in (("calls", calls), ("invites", invited), ("visits", visits)):
            rows += [(f"p{a}", relation, f"p{b}", day) for a, b in some.tolist() if a != b]
    return KnowledgeBase([row[:3] for row in rows], times=[row[3] for row in rows])


def make_careers(n_people: int, n_years: int, seed: int) -> KnowledgeBase:
    """Generate jobs and homes, each with its first and last year. People tend to live near work."""
    rng, last = np.random.default_rng(seed), 1980 + n_years - 1
    cities = rng.integers(n_people // 20 + 2, size=n_people // 6 + 3)
    rows: list[tuple[Any, ...]] = [
        (f"f{firm}", "based_in", f"c{city}", None, None) for firm, city in enumerate(cities)
    ]
    for person in range(n_people):
        year, home, since = 1980 + int(rng.integers(max(n_years - 5, 1))), None, 0
        while year <= last:
            firm, length = int(len(cities) * rng.random() ** 2), int(rng.integers(1, 10))
            end = year + length - 1
            rows.append((f"p{person}", "works_at", f"f{firm}", year, end if end < last else None))
            if home is None or (home != cities[firm] and rng.random() < 0.7):
                if home is not None:
                    rows.append((f"p{person}", "lives_in", f"c{home}", since, year))
                home, since = cities[firm], year + 1
            year += length + int(rng.random() < 0.2)
        if since <= last:
            rows.append((f"p{person}", "lives_in", f"c{home}", since, None))
    times, ends = ([row[column] for row in rows] for column in (3, 4))
    return KnowledgeBase([row[:3] for row in rows], times=times, ends=ends)


def year_by_year(facts: KnowledgeBase) -> KnowledgeBase:
    """Give each lasting fact a row for each of its years, as the public yearly sets do."""
    starts, ends = facts.times, facts.ends
    ends = np.where(np.isnan(ends), np.nanmax(starts), ends)
    rows = [
        (fact, year)
        for fact, start, end in zip(facts, starts, ends, strict=True)
        for year in ([None] if np.isnan(start) else range(int(start), int(end) + 1))
    ]
    return KnowledgeBase([row[0] for row in rows], times=[row[1] for row in rows])
