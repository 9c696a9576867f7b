"""Getting at a source's bytes: through compression, an archive or a pipe."""

import bz2
import codecs
import gzip
import json
import lzma
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory, mkdtemp
from typing import IO, Any, NamedTuple

STDIN, BOM = "-", "\ufeff"
#: A file may unpack to so many times its size, or to so many bytes if that is more. The most
#: repetitive real files, N-Triples under xz, shrink less than a hundredfold.
MAX_RATIO, SMALL_BYTES = 250, 2**28
OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_PACKED = (*OPENERS, ".zip")
_CHUNK, _MAX_DEPTH = 2**20, 4
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class File(NamedTuple):
    """A plain file or a folder that can be read more than once, and what messages call it."""

    path: Path
    name: str

    def __str__(self) -> str:
        return self.name

    def child(self, path: Path) -> "File":
        """Return a file in this folder."""
        return File(path, str(PurePath(self.name, path.relative_to(self.path))))


def plain_name(path: PurePath) -> PurePath:
    """Return a name without its endings of compression."""
    while path.suffix.lower() in _PACKED:
        path = path.with_suffix("")
    return path


@contextmanager
def unpacked(source: Any) -> Iterator[File]:
    """Give a path as a plain file. What is packed or piped goes to a temporary one."""
    file = source if isinstance(source, File) else File(Path(source).expanduser(), str(source))
    path, is_stdin = file.path, file.name == STDIN
    if not is_stdin:
        path.stat()  # a missing file is reported in one way, whatever its format
        if path.is_dir() or (path.is_file() and path.suffix.lower() not in _PACKED):
            yield file
            return
    with TemporaryDirectory(prefix="skgaifman-") as folder:
        if is_stdin or not path.is_file():
            file = File(Path(folder, path.name), "stdin" if is_stdin else file.name)
            pipe = nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb")
            with pipe as stream, file.path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        size, depth = file.path.stat().st_size, 0
        while file.path.is_file() and file.path.suffix.lower() in _PACKED:
            if (depth := depth + 1) > _MAX_DEPTH:
                raise ValueError("The archives are nested too deeply. Unpack the outer ones first.")
            file = _unpack(file, mkdtemp(dir=folder), size)
        yield file


def check_size(file: File, n_packed: int, n_bytes: int) -> None:
    """Refuse what unpacks to too many bytes. `zipfile` reads no more than an archive declares."""
    if n_bytes > (limit := max(SMALL_BYTES, MAX_RATIO * n_packed)):
        raise ValueError(
            f"{file} unpacks to more than {limit:,} bytes, which is the limit for its size. If it "
            "is sound, unpack it yourself, or export it as CSV."
        )


def _unpack(file: File, folder: str, n_packed: int) -> File:
    ending = file.path.suffix.lower()
    try:
        if ending == ".zip":
            with zipfile.ZipFile(file.path) as archive:
                check_size(file, n_packed, sum(m.file_size for m in archive.infolist()))
                members = [m for m in archive.infolist() if not m.is_dir()]
                paths = [archive.extract(m, folder) for m in members if is_visible(m.filename)]
            return File(Path(paths[0] if len(paths) == 1 else folder), file.name)
        plain = Path(folder, file.path.stem)
        with OPENERS[ending](file.path) as packed, plain.open("wb") as copy:
            while chunk := packed.read(_CHUNK):
                check_size(file, n_packed, copy.tell() + len(chunk))
                copy.write(chunk)
        return File(plain, file.name)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:  # such as a full disk
            raise OSError(error.errno, error.strerror, error.filename or folder) from None
        kind = "gzip" if ending == ".gz" else ending[1:]
        raise ValueError(f"{file} is not a whole {kind} file: {error}. Copy it again.") from None


def is_visible(name: str) -> bool:
    """Tell a user's file from what macOS, Spark and the like leave beside it."""
    parts = PurePath(name).parts
    is_hidden = any(part.startswith(".") and part != ".." for part in parts)
    return not is_hidden and "__MACOSX" not in parts and not parts[-1].startswith("_")


def encoding_of(file: File, encoding: str) -> str:
    """Return the encoding that was given, unless that is UTF-8 and the first bytes say more."""
    if not codecs.lookup(encoding).name.startswith("utf-8"):
        return encoding
    with file.path.open("rb") as start:
        return json.detect_encoding(start.read(4))


@contextmanager
def opened(source: Path | File, encoding: str | None) -> Iterator[IO[Any]]:
    """Open a source as text, or without an ``encoding`` as bytes."""
    with unpacked(source) as file:
        mode, encoding = ("r", encoding_of(file, encoding)) if encoding else ("rb", None)
        try:
            with open(file.path, mode, encoding=encoding, newline=encoding and "") as stream:
                yield stream
        except UnicodeError:
            raise ValueError(
                f"{file} is not {str(encoding).removesuffix('-sig')} text. Save it as UTF-8, or "
                "give its `encoding`, such as cp1252. If it is no text, give it its usual ending."
            ) from None
