"""The steps of the ranker's fit: hold-out, training lists, reranker and calibration."""
