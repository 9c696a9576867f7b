"""Real worker processes on loopback."""

import json
import os
import signal

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from distributed.utils import get_mp_context
from joblib import parallel_config
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from skgaifman import GaifmanClassifier, GaifmanRanker, GaifmanTransformer, KBCompletionScorer, save
from skgaifman._utils.parallel import run_tasks
from skgaifman.cli import _options, main
from skgaifman.model_selection import RelationKFold
from skgaifman.nn import ListwiseNet
from tests.models.test_classifier import FAMILY

pytestmark = [pytest.mark.filterwarnings("ignore"), pytest.mark.xdist_group("dask")]


@pytest.fixture(scope="module")
def cluster():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 60,
        "memory_limit": 0,
    }
    # Workers, and those that replace the killed, are forks of one process that imports for all.
    settings = {"multiprocessing-method": "forkserver", "profile.enabled": False}
    with dask.config.set({f"distributed.worker.{key}": value for key, value in settings.items()}):
        get_mp_context().set_forkserver_preload([__name__])
        with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
            yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        client.amm.stop()  # or Dask may drop a worker's copy of the graph, and fetch it again
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def on_dask(client, function):
    before = tasks_run(client)
    with parallel_config(backend="dask"):
        result = function()
    assert tasks_run(client) > before
    return result


@pytest.mark.parametrize(
    "model",
    [
        GaifmanRanker(ListwiseNet(max_epochs=2), random_state=0),
        GaifmanClassifier(LogisticRegression(), random_state=0),
    ],
    ids=["ranker", "classifier"],
)
def test_results_equal_the_local_ones(client, model):
    local, remote = clone(model).fit(FAMILY), on_dask(client, lambda: clone(model).fit(FAMILY))
    patterns = [("c0", "child_of", ...), (..., "parent_of", "c1")]
    np.testing.assert_array_equal(
        on_dask(client, lambda: remote.score_candidates(patterns)),
        local.score_candidates(patterns),
    )
    pd.testing.assert_frame_equal(on_dask(client, lambda: remote.complete(5)), local.complete(5))


def test_path_features_equal_the_local_ones(client, monkeypatch):
    monkeypatch.setattr("skgaifman.features.paths._columns.TASK_ROWS", 10)
    rows = [fact[0] for fact in FAMILY]
    model = GaifmanTransformer(background=[*FAMILY, ("p0", "parent_of", "c1")], entities=[0]).fit(
        rows
    )
    local, remote = model.transform(rows), on_dask(client, lambda: model.transform(rows))
    assert local.nnz
    np.testing.assert_array_equal(remote.toarray(), local.toarray())


def test_a_search(client):
    model, scorer = (
        GaifmanClassifier(LogisticRegression(), random_state=0),
        KBCompletionScorer(FAMILY),
    )
    search = GridSearchCV(model, {"k": [2, 5]}, scoring=scorer, cv=RelationKFold(2), refit=False)
    remote = on_dask(client, lambda: clone(search).fit(FAMILY)).cv_results_["mean_test_score"]
    np.testing.assert_array_equal(remote, search.fit(FAMILY).cv_results_["mean_test_score"])


class Counted:
    """Notes each process that unpickles it."""

    def __init__(self, path):
        self.path = path

    def __setstate__(self, state):
        self.path = state["path"]
        with self.path.open("a") as file:
            print(os.getpid(), file=file)


def where(graph, n):
    return os.getpid()


def test_the_graph_goes_to_each_worker_once(client, tmp_path):
    graph = (Counted(tmp_path / "log"),)
    workers = on_dask(client, lambda: run_tasks(where, [(graph, n) for n in range(200)], None))
    assert os.getpid() not in workers
    arrivals = (tmp_path / "log").read_text().split()
    assert all(arrivals.count(str(worker)) == 1 for worker in workers)


class Fatal(LogisticRegression):
    """The n-th copy to be fitted kills its process."""

    def __init__(self, folder=None, n=0):
        super().__init__()
        self.folder, self.n = folder, n

    def fit(self, X, y):
        with (self.folder / "log").open("ab", buffering=0) as file:
            file.write(b".")
            if file.tell() == self.n:
                os.kill(os.getpid(), signal.SIGKILL)
        self.model_ = LogisticRegression().fit(X, y)
        vars(self).update(
            {name: value for name, value in vars(self.model_).items() if name.endswith("_")}
        )
        return self


@pytest.mark.parametrize("n", [1, 5])
def test_a_worker_is_killed_midway(client, train, held_out, tmp_path, n):
    before = set(client.run(os.getpid).values())
    with parallel_config(backend="dask"):
        remote = GaifmanClassifier(Fatal(tmp_path, n), random_state=0).fit(train)
    assert before - set(client.run(os.getpid, on_error="ignore").values())
    local = GaifmanClassifier(LogisticRegression(), random_state=0).fit(train)
    np.testing.assert_array_equal(remote.predict_proba(held_out), local.predict_proba(held_out))


def test_the_command_line(client, ranker, tmp_path, capsys):
    save(ranker, path := str(tmp_path / "m"))
    before = tasks_run(client)
    main(
        [
            "complete",
            path,
            "--per-relation",
            "0",
            "-f",
            "json",
            "--scheduler",
            client.scheduler.address,
        ]
    )
    assert tasks_run(client) > before
    assert [row["probability"] for row in json.loads(capsys.readouterr().out)] == ranker.complete(
        25, per_relation=0
    ).probability.tolist()


def test_a_scheduler_without_workers(monkeypatch, capsys):
    monkeypatch.setattr(_options, "PATIENCE", 1)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as empty,
        pytest.raises(SystemExit),
    ):
        main(["complete", "facts.csv", "--scheduler", empty.scheduler_address])
    assert "has no worker" in capsys.readouterr().err
