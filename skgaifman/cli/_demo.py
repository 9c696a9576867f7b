"""The ``demo`` command."""

import tomllib
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skgaifman._graph import KnowledgeBase

HIDDEN_SHARE = 0.15
N_SHOWN = 5
BANDS = (0.9, 1.0), (0.5, 0.9), (0.0, 0.5)


def demo_facts() -> tuple["KnowledgeBase", "KnowledgeBase"]:
    """Generate true facts and a few wrong ones, with names that fit, such as Lyon in France."""
    from skgaifman._graph import KnowledgeBase
    from skgaifman.datasets import make_knowledge_base

    given = tomllib.loads(files(__package__).joinpath("demo.toml").read_text(encoding="utf-8"))
    people, countries = given["people"].split(), given["countries"]
    facts, wrong = make_knowledge_base(len(people), random_state=0, return_noise=True)
    clean = [fact for fact in facts if fact not in wrong]

    def pairs(relation: str) -> Any:
        return sorted((head, tail) for head, own, tail in clean if own == relation)

    names = {person: name for (person, _), name in zip(pairs("born_in"), people, strict=True)}
    for (country, language), name in zip(pairs("official_language"), countries, strict=True):
        names |= {country: name, language: countries[name]["language"]}
    for city, country in pairs("city_in"):
        names[city] = countries[names[country]]["cities"].pop(0)
    trades = {city: iter(given["trades"]) for city, _ in pairs("city_in")}
    names |= {firm: f"{names[city]} {next(trades[city])}" for firm, city in pairs("based_in")}
    # The generator leaves some children's facts unrecorded, but they are true.
    clean += [(child, "child_of", parent) for parent, child in pairs("parent_of")]

    def named(rows: Any) -> KnowledgeBase:
        return KnowledgeBase([(names[head], own, names[tail]) for head, own, tail in rows])

    return named(clean), named(fact for fact in wrong if fact not in clean)


def demo() -> None:
    """See what it does, on a generated graph whose truth is known."""
    from skgaifman._models import GaifmanRanker
    from skgaifman.baselines import Popularity
    from skgaifman.model_selection import KBCompletionScorer, train_valid_test_split

    true, wrong = demo_facts()
    print(f"A made-up world of people, places and firms has {len(true):,} true facts.", flush=True)
    kept, _, hidden = train_valid_test_split(
        true, valid_size=0, test_size=HIDDEN_SHARE, random_state=0
    )
    given = kept | wrong
    print(f"We hide {len(hidden)} of them, add {len(wrong)} wrong ones, and learn.", flush=True)
    model = GaifmanRanker(n_jobs=-1, random_state=0).fit(given)

    print("\nWHAT IS MISSING? The likeliest new facts, each with its probability and reason:\n")
    for row in model.complete(top=N_SHOWN).itertuples():
        _show(row, "true" if row.fact in true else "false")

    print(f"\nCAN THE PROBABILITIES BE TRUSTED? A list of {len(hidden)} new facts, checked:\n")
    proposed = model.complete(top=len(hidden), per_relation=0)
    for low, high in BANDS:
        band = proposed[proposed.probability.between(low, high, inclusive="right")]
        print(
            f"  {low:.1f} to {high:.1f}: of {len(band):3} facts, the model expects "
            f"{band.probability.sum():3.0f} to be true, and {sum(f in true for f in band.fact)} are"
        )

    print("\nWHAT IS WRONG? The most doubtful facts, each with the chance that it is right:\n")
    suspects = model.audit(top=len(wrong))
    for row in suspects.head(N_SHOWN).itertuples():
        _show(row, "we added this error" if row.fact in wrong else "a false alarm")
    found = sum(fact in wrong for fact in suspects.fact)
    print(f"\n  The {len(suspects)} most doubtful facts hold {found} of the {len(wrong)} errors.")

    print("\nHOW GOOD IS IT? Asked to fill one blank in each hidden fact:\n")
    scorer = KBCompletionScorer(true | wrong, metric="hits@1")
    ours, plain = scorer(model, hidden), scorer(Popularity().fit(given), hidden)
    print(f"  Its first guess is right for {ours:.0%}. The commonest answer is for {plain:.0%}.")
    print("\nNext, try your own file: skgaifman complete facts.csv")


def _show(row: Any, verdict: str) -> None:
    from skgaifman.cli._output import chance_text

    print(f"  {chance_text(row.probability):>5}  {' '.join(row.fact)}  <- {verdict}")
    print(f"         {row.reason}")
