"""The files that a command reads, none of which it may overwrite."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

#: The parameters that name what is written. Any other path of any command is an input.
_WRITTEN = ("output", "picture", "folder")


class _Inputs:
    """The inputs of the command that is running."""

    def __init__(self) -> None:
        self.paths: list[Path] = []

    def protect(self, given: Mapping[str, Any]) -> None:
        """Note the inputs among a command's arguments, and check the files that it will write."""
        listed = {n: v if isinstance(v, list | tuple) else [v] for n, v in given.items()}
        read = (value for name, some in listed.items() if name not in _WRITTEN for value in some)
        self.paths = [path for path in read if isinstance(path, Path)]
        # OpenKE's facts are read with the lists of labels beside them.
        for path in [path for path in self.paths if path.name.endswith("2id.txt")]:
            self.paths += [path.with_name(f"{kind}2id.txt") for kind in ("entity", "relation")]
        written = [given[name] for name in _WRITTEN[:2] if given.get(name)]
        if len({path.resolve() for path in written}) < len(written):
            raise ValueError(f"{written[0]} would be written twice. Give two names.")
        for path in written:
            self.check(path)

    def check(self, path: Path) -> None:
        """Raise if a file cannot be written, or is one of the inputs."""
        from skgaifman._utils.files import check_destination

        check_destination(path, *self.paths)


inputs = _Inputs()
