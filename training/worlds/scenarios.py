"""Worlds with a fixed schema, for tests and benchmarks. No weights are trained on them."""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from skgaifman import KnowledgeBase
from skgaifman._utils.types import Fact
from skgaifman.datasets import make_knowledge_base


class World(NamedTuple):
    """All true facts, and for some relations the body of a rule without exceptions."""

    facts: list[Fact]
    sure: dict[str, str]


def family(n_facts: int, rng: np.random.Generator) -> World:
    """Couples, their children and their homes."""
    facts: list[Fact] = []
    singles: list[str] = []
    while len(facts) < n_facts:
        n = len(facts)
        couple = [singles.pop(0) if singles and rng.random() < 0.5 else f"p{n}", f"q{n}"]
        children, town = [f"c{n}_{i}" for i in range(rng.integers(1, 4))], f"town{rng.integers(6)}"
        facts += [(a, "spouse", b) for a, b in permutations(couple)]
        facts += [(a, "parent", b) for a in couple for b in children]
        facts += [(b, "child", a) for a in couple for b in children]
        facts += [(a, "sibling", b) for a, b in permutations(children, 2)]
        facts += [(a, "home", town) for a in couple]
        facts += [(b, "raised", town if rng.random() < 0.8 else "abroad") for b in children]
        singles += children
    sure = {"spouse": "spouse(s2, s1)", "parent": "child(s2, s1)", "child": "parent(s2, s1)"}
    return World(
        facts,
        sure | {"sibling": "sibling(s2, s1)", "home": "exists x: spouse(s1, x) & home(x, s2)"},
    )


def firm(n_facts: int, rng: np.random.Generator) -> World:
    """Staff, teams, sites and skills."""
    n = max(n_facts // 5, 5)
    teams = rng.integers(n_teams := max(n // 6, 2), size=n)
    sites = rng.integers(max(n_teams // 3, 2), size=n_teams)
    facts: list[Fact] = [(f"t{t}", "site", f"s{s}") for t, s in enumerate(sites)]
    facts += [(f"boss{t}", "leads", f"t{t}") for t in range(n_teams)]
    for person, team in enumerate(teams):
        skill = team % 7 if rng.random() < 0.6 else rng.integers(7)
        own = {"team": f"t{team}", "office": f"s{sites[team]}", "reports_to": f"boss{team}"}
        own |= {"skill": f"k{skill}", "likes": f"p{rng.integers(n)}"}
        facts += [(f"p{person}", relation, tail) for relation, tail in own.items()]
    sure = {
        "office": "exists x: team(s1, x) & site(x, s2)",
        "reports_to": "exists x: team(s1, x) & leads(s2, x)",
        "team": "exists x: reports_to(s1, x) & leads(x, s2)",
    }
    return World(facts, sure)


def library(n_facts: int, rng: np.random.Generator) -> World:
    """Books, their authors and what they cite."""
    n = max(n_facts // 5, 5)
    authors = rng.zipf(1.3, n) % (n_authors := max(n // 3, 3))
    tongues, genres = rng.integers(4, size=n_authors), rng.integers(8, size=n_authors)
    facts: list[Fact] = [(f"a{a}", "writes_in", f"l{tongues[a]}") for a in np.unique(authors)]
    for book, a in enumerate(authors):
        genre = genres[a] if rng.random() < 0.7 else rng.integers(8)
        facts += [(f"b{book}", "author", f"a{a}"), (f"a{a}", "wrote", f"b{book}")]
        facts += [(f"b{book}", "language", f"l{tongues[a]}"), (f"b{book}", "genre", f"g{genre}")]
        facts += [(f"b{book}", "cites", f"b{b}") for b in rng.integers(n, size=rng.poisson(1))]
    sure = {"author": "wrote(s2, s1)", "wrote": "author(s2, s1)"}
    return World(facts, sure | {"language": "exists x: author(s1, x) & writes_in(x, s2)"})


def atlas(n_facts: int, rng: np.random.Generator) -> World:
    """Towns in regions in countries, and the roads between them."""
    n = max(n_facts // 5, 5)
    regions = rng.integers(n_regions := max(n // 4, 3), size=n)
    countries = rng.integers(max(n_regions // 4, 2), size=n_regions)
    facts: list[Fact] = [(f"r{r}", "region_of", f"c{c}") for r, c in enumerate(countries)]
    for town, region in enumerate(regions):
        near = np.flatnonzero(regions == region) if rng.random() < 0.7 else np.arange(n)
        facts += [(f"t{town}", "in_region", f"r{region}")]
        facts += [(f"t{town}", "in_country", f"c{countries[region]}")]
        facts += [(f"t{town}", "climate", f"k{rng.integers(3)}")]
        ends = {f"t{town}", f"t{rng.choice(near)}"}
        facts += [(a, "road", b) for a, b in permutations(sorted(ends), 2)]
    sure = {"in_country": "exists x: in_region(s1, x) & region_of(x, s2)", "road": "road(s2, s1)"}
    return World(facts, sure)


def studio(n_facts: int, rng: np.random.Generator) -> World:
    """Films whose directors have favourite actors and composers. No rule is sure."""
    n = max(n_facts // 5, 5)
    directors = rng.integers(n_directors := max(n // 4, 2), size=n)
    regulars = rng.integers(n_actors := 3 * n_directors, size=(n_directors, 3))
    facts: list[Fact] = []
    for film, d in enumerate(directors):
        cast = {*regulars[d][rng.random(3) < 0.5], rng.integers(n_actors)}
        composer = d if rng.random() < 0.75 else rng.integers(n_directors)
        facts += [(f"d{d}", "directed", f"f{film}"), (f"f{film}", "music", f"c{composer}")]
        facts += [(f"a{actor}", "acted_in", f"f{film}") for actor in sorted(cast)]
    return World(facts, {})


def pharmacy(n_facts: int, rng: np.random.Generator) -> World:
    """Drugs of a class share some of their uses and side effects. No rule is sure."""
    n = max(n_facts // 5, 5)
    classes = rng.integers(n_classes := max(n // 5, 2), size=n)
    facts: list[Fact] = [(f"d{drug}", "class", f"k{k}") for drug, k in enumerate(classes)]
    for relation, n_values, chance in (("treats", 3 * n_classes, 0.6), ("causes", 20, 0.35)):
        usual = rng.integers(n_values, size=(n_classes, 4))
        for drug, k in enumerate(classes):
            values = np.unique(usual[k][rng.random(4) < chance])
            facts += [(f"d{drug}", relation, f"{relation[0]}{value}") for value in values]
    return World(facts, {})


WORLDS: list[Callable[[int, np.random.Generator], World]] = [family, firm, library, atlas]
UNSURE_WORLDS: list[Callable[[int, np.random.Generator], World]] = [studio, pharmacy]


def misleading_world(n_people: int, seed: int) -> tuple[KnowledgeBase, KnowledgeBase]:
    """Return the known facts and the true ones, of a world with two traps.

    ``speaks`` is complete, though it looks as if a third of it were missing. ``drives`` lacks
    facts, and one of its two rules misleads: those who are known to drive a car of their firm do,
    and the others do not drive it.
    """
    rng, facts = (
        np.random.default_rng(seed),
        make_knowledge_base(n_people, noise=0, random_state=seed),
    )
    complete = [fact for fact in facts if fact[1] == "speaks" and rng.random() < 0.7]
    others = [fact for fact in facts if fact[1] != "speaks"]
    employers = {head: tail for head, relation, tail in others if relation == "works_at"}
    others += [(firm, "leases", f"{firm} van") for firm in sorted(set(employers.values()))]
    for person in sorted(head for head, relation, _ in facts if relation == "born_in"):
        if person in employers and rng.random() < 0.7:
            complete.append((person, "drives", f"{employers[person]} van"))
        elif person not in employers:
            others += [(person, relation, f"{person}'s car") for relation in ("owns", "drives")]
    known = [fact for fact in others if rng.random() > 0.15]
    return KnowledgeBase(known + complete), KnowledgeBase(others + complete)
