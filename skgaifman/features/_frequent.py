"""Mined path formulas as features."""

from functools import cached_property

import numpy as np
from scipy import sparse

from skgaifman._graph import KnowledgeBase, graph_of
from skgaifman._utils.arrays import groups, offsets_of
from skgaifman._utils.checks import check_count
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Ints, RandomState
from skgaifman.evidence import MAX_LENGTH, build_trie, mine_paths, path_formula
from skgaifman.features._family import BuiltIn
from skgaifman.features._frequent_kernels import PathColumns, evaluate
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import variable

#: Facts of each relation whose paths are listed.
MINED_FACTS = 300


class FrequentPaths(BuiltIn):
    """Paths of mixed relations from ``s1`` to ``s2``, mined as `GaifmanRanker` mines its own.

    For each binary relation, the paths that most often join the two ends of its facts become
    columns. They are evaluated inside the sampled neighbourhood. At ``depth=1`` that holds every
    path of up to three facts, if ``k`` is large enough; longer paths need a greater depth.

    Parameters
    ----------
    max_length : int, default=3
        The most facts in a path, up to 8.
    n_paths : int, default=20
        Paths kept for each relation.
    counts : bool, default=False
        Count the ways in which a path can be walked, rather than give 1 if there is any. The
        formula's variables are then free, so its name has no ``exists``.
    probabilities : bool, default=False
        Give the chance that a random walk along the path ends at ``s2``, as the Path Ranking
        Algorithm does. Such a column is named ``chance`` and the formula.
    random_state : int, RandomState or None, default=0
        Seeds the samples that mining takes of large relations and hubs.

    Examples
    --------
    >>> kb = KnowledgeBase([(p, "born_in", "rome") for p in "ab"] + [("rome", "city_in", "italy")])
    >>> kb |= [(p, "citizen_of", "italy") for p in "ab"]
    >>> FrequentPaths(max_length=2).fit(kb, 2).get_feature_names_out()[0]
    'exists x: born_in(s1, x) & city_in(x, s2)'
    """

    def __init__(
        self,
        max_length: int = 3,
        *,
        n_paths: int = 20,
        counts: bool = False,
        probabilities: bool = False,
        random_state: RandomState = 0,
    ) -> None:
        self.max_length = max_length
        self.n_paths = n_paths
        self.counts = counts
        self.probabilities = probabilities
        self.random_state = random_state

    def _learn(self, graph: KnowledgeBase) -> None:
        """Mine the paths of ``graph``. Tuples of one entity get no columns."""
        max_length = check_count("max_length", self.max_length, most=MAX_LENGTH)
        n_paths = check_count("n_paths", self.n_paths)
        rng, coded = np.random.default_rng(draw_seed(self.random_state)), graph_of(graph)
        schema = coded.schema
        mined: list[Ints] = [np.empty((0, max_length), dtype=np.int32)]
        for relation, at in groups(coded.facts.relations):
            if schema.arities[relation] == 2 and self._arity >= 2:
                pairs = coded.facts.arguments[rng.permutation(at)[:MINED_FACTS], :2]
                role, seed = int(schema.roles.first[relation]), draw_seed(rng)
                paths, _ = mine_paths(coded.adjacency, role, pairs, max_length, n_paths, seed)
                mined.append(paths)
        self._paths = np.concatenate(mined)

    @cached_property
    def _columns(self) -> PathColumns:
        trie, nodes = build_trie(self._paths)
        chosen = np.unique(nodes)
        columns = np.full(len(trie.roles), -1, dtype=np.int32)
        columns[chosen] = np.arange(len(chosen))
        children = offsets_of(trie.parents[1:], len(trie.roles)) + 1
        return PathColumns(trie, children, columns, len(chosen), bool(self.probabilities))

    def get_feature_names_out(self) -> list[str]:
        """Return the formula of each column."""
        paths = map(self._columns.trie.path, np.flatnonzero(self._columns.columns >= 0))
        closed, ends = self.probabilities or not self.counts, (variable(0), variable(1))
        names = [path_formula(self._schema, path, *ends, closed=closed) for path in paths]
        return [f"chance {name}" for name in names] if self.probabilities else names

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Evaluate each path inside each neighbourhood."""
        matrix = evaluate(neighborhoods._graph.index, neighborhoods._batch, self._columns)
        return matrix if self.counts or self.probabilities else matrix.sign()
