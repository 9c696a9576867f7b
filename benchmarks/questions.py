"""Questions of several hops that each need a held-out fact. See docs/reasoning.md."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import cpu_timed, load, run_cases
from skgaifman import GaifmanRanker, KnowledgeBase
from skgaifman.datasets import make_knowledge_base
from skgaifman.logic import Atom, Constant, Variable
from skgaifman.model_selection import train_valid_test_split

SHAPES = ("2-hop", "3-hop", "intersection", "union", "negation")
#: As is usual, a question with more answers is drawn again.
MAX_ANSWERS = 100
TOP = 100


class Questions:
    """Draws questions by walking back from an answer, along facts taken either way."""

    def __init__(self, known: KnowledgeBase, truth: KnowledgeBase) -> None:
        self.known, self.truth, self.rng = known, truth, np.random.default_rng(0)
        self.links: dict[Any, list[tuple[Any, Any, bool]]] = {}
        for head, relation, tail in truth:
            self.links.setdefault(head, []).append((relation, tail, True))
            self.links.setdefault(tail, []).append((relation, head, False))

    def draw(self, shape: str) -> tuple[str, set[Any], set[Any]]:
        """Return a formula, its true answers that the known facts give, and the others."""
        entities = set(self.known.entities)
        while True:
            formula, anchors = self._formula(shape)
            if anchors <= entities and len(anchors) == 1 + ("hop" not in shape):
                true = {row[0] for row in self.truth.select(formula)}
                if 0 < len(true) <= MAX_ANSWERS:
                    easy = true & {row[0] for row in self.known.select(formula)}
                    if true - easy:
                        return formula, easy, true - easy

    def _formula(self, shape: str) -> tuple[str, set[Any]]:
        answer = self._pick(self.truth.entities)
        if "hop" in shape:
            hops = ["s1", "x", "y"][: int(shape[0])]
            body, anchor, _ = self._path(answer, hops)
            return f"exists {', '.join(hops[1:])}: {body}", {anchor}
        first, anchor, others = self._path(answer, ["s1"])
        # A negated atom holds of some other answer to the first, so that it rules something out.
        second, other, _ = self._path(self._pick(others) if shape == "negation" else answer, ["s1"])
        joint = {"intersection": " & ", "union": " | ", "negation": " & ~"}[shape]
        return first + joint + second, {anchor, other}

    def _path(self, entity: Any, variables: list[str]) -> tuple[str, Any, list[Any]]:
        """Return a path's atoms, its far end, and who has the last step to that end."""
        atoms, visited = [], {entity}
        for at, name in enumerate(variables, start=1):
            onward = [link for link in self.links[entity] if link[1] not in visited]
            relation, entity, is_head = self._pick(onward or self.links[entity])
            visited.add(entity)
            far = Variable(variables[at]) if at < len(variables) else Constant(entity)
            atoms.append(str(Atom(relation, (Variable(name), far)[:: 1 if is_head else -1])))
        others = [e for r, e, way in self.links[entity] if (r, way) == (relation, not is_head)]
        return " & ".join(atoms), entity, others

    def _pick(self, items: Any) -> Any:
        return items[self.rng.integers(len(items))]


def reciprocal_rank(scores: pd.Series, true: set[Any], hard: set[Any]) -> float:
    """Rank each hard answer among the entities that are no answer. Ties are averaged."""
    wrong = scores[~scores.index.isin(true)].to_numpy()
    own = scores.reindex(list(hard), fill_value=0).to_numpy()[:, None]
    return float(np.mean(1 / (1 + (wrong > own).sum(axis=1) + (wrong == own).sum(axis=1) / 2)))


@cache
def fitted(name: str) -> tuple[Any, Questions]:
    data = load(name)
    known = data.train | data.valid
    return GaifmanRanker(random_state=0).fit(known), Questions(known, known | data.test)


def public(name: str, shape: str, n_questions: int) -> dict[str, Any]:
    model, questions = fitted(name)
    questions.rng, rows = np.random.default_rng(0), []
    facts = pd.DataFrame(list(questions.known), columns=["head", "relation", "tail"])
    zero = pd.Series(0.0, model.entities_)
    for _ in range(n_questions):
        formula, easy, hard = questions.draw(shape)
        found, seconds = cpu_timed(model.answer, formula, TOP + len(easy))
        # How often each entity stands where s1 does, in the question's positive atoms.
        atoms = formula.split(": ")[-1].replace(" | ", " & ").split(" & ")
        counts = [
            facts["head" if "(s1," in atom else "tail"][
                facts.relation == atom.split("(")[0].strip("`")
            ]
            for atom in atoms
            if "s1" in atom and atom[0] != "~"
        ]
        scores = {
            "answer": found.set_index("s1").probability,
            "select": pd.Series(1.0, [row[0] for row in questions.known.select(formula)]),
            "popularity": pd.concat(counts).value_counts(),
        }
        ranks = {
            k: reciprocal_rank(zero.add(v, fill_value=0), easy | hard, hard)
            for k, v in scores.items()
        }
        rows.append(ranks | {"seconds": seconds})
    return pd.DataFrame(rows).mean().to_dict()


def generated(n_worlds: int, n_questions: int) -> dict[str, Any]:
    """Hide a fifth of the facts. The first new answer is right if the whole world gives it."""
    rows = []
    for seed in range(n_worlds):
        truth = make_knowledge_base(random_state=seed)
        known, _, _ = train_valid_test_split(truth, valid_size=0, test_size=0.2, random_state=seed)
        model, questions = GaifmanRanker(random_state=0).fit(known), Questions(known, truth)
        for _ in range(n_questions):
            formula, easy, hard = questions.draw("2-hop")
            found, seconds = cpu_timed(
                lambda m, f: m.answer(f, include_known=False), model, formula
            )
            rows.append((len(found) > 0 and found.s1[0] in hard, not easy, seconds))
    is_right, has_none, times = map(np.array, zip(*rows, strict=True))
    return {
        "first new answer right": is_right.mean(),
        "where none is known": is_right[has_none].mean(),
        "such questions": int(has_none.sum()),
        "median seconds": np.median(times),
        "most seconds": times.max(),
    }


if __name__ == "__main__":
    cases: dict[str, Any] = {
        "quick-generated": (generated, 1, 100),
        "generated": (generated, 5, 100),
    }
    cases |= {f"quick-codex-s-{shape}": (public, "codex-s", shape, 20) for shape in SHAPES}
    cases |= {f"codex-s-{shape}": (public, "codex-s", shape, 200) for shape in SHAPES}
    run_cases("questions", cases, apart=False)
