"""The columns of several families side by side."""

from itertools import groupby
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from skgaifman._graph import KnowledgeBase, table_of
from skgaifman._utils.types import Labels
from skgaifman.features._annotations import AttributeFeatures, TypeFeatures
from skgaifman.features._family import FeatureFamily
from skgaifman.features._formulas import Formulas
from skgaifman.features._learned import LearnedFeatures
from skgaifman.features._paper import PaperFeatures
from skgaifman.features.paths._family import PathFeatures
from skgaifman.features.sampling._neighborhoods import Neighborhoods
from skgaifman.logic import Formula


class FeatureSpace:
    """Fitted families: those of samples, and then the learned one."""

    def __init__(
        self, families: list[FeatureFamily], learned: LearnedFeatures | None = None
    ) -> None:
        self.families, self.learned = families, learned
        names = [list(family.get_feature_names_out()) for family in families]
        self._widths = [len(part) for part in names]
        self.n_sampled = sum(self._widths)
        names += [learned.get_feature_names_out()] if learned else []
        self.names: Labels = np.array([name for part in names for name in part], dtype=object)

    @property
    def scale(self) -> float:
        """The value of the paper's formulas where they hold."""
        return next((own.scale for own in self.families if isinstance(own, PaperFeatures)), 1.0)

    def transform(self, neighborhoods: Neighborhoods) -> sparse.csr_matrix:
        """Return the sampled columns of each neighbourhood, as float32 CSR with sorted indices."""
        blocks = [
            _checked(family, family.transform(neighborhoods), (len(neighborhoods), width))
            for family, width in zip(self.families, self._widths, strict=True)
        ] or [sparse.csr_matrix((len(neighborhoods), 0), dtype=np.float32)]
        return blocks[0] if len(blocks) == 1 else sparse.hstack(blocks, format="csr")


def fit_space(features: Any, graph: KnowledgeBase, arity: int, auto: list[Any]) -> FeatureSpace:
    """Fit copies of the families that a ``features`` parameter lists, with ``auto`` for "auto"."""
    listed = features if isinstance(features, list | tuple) else [features]
    listed = [own for item in listed for own in (auto if _is_word(item, "auto") else [item])]
    if not listed:
        raise ValueError("features is empty. Use 'auto', or list formulas or feature families.")
    learned = [clone(item) for item in listed if isinstance(item, LearnedFeatures)]
    if len(learned) > 1:
        raise ValueError("features lists LearnedFeatures twice; 'auto' has it too. Keep one.")
    families: list[FeatureFamily] = []
    # Formulas that stand together share one pass over each sample.
    for are_formulas, run in groupby(listed, _is_formula):
        if are_formulas:
            families.append(Formulas(list(run)))
        else:
            families += [family for item in run for family in _copies(item, graph)]
    for family in (*families, *learned):
        family.fit(graph, arity)
    return FeatureSpace(families, *learned)


def paper_families(graph: KnowledgeBase, scale: float = 1.0) -> list[FeatureFamily]:
    """Return what "paper" stands for on a graph."""
    types, attributes = table_of(graph).annotations[:2]
    extras = (TypeFeatures(), types), (AttributeFeatures(), attributes)
    return [PaperFeatures(scale), *(family for family, known in extras if len(known))]


def _is_word(item: Any, word: str) -> bool:
    return isinstance(item, str) and item == word


def _is_formula(item: Any) -> bool:
    return isinstance(item, Formula) or (isinstance(item, str) and not item.isidentifier())


def _copies(item: Any, graph: KnowledgeBase) -> list[FeatureFamily]:
    if _is_word(item, "paper"):
        return paper_families(graph)
    if isinstance(item, LearnedFeatures):
        return []
    if isinstance(item, PathFeatures):
        raise ValueError("PathFeatures is for rows of entities. Pass entities= too.")
    if isinstance(item, type) or not isinstance(item, FeatureFamily):
        raise ValueError(
            "features must be 'auto', 'paper' or a list of feature families and formulas, such as "
            "[PaperFeatures(), 'exists x: knows(s1, x)']. A family is an object with fit, "
            f"get_feature_names_out and transform. Got {item!r}."
        )
    return [clone(item, safe=False)]


def _checked(family: FeatureFamily, values: Any, shape: tuple[int, int]) -> sparse.csr_matrix:
    block = sparse.csr_matrix(values, dtype=np.float32)
    if block.shape != shape:
        raise ValueError(
            f"{type(family).__name__}.transform returned shape {block.shape}, not {shape}. It "
            "must give a row for each neighbourhood and a column for each name."
        )
    if type(family) is not PaperFeatures:  # whose kernel guarantees all this, on the hottest path
        block = block.copy()
        block.check_format()
        block.indices, block.indptr = block.indices.astype(np.int32), block.indptr.astype(np.int32)
        block.sum_duplicates()
        if not np.isfinite(block.data).all():
            raise ValueError(
                f"{type(family).__name__}.transform returned NaN or infinity. Use finite values."
            )
    return block
