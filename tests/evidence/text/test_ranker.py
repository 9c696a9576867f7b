"""Text in the ranker, with the shipped weights."""

import sys
from itertools import pairwise

import numpy as np
import pytest

from skgaifman import GaifmanRanker, KBCompletionScorer, KnowledgeBase, SentenceEncoder, load, save
from skgaifman.datasets._names import names
from tests.evidence.text.plain import LetterEncoder

TOWNS = names("city", 60)
KINDS = "Library", "Harbour", "School"


def places(spell=str):
    """Buildings that are named after their towns, and that nothing else links to them."""
    facts = [(f"{kind}{n}", "in", f"t{n}") for n in range(60) for kind in KINDS]
    texts = {f"t{n}": spell(town) for n, town in enumerate(TOWNS)}
    texts |= {f"{k}{n}": spell(f"{town} {k}") for n, town in enumerate(TOWNS) for k in KINDS}
    return KnowledgeBase(facts, texts=texts)


def unspaced(text):
    return "".join(chr(0x4E00 + 7 * ord(a) + ord(b)) for a, b in pairwise(text))


def mrr(facts, **params):
    model = GaifmanRanker(random_state=0, **params).fit(facts[np.arange(len(facts)) % 7 > 0])
    return KBCompletionScorer(facts, side="tail")(model, facts[::7])


@pytest.fixture(scope="module")
def model():
    return GaifmanRanker(random_state=0).fit(places()[1:])


@pytest.mark.parametrize("spell", [str, unspaced])
def test_names_place_what_no_link_does(spell):
    assert mrr(places(spell), text=False) < 0.2 < 0.9 < mrr(places(spell))


def test_shuffled_texts_give_no_likely_fact():
    facts, rng = places(), np.random.default_rng(0)
    texts = dict(
        zip(facts.texts, rng.permutation(list(facts.texts.values())).tolist(), strict=True)
    )
    model = GaifmanRanker(random_state=0).fit(KnowledgeBase(facts, texts=texts)[20:])
    assert model.complete(1).probability[0] < 0.3


def test_an_entity_without_links_is_asked_about_and_proposed(model):
    assert "Library0" in model.entities_
    assert model.rank(("Library0", "in", ...)).entity[0] == "t0"
    assert model.rank((..., "in", "t0")).entity[0] == "Library0"
    found = model.complete(2)
    assert found.fact[0] == ("Library0", "in", "t0")
    assert f"By text: both have “{TOWNS[0]}”" in found.reason[0]
    assert found.probability[1] < 0.3 < 0.6 < found.probability[0]


def test_so_is_one_that_comes_later(model):
    later = model.with_facts(KnowledgeBase(model.graph_, texts={"new": f"{TOWNS[5]} Zoo"}))
    assert later.rank(("new", "in", ...)).entity[0] == "t5"
    assert "new" not in model.entities_


def test_labels_are_read_unless_text_is_off(train):
    def reads(facts, **params):
        return "spelling" in GaifmanRanker(**params).fit(facts).evidence_names_

    assert reads(train[:60])
    assert not reads(train[:60], text=False)
    assert not reads([(f"Q{n}", "r", f"Q{n + 1}") for n in range(20)])


def test_a_name_is_no_value_of_text(train):
    with pytest.raises(ValueError, match="text must be 'auto', False or a SentenceEncoder"):
        GaifmanRanker(text="all-MiniLM-L6-v2").fit(train)


def test_hiding_equals_deleting_with_vectors(train):
    graph = train[:150]
    model = GaifmanRanker(text=LetterEncoder(), random_state=0).fit(graph)
    for at in range(0, 150, 15):
        without = model.with_facts(graph[np.arange(150) != at])
        assert without.predict_proba([graph[at]])[0, 1] == model.predict_proba([graph[at]])[0, 1]


ANIMALS = {
    "bird": "sparrow eagle owl pigeon swan penguin parrot crow duck falcon",
    "fish": "salmon trout tuna cod shark herring carp sardine mackerel eel",
    "tree": "oak pine birch maple willow cedar elm spruce beech poplar",
    "vehicle": "truck bus tram bicycle taxi van tractor scooter jeep motorbike",
}


@pytest.mark.filterwarnings("ignore")  # of the libraries that load the model
def test_a_real_encoder_knows_meaning_and_a_saved_model_does_without_it(tmp_path, monkeypatch):
    facts = [(name, "is_a", kind) for kind, some in ANIMALS.items() for name in some.split()]
    new = {"hawk": "bird", "haddock": "fish", "sycamore": "tree", "ambulance": "vehicle"}
    graph = KnowledgeBase(facts, texts={name: name for name in new})
    encoder = SentenceEncoder(cache=tmp_path / "cache")
    try:
        model = GaifmanRanker(text=encoder, random_state=0).fit(graph)
    except OSError as error:
        pytest.skip(f"needs the Hugging Face Hub: {error}")
    assert {name: model.rank((name, "is_a", ...)).entity[0] for name in new} == new

    prompted = SentenceEncoder(prompt="query: ", cache=tmp_path / "cache")
    assert np.array_equal(prompted.encode(["hawk"]), encoder.encode(["query: hawk"]))
    assert not np.array_equal(prompted.encode(["hawk"]), encoder.encode(["hawk"]))
    save(GaifmanRanker(text=prompted), tmp_path / "model")
    assert load(tmp_path / "model").text.prompt == "query: "

    save(model, tmp_path / "model")
    for name in ("sentence_transformers", "usearch.index"):
        monkeypatch.setitem(sys.modules, name, None)
    assert encoder.encode(["hawk", "oak"]).shape == (2, 384)  # from the cache
    again = load(tmp_path / "model").set_params(text__cache=False)
    assert again.rank(("hawk", "is_a", ...)).equals(model.rank(("hawk", "is_a", ...)))
    assert len(again.with_facts(graph[1:]).complete(3)) == 3
    with pytest.raises(ImportError, match="pip install sentence-transformers usearch"):
        again.with_facts(graph | [("wren", "is_a", "bird")])


@pytest.mark.filterwarnings("ignore")
def test_a_model_s_own_code_is_not_run(tmp_path):
    (tmp_path / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.A"}]')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass A: pass")
    with pytest.raises(OSError, match="Check its name"):
        SentenceEncoder(tmp_path, cache=False).encode(["oak"])
    assert not (tmp_path / "ran").exists()
