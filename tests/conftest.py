import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from sklearn.linear_model import LogisticRegression

from skgaifman import GaifmanClassifier, GaifmanRanker
from skgaifman.datasets import make_knowledge_base
from skgaifman.features import FrequentPaths
from skgaifman.model_selection import train_valid_test_split

# No deadline: the first example of a test compiles its kernels.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# At the default of 700, the collector keeps going through the objects of torch and scikit-learn.
gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the users of a module's fixtures in one process, so that each model is fitted once."""
    for item in items:
        info = getattr(item, "_fixtureinfo", None)
        scopes = {own[-1].scope for own in info.name2fixturedefs.values()} if info else ()
        if "module" in scopes and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}-{item.path.stem}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Log each test's CPU seconds with its fixtures. Unlike --durations, they ignore the load."""
    before = sum(os.times()[:4])
    result = yield
    if cache := getattr(item.config, "cache", None):
        with (cache.mkdir("cpu") / "seconds.tsv").open("a", encoding="utf-8") as log:
            print(f"{sum(os.times()[:4]) - before:.2f}\t{item.nodeid}", file=log)
    return result


@pytest.fixture(scope="session")
def facts():
    return make_knowledge_base(120, random_state=0)


@pytest.fixture(scope="session")
def split(facts):
    return train_valid_test_split(facts, valid_size=0, test_size=0.2, random_state=0)


@pytest.fixture(scope="session")
def train(split):
    return split[0]


@pytest.fixture(scope="session")
def held_out(split):
    return split[2]


@pytest.fixture(scope="session")
def ranker(train):
    return GaifmanRanker(n_validation=50, random_state=0).fit(train)


@pytest.fixture(scope="session")
def classifier(train):
    features = ["paper", FrequentPaths()]
    return GaifmanClassifier(LogisticRegression(), features=features, random_state=0).fit(train)


@pytest.fixture(params=["ranker", "classifier"])
def predictor(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def data_home():
    home = Path(os.environ.get("SKGAIFMAN_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not (home / "umls").is_dir():
        pytest.skip(f"needs the public data sets: none in {home}; set SKGAIFMAN_DATA")
    return home
