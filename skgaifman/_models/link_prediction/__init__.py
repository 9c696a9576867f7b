"""The base of the link predictors that are no Gaifman models, and PyKEEN's embeddings."""
