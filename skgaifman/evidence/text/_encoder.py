"""Sentence vectors from a pretrained model."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from tqdm.auto import tqdm

from skgaifman._utils.parallel import slices
from skgaifman._utils.types import Floats

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
#: Texts that are encoded between two writes to the cache, so that an interrupted run loses few.
CHUNK = 512


class SentenceEncoder(BaseEstimator):
    """A pretrained sentence model, to pass as a ranker's ``text``. It needs the extra ``text``.

    Parameters
    ----------
    name_or_folder : str or path, default="sentence-transformers/all-MiniLM-L6-v2"
        A model on the Hugging Face Hub, or a folder that holds one. None of its code is run. The
        default reads English.
    prompt : str or None, default=None
        What to put before each text, such as ``"query: "`` for an e5 model. None takes the default
        prompt that the model declares, if any.
    cache : path, bool, default=True
        The folder in which each text's vector is kept. True is ``skgaifman`` in the user's cache
        folder, and False keeps none.
    device : str, default="cpu"
    verbose : bool, default=True
        Show a progress bar on a terminal.
    """

    def __init__(
        self,
        name_or_folder: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        prompt: str | None = None,
        cache: str | os.PathLike[str] | bool = True,
        device: str = "cpu",
        verbose: bool = True,
    ) -> None:
        self.name_or_folder = name_or_folder
        self.prompt = prompt
        self.cache = cache
        self.device = device
        self.verbose = verbose

    def encode(self, texts: Sequence[str]) -> Floats:
        """Return a vector of length 1 for each text. The model is loaded only for new ones."""
        if not isinstance(self.prompt, str | None):
            raise TypeError(f"prompt must be a text or None; got {self.prompt!r}.")
        keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
        with closing(sqlite3.connect(self._cache_file(), timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")

            def find(text: str) -> Any:
                asked = "SELECT vector FROM vectors WHERE key = ?"
                return cache.execute(asked, [keys[text]]).fetchone()

            # Texts of one length need no padding.
            new = sorted((text for text in keys if find(text) is None), key=lambda t: (len(t), t))
            model: Any = self._load() if new else None
            is_quiet = None if self.verbose and new else True
            with tqdm(desc="Encoding texts", total=len(new), disable=is_quiet, leave=False) as bar:
                for some in (new[part] for part in slices(len(new), CHUNK)):
                    vectors = model.encode(
                        some, prompt=self.prompt, normalize_embeddings=True, show_progress_bar=False
                    )
                    stored = map(bytes, vectors.astype("<f2"))
                    rows = zip(map(keys.get, some), stored, strict=True)
                    with cache:
                        cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
                    bar.update(len(some))
            return np.array([np.frombuffer(find(text)[0], "<f2") for text in texts], np.float32)

    def _cache_file(self) -> str | Path:
        if self.cache is False:
            return ":memory:"
        home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "skgaifman"
        folder = (home if self.cache is True else Path(self.cache)).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        # A folder may come to hold another model under the same name.
        files = sorted(Path(self._name).rglob("*")) if Path(self._name).is_dir() else []
        identity = [self._name, *((str(file), file.stat().st_mtime_ns) for file in files)]
        identity += [] if self.prompt is None else [self.prompt]
        return folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:24]}.sqlite"

    @property
    def _name(self) -> str:
        return os.path.expanduser(self.name_or_folder)

    def _load(self) -> Any:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise missing_extra(error) from None
        try:
            return SentenceTransformer(self._name, device=self.device, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise OSError(
                f"The sentence model {self._name!r} could not be loaded. Check its name. Without a "
                "network, download it on another machine and give its folder, or do without: "
                f"words and spelling need no model. The cause: {str(error).splitlines()[0]}"
            ) from error


def missing_extra(error: ImportError) -> ImportError:
    """Say how to get what an encoder needs."""
    return ImportError(
        f"Encoding new texts needs {error.name}. Run pip install sentence-transformers usearch, or "
        'install the extra ".[text]".'
    )
