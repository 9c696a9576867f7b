"""Fitting and asking any base classifier, and the classifier's one model for each relation."""
