"""The ``demo`` command."""

import tomllib
from importlib.resources import files
from typing import Any

SHOWN_RELATIONS = ("child_of", "citizen_of", "lives_in")


def demo_facts() -> Any:
    """Generate a graph, and give it names that agree with its facts, such as Lyon in France."""
    from skgaifman._graph import KnowledgeBase
    from skgaifman.datasets import make_knowledge_base

    given = tomllib.loads(files(__package__).joinpath("demo.toml").read_text(encoding="utf-8"))
    people, countries = given["people"].split(), given["countries"]
    facts = make_knowledge_base(len(people), random_state=0)
    clean = make_knowledge_base(len(people), noise=0, random_state=0)

    def pairs(relation: str) -> Any:
        return sorted((head, tail) for head, own, tail in clean if own == relation)

    names = {person: name for (person, _), name in zip(pairs("born_in"), people, strict=True)}
    for (country, language), name in zip(pairs("official_language"), countries, strict=True):
        names |= {country: name, language: countries[name]["language"]}
    for city, country in pairs("city_in"):
        names[city] = countries[names[country]]["cities"].pop(0)
    trades = {city: iter(given["trades"]) for city, _ in pairs("city_in")}
    names |= {firm: f"{names[city]} {next(trades[city])}" for firm, city in pairs("based_in")}
    return KnowledgeBase([(names[head], relation, names[tail]) for head, relation, tail in facts])


def demo() -> None:
    """Learn, evaluate and predict on a generated graph."""
    from skgaifman._models import GaifmanRanker
    from skgaifman.model_selection import KBCompletionScorer, train_valid_test_split

    facts = demo_facts()
    train, _, test = train_valid_test_split(facts, valid_size=0, test_size=0.15, random_state=0)
    print(f"Generated {facts}, and held out {len(test)} facts.")
    print("Learning.", flush=True)
    model = GaifmanRanker(n_jobs=-1, random_state=0).fit(train)

    scorer = KBCompletionScorer(facts, metric=["mrr", "hits@1", "hits@10"])
    table = scorer.by_relation(model, test)
    print("\nHeld-out facts, ranked against all entities:\n")
    print(table.to_string(index=False, float_format="{:.2f}".format))
    overall = table[list(scorer.metric)].mul(table.n_facts, axis=0).sum() / table.n_facts.sum()
    print("\nOverall:", ", ".join(f"{name} {value:.2f}" for name, value in overall.items()))

    for relation in SHOWN_RELATIONS:
        head = next(fact[0] for fact in test if fact[1] == relation)
        print(f"\n{head} {relation} ?")
        for answer in model.rank((head, relation, ...), top=3).itertuples():
            mark = "  <- held out" if (head, relation, answer.entity) in test else ""
            print(f"  {answer.probability:.2f}  {answer.entity}{mark}")

    print("\nThe likeliest missing facts of the whole graph, and why:\n")
    for row in model.complete(top=5, per_relation=1).itertuples():
        mark = "  <- held out" if row.fact in test else ""
        print(f"  {row.probability:.2f}  {' '.join(row.fact)}{mark}\n        {row.reason}")
    print("\nNext, try your own file: skgaifman complete facts.csv")
