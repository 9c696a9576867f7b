"""Public benchmarks, downloaded once and checked against their SHA-256."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple, TypeAlias

from sklearn.utils import Bunch

from skgaifman._graph import KnowledgeBase
from skgaifman.io import read_facts

DataHome: TypeAlias = str | os.PathLike[str] | None

PARTS = ("train", "valid", "test")
BASE_URL = "https://raw.githubusercontent.com/"


class Source(NamedTuple):
    """Where a data set is published: as one archive, or as its three files."""

    folder: str
    checksums: dict[str, str]
    credit: str


_CONVE = "TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca/"
SOURCES = {
    "wn18": Source(
        "ttrouill/complex/dc4eb93408d9a5288c986695b58488ac80b1cc17/datasets/",
        {"wn18.zip": "28bcdbbdec0dcc9231dd1119c8e33dbd1aca7a78ede4936fb8f9492fd8ccae07"},
        "WN18, by Bordes et al. (2014), under the WordNet 3.0 licence.",
    ),
    "wn18rr": Source(
        _CONVE,
        {"WN18RR.tar.gz": "1eb9152f804c140d163462c0d49f65e5a0b30ab5fbb375c5e3353c11a6249060"},
        "WN18RR, by Dettmers et al. (2018), under the WordNet 3.0 licence.",
    ),
    "fb15k": Source(
        "DeepGraphLearning/KnowledgeGraphEmbedding/2e440e0f9c687314d5ff67ead68ce985dc446e3a/"
        "data/FB15k/",
        {
            "train.txt": "f9cdfd2685f6483bd3a499d433919b15d62f0715c6cf18b2ca30c2aa5c47a704",
            "valid.txt": "471929cde9cf74b1caa8348c2b601c8010d6b2f2a56bae49b4ebfd14c9bce855",
            "test.txt": "5b60b4de325482c3368e22d0b7452d465b09a610fea0ce3768d8b1e8b5a7e42a",
        },
        "FB15k, by Bordes et al. (2013), from Freebase.",
    ),
    "fb15k-237": Source(
        _CONVE,
        {"FB15k-237.tar.gz": "311df7930f842a02979eaa7a802484a6afe62303c07f915f1e6edbc30cbe05e8"},
        "FB15k-237, by Toutanova and Chen (2015), from Freebase.",
    ),
    "umls": Source(
        _CONVE,
        {"umls.tar.gz": "26223aa91f0ec8db2324e0f489b9a4425e04d1d0df72ce5cfd62af4b91aee6fd"},
        "UMLS, by McCray (2003), as split by Dettmers et al. (2018).",
    ),
    "kinships": Source(
        _CONVE,
        {"kinship.tar.gz": "a3cb9ca67213eb38133aebc12901195e283d844ebd59f1a6cbf2d4fa12ced4e6"},
        "Kinships, by Denham (1973), as split by Dettmers et al. (2018).",
    ),
    "codex-s": Source(
        "tsafavi/codex/3132e426c2a6b643b70bad679905a3a6270be440/data/triples/codex-s/",
        {
            "train.txt": "64f93b7f314f3936a6f65739721429db3f6a7c8f5a1e1104ec3bb544f7434f59",
            "valid.txt": "3831c0e57daef03c3a18cdd1a72e370b496f696c5218883d35c7d2ab8a6a772c",
            "test.txt": "27127fcb34688c4778e88a39ef3c9b540807da846021e9d9685660ac1838aca1",
        },
        "CoDEx-S, by Safavi and Koutra (2020), under the MIT licence.",
    ),
}


def get_data_home(data_home: DataHome = None) -> Path:
    """Return ``data_home``, or else ``$SKGAIFMAN_DATA``, or else ``~/skgaifman_data``.

    A data set lives there as ``NAME/train.tsv``, ``valid.tsv`` and ``test.tsv``. Files that are
    there already are read as they are, so the folder may be read-only.
    """
    return Path(data_home or os.environ.get("SKGAIFMAN_DATA") or "~/skgaifman_data").expanduser()


def fetch_wn18(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load WN18: 151,442 facts about 40,943 word senses.

    Parameters
    ----------
    data_home : path or None, default=None
        Where data sets are kept; see `get_data_home`.
    download_if_missing : bool, default=True
        If False, raise ``FileNotFoundError`` rather than download.

    Returns
    -------
    data : Bunch
        The knowledge bases ``train``, ``valid`` and ``test``, their union ``facts``, and the
        credit as ``DESCR``.
    """
    return _fetch("wn18", data_home, download_if_missing)


def fetch_wn18rr(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load WN18RR, which is WN18 without its inverse relations. Used as `fetch_wn18` is."""
    return _fetch("wn18rr", data_home, download_if_missing)


def fetch_fb15k(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load FB15k: 592,213 Freebase facts of 1,345 relations. Used as `fetch_wn18` is."""
    return _fetch("fb15k", data_home, download_if_missing)


def fetch_fb15k237(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load FB15k-237, which is FB15k without its redundancy. Used as `fetch_wn18` is."""
    return _fetch("fb15k-237", data_home, download_if_missing)


def fetch_umls(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load UMLS: 6,529 facts about 135 biomedical concepts. Used as `fetch_wn18` is."""
    return _fetch("umls", data_home, download_if_missing)


def fetch_kinships(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load Kinships: 10,686 kinship terms among 104 Alyawarra. Used as `fetch_wn18` is."""
    return _fetch("kinships", data_home, download_if_missing)


def fetch_codex_s(*, data_home: DataHome = None, download_if_missing: bool = True) -> Bunch:
    """Load CoDEx-S: 36,543 Wikidata facts. Used as `fetch_wn18` is."""
    return _fetch("codex-s", data_home, download_if_missing)


def _fetch(name: str, data_home: DataHome, download_if_missing: bool) -> Bunch:
    folder = get_data_home(data_home) / name
    if missing := [part for part in PARTS if not (folder / f"{part}.tsv").exists()]:
        if not download_if_missing:
            raise FileNotFoundError(
                f"{folder / missing[0]}.tsv is missing. Pass download_if_missing=True, or set "
                "data_home or SKGAIFMAN_DATA to the folder that holds the data sets."
            )
        _download(SOURCES[name], folder, missing)
    return Bunch(**read_splits(folder), DESCR=SOURCES[name].credit)


def _download(source: Source, folder: Path, parts: list[str]) -> None:
    try:
        import pooch
    except ImportError as error:
        raise ImportError(
            'Downloading needs pooch. Run pip install pooch, or install the extra ".[fetch]".'
        ) from error
    unpackers = {".zip": pooch.Unzip, ".gz": pooch.Untar}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for file, checksum in source.checksums.items():
            unpacker = unpackers.get(Path(file).suffix)
            url = BASE_URL + source.folder + file
            pooch.retrieve(url, checksum, file, scratch, processor=unpacker and unpacker())
        for part in parts:  # a rename, so that no file is ever half there
            shutil.move(next(Path(scratch).rglob(f"{part}.txt")), folder / f"{part}.tsv")


def read_splits(folder: Path) -> dict[str, KnowledgeBase]:
    """Read a benchmark's three parts, and add their union as ``facts``."""
    parts = {part: read_facts(folder / f"{part}.tsv", sep="\t") for part in PARTS}
    return {**parts, "facts": parts["train"] | parts["valid"] | parts["test"]}
