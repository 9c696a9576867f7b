"""Run the examples, and save their plots for docs/gallery.md. Names as arguments choose some."""

import runpy
import sys
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt

ROOT = Path(__file__).parents[1]
STYLE = {
    "figure.figsize": (4.8, 2.8),
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def draw(example: Path) -> None:
    with plt.rc_context(STYLE), mock.patch.object(plt, "show"):
        runpy.run_path(str(example), run_name="__main__")
        plt.savefig(ROOT / "docs" / "gallery" / f"{example.stem}.png", dpi=100)
    plt.close("all")


if __name__ == "__main__":
    plt.switch_backend("agg")
    examples = ROOT / "examples"
    for path in [examples / f"{name}.py" for name in sys.argv[1:]] or sorted(examples.glob("*.py")):
        print(f"{path.name}:", flush=True)
        draw(path)
