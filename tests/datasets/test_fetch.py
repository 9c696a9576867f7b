import hashlib
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from skgaifman import datasets
from skgaifman.datasets import _fetch

LINES = {
    "train": b'007\tr\tnan\r\n7\tr\t"b\r\n',
    "valid": b"7\tr\t007\n",
    "test": b"\xef\xbb\xbf7\ts\t7\t\n",
}
TRAIN = [("007", "r", "nan"), ("7", "r", '"b')]


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve files on loopback, and return a function that makes some the source of UMLS."""
    root = tmp_path / "server"
    (root / "inner").mkdir(parents=True)
    for part, content in LINES.items():
        (root / f"{part}.txt").write_bytes(content)
        (root / "inner" / f"{part}.txt").write_bytes(content)
    shutil.make_archive(root / "nested", "zip", root, "inner")
    shutil.make_archive(root / "flat", "gztar", root / "inner")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setattr(_fetch, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SKGAIFMAN_DATA", str(tmp_path / "home"))

    def use(*files):
        checksums = {f: hashlib.sha256((root / f).read_bytes()).hexdigest() for f in files}
        monkeypatch.setitem(_fetch.SOURCES, "umls", _fetch.Source("", checksums, "credit"))
        return root

    yield use
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("files", [["nested.zip"], ["flat.tar.gz"], [f"{p}.txt" for p in LINES]])
def test_downloads_once(publish, files):
    root = publish(*files)
    data = datasets.fetch_umls()
    assert (list(data.train), len(data.facts), data.DESCR) == (TRAIN, 4, "credit")
    assert list(data.test) == [("7", "s", "7")]
    kept = sorted(path.name for path in (datasets.get_data_home() / "umls").iterdir())
    assert kept == ["test.tsv", "train.tsv", "valid.tsv"]
    shutil.rmtree(root)
    assert datasets.fetch_umls().facts == data.facts


def test_a_wrong_checksum_keeps_nothing(publish):
    (publish("nested.zip") / "nested.zip").write_bytes(b"something else")
    with pytest.raises(ValueError, match="SHA256 hash"):
        datasets.fetch_umls()
    assert not list((datasets.get_data_home() / "umls").iterdir())


def test_what_is_missing_is_named(publish, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"train.tsv is missing"):
        datasets.fetch_umls(download_if_missing=False)
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(ImportError, match="pip install pooch"):
        datasets.fetch_umls()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\tr\tb\n\na\tr\n", "line 3"),
        (b"a,r,b\n", "line 1"),
        (b"Head\tRelation\tTail\n", "no facts"),
        (b"\xff", "UTF-8"),
        (b"", "no facts"),
    ],
)
def test_a_damaged_file_is_named(publish, content, message):
    publish("flat.tar.gz")
    datasets.fetch_umls()
    (datasets.get_data_home() / "umls" / "valid.tsv").write_bytes(content)
    with pytest.raises(ValueError, match=f"valid.tsv.*{message}"):
        datasets.fetch_umls()


@pytest.mark.parametrize(
    ("name", "n_facts", "n_entities"),
    [
        ("wn18", 151_442, 40_943),
        ("wn18rr", 93_003, 40_943),
        ("fb15k", 592_213, 14_951),
        ("fb15k237", 310_116, 14_541),
        ("umls", 6_529, 135),
        ("kinships", 10_686, 104),
        ("codex_s", 36_543, 2_034),
    ],
)
def test_public_data_has_its_published_size(data_home, name, n_facts, n_entities):
    data = getattr(datasets, f"fetch_{name}")(data_home=data_home, download_if_missing=False)
    assert (len(data.facts), len(data.facts.entities)) == (n_facts, n_entities)
