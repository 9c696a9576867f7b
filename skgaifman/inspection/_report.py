"""One self-contained HTML page about a model and its graph."""

import base64
from importlib.resources import files
from typing import Any

import pandas as pd

from skgaifman._graph import check_constraints
from skgaifman._models import as_row
from skgaifman._tasks import fact_text, surest_rules
from skgaifman._utils.files import PathLike, replacing
from skgaifman._utils.types import Names
from skgaifman.inspection._charts import DegreeDisplay, Display
from skgaifman.inspection._drawings import ExplanationDisplay
from skgaifman.inspection._notes import trust_notes
from skgaifman.inspection._problems import find_problems
from skgaifman.inspection._statistics import degrees, own_quality, quality_table
from skgaifman.logic import readable

N_PICTURES = 4
RULES_PER_RELATION, MAX_RULES = 3, 100


def write_report(
    model: Any,
    path: PathLike,
    *,
    ranks: pd.DataFrame | None = None,
    top: int = 30,
    names: Names = None,
    title: str = "Knowledge base",
) -> None:
    """Write a page of quality per relation, completions, suspect facts, problems and rules.

    Parameters
    ----------
    model : fitted GaifmanRanker or GaifmanClassifier
    path : path
    ranks : DataFrame or None, default=None
        Of held-out facts, from `KBCompletionScorer.ranks`. The default is the ranker's own.
    top : int, default=30
        How many completions, and how many suspect facts.
    names : dict or None, default=None
        Readable names for labels.
    title : str, default="Knowledge base"
    """
    from jinja2 import Template

    names = names or {}
    share = max(2 * top // len(model.relations_), 3)
    missing = model.complete(top, per_relation=share, names=names)
    has_facts = bool(set(model.relations_) & set(model.graph_.relations))
    suspects = model.audit(top, per_relation=share, names=names) if has_facts else missing[:0]
    quality = own_quality(model) if ranks is None else quality_table(ranks)
    rules = model.rules(per_relation=RULES_PER_RELATION) if hasattr(model, "rules") else None
    if rules is not None:
        rules = surest_rules(rules, MAX_RULES)
    by_relation = getattr(model, "relation_quality_", None)
    pictures = []
    for fact in missing.drop_duplicates("relation").fact[:N_PICTURES]:
        display = ExplanationDisplay(fact, model.explain(as_row(model, fact), 2), names=names)
        pictures.append((fact_text(fact, names), _picture(display)))
    declared = check_constraints(model.constraints).among(set(model.graph_.relations))
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = Template(template, autoescape=True, trim_blocks=True).render(
        title=title,
        graph=model.graph_,
        notes=trust_notes(model, names),
        relations=None if by_relation is None else list(by_relation.itertuples()),
        quality=None if quality is None else quality.to_numpy().tolist(),
        next_time=getattr(model, "next_time_", None),
        missing=list(missing.itertuples()),
        suspects=list(suspects.itertuples()),
        problems=find_problems(model.graph_, declared, names=names).to_dict("records"),
        rules=None if rules is None else list(rules.itertuples()),
        pictures=pictures,
        degrees=_picture(DegreeDisplay(degrees(model.graph_).to_numpy())),
        name=lambda label: names.get(label, label),
        formula=lambda text: readable(text, names),
    )
    with replacing(path) as file:
        file.write(page.encode(errors="xmlcharrefreplace"))


def _picture(display: Display) -> str:
    """Return an address that holds a picture."""
    return "data:image/svg+xml;base64," + base64.b64encode(display._render("svg")).decode()
