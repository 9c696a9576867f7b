"""The command line: argument parsing and display only.

Commands import the rest of the package when they run, so that ``--help`` answers at once.
"""

from skgaifman.cli._app import main

__all__ = ["main"]
