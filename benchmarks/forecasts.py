"""Forecasts of dated facts: accuracy, calibration, the gain from time, and growth.

``python -m benchmarks.forecasts [icews14] [careers] [shuffled] [growth]``
"""

import tracemalloc
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import cpu_timed, peak_gb, read_parts, run_cases
from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase
from skgaifman.baselines import Recurrence
from skgaifman.inspection import calibration_error
from skgaifman.model_selection import train_valid_test_split
from training.worlds.dated import make_careers, make_meetings, year_by_year

#: Every so many days of the test set get a list of forecasts. That visits each day of the week.
EVERY, TOP = 4, 200
ranker = partial(GaifmanRanker, text=False, random_state=0)


def warm_up() -> None:
    """Compile or load the kernels, so that no timing includes that."""
    ranker().fit(make_meetings(12, 20, 30, seed=0)).complete(1)


def icews14() -> dict[str, Any]:
    """Fit on the training days, and forecast each test day from all days before it."""
    warm_up()
    data = read_parts("icews14")
    scorer = KBCompletionScorer(data.facts, metric=["mrr", "hits@1", "hits@10"])
    model, fit_seconds = cpu_timed(ranker().fit, data.train)
    scores, rank_seconds = cpu_timed(scorer, model, data.test)
    found = scores | {"fit_seconds": fit_seconds, "rank_seconds": rank_seconds, "gb": peak_gb()}
    found["recurrence_mrr"] = scorer(Recurrence().fit(data.train), data.test)["mrr"]
    model, chances, held = model.with_facts(data.facts), [], []
    for day in np.unique(data.test.times)[::EVERY]:
        forecasts, true = model.complete(TOP, at=day), data.test[data.test.times == day]
        chances.append(forecasts.probability.to_numpy())
        held.append([fact in true for fact in forecasts.fact])
    rng = np.random.default_rng(0)
    by_luck = [calibration_error(rng.random(TOP) < own, own) for own in chances * 20]
    latest = np.argsort(data.facts.times, kind="stable")[-len(data.facts) // 10 :]
    return (
        found
        | {
            "mean_probability": float(np.mean(chances)),
            "share_true": float(np.mean(held)),
            "error_of_all_days": calibration_error(np.ravel(held), np.ravel(chances)),
            "error_of_a_day": float(np.mean(list(map(calibration_error, held, chances)))),
            "error_of_a_day_if_exact": float(np.mean(by_luck)),
        }
        | _growth(model, data.facts[latest], data.facts)
    )


def careers(n_people: int, is_yearly: bool) -> dict[str, Any]:
    """Rank all that holds in each of the last years, beside repeating last year."""
    lasting = make_careers(n_people, 30, seed=0)
    yearly = year_by_year(lasting)
    facts, found = yearly if is_yearly else lasting, {}
    test = yearly[yearly.times >= 2005]
    for name, model in {"mrr": ranker(), "recurrence_mrr": Recurrence()}.items():
        model.fit(facts.before(2005))
        if is_yearly:
            found[name] = KBCompletionScorer(facts, max_facts=2000)(model, test)
        else:  # a row with a start and an end is asked about in its first year
            found[name] = KBCompletionScorer(facts)(model, facts[facts.times >= 2005])
    return found


def shuffled() -> dict[str, Any]:
    """Forecast the last day from a past in order, and from one whose dates are shuffled.

    The difference is the gain from time. It must vanish if all dates are shuffled beforehand.
    """
    facts, rng, found = make_meetings(25, 200, 400, seed=0), np.random.default_rng(0), {}

    def shuffle(some: KnowledgeBase) -> KnowledgeBase:
        return KnowledgeBase(list(some), times=rng.permutation(some.times))

    for name, own in {"true": facts, "shuffled": shuffle(facts)}.items():
        train, _, test = train_valid_test_split(own, valid_size=0, test_size=1)
        mrr, blind = (ranker().fit(past).score(test) for past in (train, shuffle(train)))
        found |= {f"{name}_mrr": mrr, f"{name}_gain": mrr - blind}
    return found


def growth() -> dict[str, Any]:
    """Give the same people ten times the events on each day."""
    warm_up()
    small, large = (make_meetings(100, per_day, 2000, seed=0) for per_day in (200, 2000))
    return _growth(ranker(tune=False).fit(small), small, large)


def _growth(model: GaifmanRanker, small: KnowledgeBase, large: KnowledgeBase) -> dict[str, Any]:
    """Compare two graphs: the memory of a model on each, and the CPU time of one `rank`."""
    asked = [(*fact[:2], ...) for fact in small[-300:]]
    sizes, seconds = [], []
    for facts in (small, large):
        tracemalloc.start()
        moved = model.with_facts(facts)
        moved.rank(asked[0])
        sizes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        seconds.append(cpu_timed(list, map(moved.rank, asked))[1] / len(asked))
    earlier = cpu_timed(partial(moved.rank, at=large.times.max()), asked[0])[1]
    return {
        "events_ratio": len(large) / len(small),
        "memory_ratio": sizes[1] / sizes[0],
        "query_ratio": seconds[1] / seconds[0],
        "query_ms": 1000 * seconds[1],
        "first_query_of_a_past_ms": 1000 * earlier,
    }


if __name__ == "__main__":
    cases = {
        "icews14": (icews14,),
        "careers-yearly-small": (careers, 60, True),
        "careers-yearly": (careers, 400, True),
        "careers-lasting": (careers, 400, False),
        "shuffled": (shuffled,),
        "growth": (growth,),
    }
    run_cases("forecasts", cases)
