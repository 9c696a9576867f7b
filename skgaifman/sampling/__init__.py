"""Sampled neighbourhoods, and the subgraphs that they induce."""

from skgaifman.sampling._kernels import SamplingConfig
from skgaifman.sampling._neighborhoods import (
    MAX_DRAWS,
    Neighborhood,
    Neighborhoods,
    mean_by_row,
    sample,
    sampling_config,
    whole_graph,
)
from skgaifman.sampling._subgraph import (
    EDGES_PER_SEARCH,
    Batch,
    InducedSubgraph,
    SparseRows,
    allocate_members,
    allocate_subgraph,
    enter,
    fill_rows,
    induce,
    sees,
)
