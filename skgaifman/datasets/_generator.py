"""A made-up world of people, places and companies that follows known rules."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, overload

import numpy as np

from skgaifman._graph import KnowledgeBase, Schema, Table, Vocabulary, from_table
from skgaifman._utils.checks import check_count, check_share
from skgaifman._utils.fitting import draw_seed
from skgaifman._utils.types import Ints, RandomState
from skgaifman.datasets._names import names

#: For each relation that follows a rule: the rule's body, and how often the body implies it.
PLANTED_RULES: Mapping[str, tuple[str, float]] = MappingProxyType(
    {
        "married_to": ("married_to(s2, s1)", 1.0),
        "child_of": ("parent_of(s2, s1)", 0.9),
        "lives_in": ("exists x: works_at(s1, x) & based_in(x, s2)", 0.8),
        "citizen_of": ("exists x: born_in(s1, x) & city_in(x, s2)", 0.9),
        "speaks": ("exists x: citizen_of(s1, x) & official_language(x, s2)", 0.85),
    }
)

MIN_PEOPLE = 10
_HOUSEHOLD = 3  # two spouses and a grown child, who share a home
_BORN_AT_HOME = 0.7
_EMPLOYED = 0.8

_Pairs = tuple[Ints, Ints]


@overload
def make_knowledge_base(
    n_people: int = ...,
    *,
    noise: float = ...,
    random_state: RandomState = ...,
    return_noise: Literal[False] = ...,
) -> KnowledgeBase: ...


@overload
def make_knowledge_base(
    n_people: int = ...,
    *,
    noise: float = ...,
    random_state: RandomState = ...,
    return_noise: Literal[True],
) -> tuple[KnowledgeBase, KnowledgeBase]: ...


def make_knowledge_base(
    n_people: int = 600,
    *,
    noise: float = 0.02,
    random_state: RandomState = None,
    return_noise: bool = False,
) -> KnowledgeBase | tuple[KnowledgeBase, KnowledgeBase]:
    """Generate readable facts that follow `PLANTED_RULES`, about seven for each person.

    Degrees are skewed: the size of the n-th city or country is proportional to 1 / sqrt(n).

    Parameters
    ----------
    n_people : int, default=600
        At least 10. The numbers of cities, countries, companies and languages grow with it.
    noise : float, default=0.02
        Wrong facts to add, as a share of the right ones. Each has a tail of the right kind.
    random_state : int, RandomState or None, default=None
    return_noise : bool, default=False
        Return ``(facts, wrong)``, where ``wrong`` holds those facts that are noise.

    Examples
    --------
    >>> facts = make_knowledge_base(100, random_state=0)
    >>> facts.relations[:4].tolist()
    ['based_in', 'born_in', 'child_of', 'citizen_of']
    """
    n_people = check_count("n_people", n_people, least=MIN_PEOPLE, most=10**8)
    noise = check_share("noise", noise)
    rng = np.random.default_rng(draw_seed(random_state))
    n_cities = max(n_people // 20, 3)
    n_countries = round(1.5 * n_cities**0.5)
    sizes = {"person": n_people, "city": n_cities, "country": n_countries}
    sizes |= {"company": max(n_people // 8, n_cities), "language": n_countries}
    labels = {kind: names(kind, size) for kind, size in sizes.items()}
    entities = Vocabulary.of(label for part in labels.values() for label in part)
    world = _simulate({kind: entities.encode(part) for kind, part in labels.items()}, rng)

    schema = Schema(Vocabulary.of(world), np.full(len(world), 2, dtype=np.int32))
    counts = [len(heads) for heads, _ in world.values()]
    relations = np.repeat(schema.relations.encode(list(world)), counts)
    arguments = np.concatenate([np.column_stack(pairs) for pairs in world.values()])

    # A wrong fact takes its head from one fact and its tail from another of the same relation.
    n_right = len(relations)
    copied = rng.integers(n_right, size=round(noise * n_right))
    stops = np.repeat(np.cumsum(counts), counts)[copied]
    donors = rng.integers(stops - np.repeat(counts, counts)[copied], stops)
    wrong = np.column_stack([arguments[copied, 0], arguments[donors, 1]])
    table = Table(
        entities, schema, np.append(relations, relations[copied]), np.vstack([arguments, wrong])
    )
    first = rng.permutation(table.first_rows())
    facts = from_table(table.take(first))
    return (facts, facts[first >= n_right]) if return_noise else facts


def _simulate(codes: dict[str, Ints], rng: np.random.Generator) -> dict[str, _Pairs]:
    """Return the heads and tails of each relation, given the entities of each kind."""
    people, cities, countries = codes["person"], codes["city"], codes["country"]
    companies, languages = codes["company"], codes["language"]
    n = len(people)

    def skewed(n_choices: int, size: int) -> Ints:
        weights = np.arange(1, n_choices + 1) ** -0.5
        return rng.choice(n_choices, size, p=weights / weights.sum())

    def follow(usual: Ints, n_choices: int, chance: float) -> Ints:
        """Keep each choice with the given chance, and else take any other."""
        other = (usual + rng.integers(1, n_choices, len(usual))) % n_choices
        return np.where(rng.random(len(usual)) < chance, usual, other)

    country_of = skewed(len(countries), len(cities))
    seat = np.sort(
        np.append(np.arange(len(cities)), skewed(len(cities), len(companies) - len(cities)))
    )
    home = skewed(len(cities), n)[np.arange(n) // _HOUSEHOLD]
    workplace = follow(home, len(cities), PLANTED_RULES["lives_in"][1])
    employer = rng.integers(seat.searchsorted(workplace), seat.searchsorted(workplace + 1))
    employed = rng.random(n) < _EMPLOYED
    birthplace = follow(home, len(cities), _BORN_AT_HOME)
    nation = follow(country_of[birthplace], len(countries), PLANTED_RULES["citizen_of"][1])
    tongue = follow(nation, len(languages), PLANTED_RULES["speaks"][1])

    first, second, child = people[: n - n % _HOUSEHOLD].reshape(-1, _HOUSEHOLD).T
    parents, children = np.append(first, second), np.append(child, child)
    recorded = rng.random(len(parents)) < PLANTED_RULES["child_of"][1]
    return {
        "based_in": (companies, cities[seat]),
        "born_in": (people, cities[birthplace]),
        "child_of": (children[recorded], parents[recorded]),
        "citizen_of": (people, countries[nation]),
        "city_in": (cities, countries[country_of]),
        "lives_in": (people, cities[home]),
        "married_to": (parents, np.append(second, first)),
        "official_language": (countries, languages),
        "parent_of": (parents, children),
        "speaks": (people, languages[tongue]),
        "works_at": (people[employed], companies[employer[employed]]),
    }
