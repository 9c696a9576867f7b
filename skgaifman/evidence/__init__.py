"""The ranker's evidence: named numbers for every candidate of a query, from one walk."""
