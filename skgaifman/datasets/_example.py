"""The running example of the paper."""

from skgaifman._graph import KnowledgeBase


def load_paper_example() -> KnowledgeBase:
    """Return the nine facts, one of them ternary, that Niepert (2016) uses as an example.

    Examples
    --------
    >>> load_paper_example().neighborhood("d4")
    ['d1', 'd2', 'd4', 'd5']
    """
    return KnowledgeBase(
        [
            ("d6", "locatedIn", "d5"),
            ("d2", "livesIn", "d5"),
            ("d2", "worksAt", "d6"),
            ("d1", "studentOf", "d2"),
            ("d1", "studentAt", "d6"),
            ("d1", "bornIn", "d3"),
            ("d4", "studentOf", "d2"),
            ("d1", "introducedBy", "d4", "d2"),
            ("d4", "livesIn", "d5"),
        ]
    )
