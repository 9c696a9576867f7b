"""One module for each group of evidence."""
