"""Forward chaining beside clingo, and learning programs. See docs/reasoning.md."""

import time
from typing import Any

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold

from benchmarks.common import folder, run_cases
from skgaifman import GaifmanClassifier, KnowledgeBase, Program, ProgramLearner, read_facts
from training.worlds.recursive_tasks import TASKS, make_task

ILP = [
    "trains1",
    "zendo2",
    "iggp-rps-next-score",
    "iggp-buttons-next",
    "noisy-zendo2-10",
    "noisy-drugdrug",
]
#: clingo gets the linear form, which is its faster one. We are timed on both.
LINEAR = "path(X, Y) :- edge(X, Y). path(X, Z) :- path(X, Y), edge(Y, Z)."
TRANSITIVE = "path(X, Y) :- edge(X, Y). path(X, Z) :- path(X, Y), path(Y, Z)."


def cpu_seconds(function: Any, *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def closure(shape: str) -> dict[str, Any]:
    """Each graph has about a million paths. clingo's time is for grounding alone."""
    import clingo

    rng = np.random.default_rng(0)
    edges = {
        "chain": [(n, n + 1) for n in range(1414)],
        "random": rng.integers(1020, size=(5000, 2)).tolist(),
        "tree": [(n, int(rng.integers(n))) for n in range(1, 92_000)],
    }[shape]
    facts = KnowledgeBase([(a, "edge", b) for a, b in edges])
    Program(LINEAR).closure(facts[:300])  # imports DuckDB
    Program(LINEAR).closure(facts)  # loads the kernels
    closed, linear = cpu_seconds(Program(LINEAR).closure, facts)
    same, transitive = cpu_seconds(Program(TRANSITIVE).closure, facts)
    control = clingo.Control()
    control.add(LINEAR + "".join(f"edge({a},{b})." for a, b in edges))
    _, by_clingo = cpu_seconds(control.ground)
    assert len(closed) == len(same) == len(control.symbolic_atoms)
    derived = len(closed) - len(facts)
    return {"derived": derived, "linear": linear, "transitive": transitive, "clingo": by_clingo}


def recursive(name: str, noise: float) -> dict[str, Any]:
    """Learn on 60 entities, and judge on every tuple of a new graph of 150. Five seeds."""
    seconds, n_exact = [], 0
    for seed in range(5):
        facts, X, y = make_task(name, 60, seed)
        y[np.random.default_rng(seed).permutation(len(y))[: round(noise * len(y))]] ^= True
        model, taken = cpu_seconds(ProgramLearner(name, background=facts, random_state=0).fit, X, y)
        facts, X, y = make_task(name, 150, 10 + seed, per_class=None)
        found = {(f[0], *f[2:]) for f in model.program_.closure(facts) if f[1] == name}
        n_exact += found == set(map(tuple, X[y].tolist()))
        seconds.append(taken)
    return {"exact of 5": n_exact, "most seconds": max(seconds)}


def ilp(name: str, method: str) -> dict[str, Any]:
    facts, true, false = (
        read_facts(folder("ilp") / name / f"{p}.pl") for p in ("facts", "pos", "neg")
    )
    X = np.array([(fact[0], *fact[2:]) for fact in (*true, *false)], dtype=object)
    y = np.repeat([1, 0], [len(true), len(false)])
    shared = {"query": true.relations[0], "background": facts, "random_state": 0}
    scores, seconds = [], []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        is_learner = method == "learner"
        model = ProgramLearner(**shared) if is_learner else GaifmanClassifier(**shared)
        seconds.append(cpu_seconds(model.fit, X[train], y[train])[1])
        scores.append(balanced_accuracy_score(y[test], model.predict(X[test])))
    return {"balanced accuracy": np.mean(scores), "sd": np.std(scores), "seconds": np.mean(seconds)}


if __name__ == "__main__":
    cases: dict[str, Any] = {f"closure-{s}": (closure, s) for s in ("chain", "random", "tree")}
    cases |= {f"recursive-{name}": (recursive, name, 0) for name in TASKS}
    cases["recursive-noisy-ancestor"] = recursive, "ancestor", 0.1
    cases |= {f"{m}-{name}": (ilp, name, m) for m in ("learner", "classifier") for name in ILP}
    run_cases("programs", cases, apart=False)
