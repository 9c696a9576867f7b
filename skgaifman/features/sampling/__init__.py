"""Sampled neighbourhoods, and the subgraphs that they induce."""
