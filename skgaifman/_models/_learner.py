"""The classifier that learns a Datalog program."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from skgaifman._graph import UNKNOWN, as_table
from skgaifman._models._base import GraphEstimator, TrainingRows
from skgaifman._utils.checks import check_count
from skgaifman._utils.types import Facts, Label, RandomState
from skgaifman.logic import is_formula
from skgaifman.reasoning import Program, Relations, concludes, learn_program

#: Of each class. More would slow each step of the search, and change little.
MAX_EXAMPLES = 2500


class ProgramLearner(ClassifierMixin, GraphEstimator):
    """Learns a short Datalog program for one relation from true and false examples.

    The program may recurse, negate, and call predicates of its own. Of the programs found, that
    one is kept whose text and errors take the fewest bits, so some labels may be wrong.

    Parameters
    ----------
    query : label
        The relation to define. The rows of ``X`` are its entity tuples.
    background : facts
        What the rules may use. Facts of ``query`` itself are left out.
    max_body : int, default=6
        The most literals in a rule's body.
    max_time : float, default=60
        Seconds after which the search ends with the best program so far. A search that ends
        sooner gives the same program on any machine.
    random_state : int, RandomState or None, default=None
        Draws the examples that are used of a class that has more than 2,500.

    Attributes
    ----------
    program_ : Program
        It has no rule if none pays for its length.
    timed_out_ : bool
    graph_ : KnowledgeBase
    classes_ : array of shape (2,)

    Examples
    --------
    >>> numbers = [(n, "next", n + 1) for n in range(20)] + [(0, "zero")]
    >>> X, y = [(n,) for n in range(20)], [n % 2 == 0 for n in range(20)]
    >>> print(ProgramLearner("even", background=numbers).fit(X, y).program_)
    even(A) :- zero(A).
    even(A) :- next(B, C), next(C, A), even(B).
    <BLANKLINE>
    """

    classes_: np.ndarray
    program_: Program
    relations_: np.ndarray
    timed_out_: bool
    hide_target, n_jobs = "relation", None

    def __init__(
        self,
        query: Label,
        *,
        background: Facts,
        max_body: int = 6,
        max_time: float = 60.0,
        random_state: RandomState = None,
    ) -> None:
        self.query = query
        self.background = background
        self.max_body = max_body
        self.max_time = max_time
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def fit(self, X: Facts, y: Any) -> Self:
        """Learn from entity tuples, with 1 in ``y`` for the true ones and 0 for the false."""
        self._forget()
        max_body = check_count("max_body", self.max_body)
        if not isinstance(self.max_time, Real) or not self.max_time > 0:
            raise ValueError(f"max_time must be seconds, above 0; got {self.max_time!r}.")
        table, is_true, classes = self._fit_graph(X, y)
        graph = Relations(self.graph_)
        graph.rows.pop(str(self.query), None)  # a type of that name
        codes = graph.entities.encode(table.entities.labels)
        codes[codes == UNKNOWN] = len(graph.entities) + np.arange((codes == UNKNOWN).sum())
        order = np.argsort(table.keys() * 2 + is_true)  # so that the order of X does not matter
        order = np.random.default_rng(self._seed).permutation(order)
        used = np.concatenate([order[is_true[order] == c][:MAX_EXAMPLES] for c in (True, False)])
        examples = codes[table.arguments[used]]
        self.program_, self.timed_out_ = learn_program(
            graph, str(self.query), examples, is_true[used], max_body, self.max_time
        )
        self.relations_, self.classes_ = table.schema.relations.labels, classes
        return self

    def _fit_graph(self, X: Facts, y: Any) -> TrainingRows:
        if self.query is None or is_formula(self.query):
            raise ValueError(f"query must be the name of a relation; got {self.query!r}.")
        if (rows := super()._fit_graph(X, y)).is_true.all():
            raise ValueError(
                "No row is false, but y should be a 1d array with more than one class. Add false "
                "rows, or draw some with add_negatives."
            )
        return rows

    def predict(self, X: Facts) -> np.ndarray:
        """Return the true class for each tuple that the program proves, and else the false one."""
        check_is_fitted(self)
        table = as_table(X, self.query)
        self._graph.encode(table)  # checks the arity
        return self.classes_[concludes(self.program_, self.graph_, table.to_facts()).astype(int)]
