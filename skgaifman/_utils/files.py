"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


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


def check_destination(path: Path, source: Path) -> None:
    """Raise now what `replacing` would raise after the work, and protect that work's source."""
    path = path.expanduser()
    if path.is_file() and path.samefile(source.expanduser()):
        raise ValueError(f"{path} is the source itself. Give another name.")
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir() or not (path.exists() or folder.is_dir()):
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise ValueError(f"{path} {problem}. Give the name of a file to write.")
    if (path.is_file() or not path.exists()) and not os.access(folder, os.W_OK):
        raise ValueError(f"{path} is in a folder that is not writable. Choose another.")
