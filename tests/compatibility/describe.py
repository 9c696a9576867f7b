"""Describe the public interface as JSON. In a release's checkout, this makes its snapshot:

PYTHONPATH=. python path/to/describe.py > path/to/releases/VERSION.json
"""

import inspect
import json
import pkgutil
import warnings
from importlib import import_module
from unittest import mock

import typer
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

import skgaifman
from skgaifman import baselines, cli, datasets, inspection


def plain(value):
    return value.__name__ if inspect.isclass(value) else repr(value)


def parameters(function):
    """Give each parameter its position or kind, and its default."""
    return {
        name: [at if p.kind == p.POSITIONAL_OR_KEYWORD else p.kind.name, plain(p.default)]
        for at, (name, p) in enumerate(inspect.signature(function).parameters.items())
    }


def is_ours(value):
    return getattr(value, "__module__", "").startswith("skgaifman")


def members(cls):
    """Yield a class's public attributes and operators, without those of other libraries."""
    for base in filter(is_ours, cls.__mro__):
        for name, value in vars(base).items():
            is_operator = name.endswith("__") and inspect.isfunction(value)
            if (is_operator and "sklearn" not in name) or not name.startswith("_"):
                yield name, getattr(cls, name)


def names():
    parts = [part.name for part in pkgutil.iter_modules(skgaifman.__path__) if part.name[0] != "_"]
    found = {}
    for module in [skgaifman, *(import_module(f"skgaifman.{part}") for part in parts)]:
        for name in getattr(module, "__all__", ()):
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = value
            if inspect.isclass(value):
                found |= {f"{module.__name__}.{name}.{n}": v for n, v in members(value)}
    functions = {path: v for path, v in found.items() if callable(v) and inspect.isroutine(v)}
    return {path: parameters(functions[path]) if path in functions else {} for path in found}


def fitted_attributes():
    facts, ax = datasets.make_knowledge_base(20, random_state=0), Figure().subplots()
    models = [
        skgaifman.GaifmanRanker(LogisticRegression(), max_length=2),
        skgaifman.GaifmanClassifier(LogisticRegression()),
        skgaifman.GaifmanTransformer(),
        baselines.Popularity(),
        baselines.Similarity(),
        baselines.RulesOnly(max_length=2),
        baselines.EmbeddingModel(max_epochs=1),
    ]
    with warnings.catch_warnings(action="ignore"):
        fitted = [model.fit(facts) for model in models]
        fitted += [
            inspection.DegreeDisplay.from_facts(facts, ax=ax),
            inspection.CalibrationDisplay.from_predictions([0, 1], [0.2, 0.7], ax=ax),
            inspection.ExplanationDisplay.from_estimator(fitted[0], facts[0], ax=ax),
            inspection.NeighborhoodDisplay.from_estimator(fitted[1], facts[0], ax=ax),
        ]
        return {
            f"{type(model).__name__}.{name}": {}
            for model in fitted
            for name in dir(model)
            if name.endswith("_") and name[0] != "_" and hasattr(model, name)
        }


def flags(command):
    """Give each argument its position, and each spelling of each option its kind."""
    found, n_arguments = {}, 0
    for p in command.params:
        default = "_empty" if p.required else plain(p.default)
        if p.param_type_name == "argument":
            found[f"argument {n_arguments}"] = [p.nargs, default]
            n_arguments += 1
        else:
            kind = "switch" if p.is_flag else "repeated" if p.multiple else "value"
            found |= {spelling: [kind, default] for spelling in (*p.opts, *p.secondary_opts)}
    return found


def commands():
    get_command = typer.main.get_command
    with mock.patch.object(typer.main, "get_command") as spy:
        spy.return_value.main.return_value = 0
        cli.main(["--version"])
    group = get_command(*spy.call_args.args)
    return {"": flags(group)} | {name: flags(command) for name, command in group.commands.items()}


SECTIONS = {"names": names, "fitted_attributes": fitted_attributes, "commands": commands}

if __name__ == "__main__":
    sections = []
    for section, describe in SECTIONS.items():
        lines = [f"  {json.dumps(key)}: {json.dumps(v)}" for key, v in sorted(describe().items())]
        sections.append(f'"{section}": {{\n' + ",\n".join(lines) + "\n}")
    print("{" + ",\n".join(sections) + "}")
