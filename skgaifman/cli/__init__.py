"""The command line: argument parsing and display only."""

import argparse
from collections.abc import Sequence

from skgaifman.cli._demo import demo

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that the arguments name."""
    parser = argparse.ArgumentParser("skgaifman", description="Complete knowledge bases.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("demo", help=demo.__doc__).set_defaults(run=demo)
    parser.parse_args(arguments).run()
