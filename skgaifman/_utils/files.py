"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

#: The text files of a folder that are read as its tables.
TABLE_ENDINGS = ".csv", ".tsv", ".tab", ".psv"


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a file that takes the place of ``path`` once it is whole, and not otherwise."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    if target.exists() and not target.is_file():  # a device or a pipe must stay what it is
        with open(path, "wb") as stream:
            yield stream
        return
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def is_read_from(path: Path, source: Path) -> bool:
    """Tell whether a file is a source by any name, a part of one, or what ``-`` reads."""
    path, source = path.expanduser(), source.expanduser()
    with suppress(OSError, ValueError):  # what does not exist cannot be overwritten
        if not path.is_file():
            return False
        if str(source) == "-":
            return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
        is_part = path.suffix.lower() in (".parquet", ".pq") or path.name.endswith("2id.txt")
        if not source.joinpath("train2id.txt").exists():  # OpenKE's folder holds no tables
            is_part |= any(ending.lower() in TABLE_ENDINGS for ending in path.suffixes)
        places = path.resolve(), path.parent.resolve() / path.name  # a part may be a link
        is_inside = any(source.resolve() in place.parents for place in places)
        return path.samefile(source) or (is_part and is_inside)
    return False


def check_destination(path: Path, *sources: Path) -> None:
    """Raise now what `replacing` would raise after the work, and protect that work's sources."""
    path = path.expanduser()
    if any(is_read_from(path, source) for source in sources):
        raise ValueError(
            f"{path} is an input of this command, and is not overwritten. Give another name."
        )
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir() or not (path.exists() or folder.is_dir()):
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise ValueError(f"{path} {problem}. Give the name of a file to write.")
    if (path.is_file() or not path.exists()) and not os.access(folder, os.W_OK):
        raise ValueError(f"{path} is in a folder that is not writable. Choose another.")


class ModelFileError(ValueError):
    """A file is not a model that this release can load."""
