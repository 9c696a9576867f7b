"""A generated knowledge base, the paper's example, and public benchmarks to download."""

from skgaifman.datasets._example import load_paper_example
from skgaifman.datasets._fetch import (
    fetch_codex_s,
    fetch_fb15k,
    fetch_fb15k237,
    fetch_kinships,
    fetch_umls,
    fetch_wn18,
    fetch_wn18rr,
    get_data_home,
)
from skgaifman.datasets._generator import PLANTED_RULES, make_knowledge_base

__all__ = [
    "PLANTED_RULES",
    "fetch_codex_s",
    "fetch_fb15k",
    "fetch_fb15k237",
    "fetch_kinships",
    "fetch_umls",
    "fetch_wn18",
    "fetch_wn18rr",
    "get_data_home",
    "load_paper_example",
    "make_knowledge_base",
]
