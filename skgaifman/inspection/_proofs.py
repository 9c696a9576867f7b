"""A proof drawn as a tree."""

import textwrap
from typing import Any

from skgaifman._utils.types import Names
from skgaifman.inspection._charts import BLUE, GREY, ORANGE, Display
from skgaifman.inspection._fonts import families_for
from skgaifman.reasoning import Proof

MAX_STEPS = 200
#: Inches for each step, and the indent of a premise in those.
ROW, INDENT = 0.36, 1.0


class ProofDisplay(Display):
    """A proof, with each premise under its conclusion. Derived facts are orange, given ones blue.

    Parameters
    ----------
    proof : Proof
        As ``Program.prove`` returns it.
    names : dict or None, default=None
        Readable names for labels.
    """

    def __init__(self, proof: Proof, *, names: Names = None) -> None:
        self.proof, self.names = proof, names
        self._steps = list(proof.walk())
        if len(self._steps) > MAX_STEPS:
            raise ValueError(
                f"A proof of {len(self._steps):,} steps is too long to draw; the limit is "
                f"{MAX_STEPS}. Print it."
            )
        self._size = (9.0, ROW * (len(self._steps) + 1))

    def _draw(self, ax: Any) -> None:
        def plain(text: str) -> str:
            return textwrap.shorten("".join(c if c.isprintable() else " " for c in text), 120)

        style = {"va": "center", "parse_math": False, "usetex": False, "in_layout": True}
        steps = [step for step, _, _ in self._steps]
        rules = [step.reason(self.names) for step in steps if step.rule]
        style["fontfamily"] = families_for([*rules, *(step.claim(self.names) for step in steps)])
        row_at_depth = {}
        for row, (step, depth, is_repeat) in enumerate(self._steps):
            row_at_depth[depth] = row
            if depth:
                corner = (depth - 0.7) * INDENT
                rows = [row_at_depth[depth - 1], row, row]
                ax.plot([corner, corner, depth * INDENT], rows, color=GREY, linewidth=1)
            face, edge = ("#fde8d7", ORANGE) if step.rule else ("#e3edf7", BLUE)
            face, edge = ("white", GREY) if step.negated else (face, edge)
            box = {"boxstyle": "round,pad=0.3", "facecolor": face, "edgecolor": edge}
            claim = plain(step.claim(self.names))
            fact = ax.text(depth * INDENT, row, claim, fontsize=9, bbox=box, **style)
            if step.rule:
                why = "as above" if is_repeat else plain(step.reason(self.names))
                where = {"xycoords": fact, "xytext": (10, 0), "textcoords": "offset points"}
                ax.annotate(why, (1, 0.5), fontsize=8, color=GREY, **where, **style)
        width = max(self._size[0] / ROW, max(row_at_depth) * INDENT + 10)
        ax.set(xlim=(-0.3, width), ylim=(len(self._steps) - 0.4, -0.6))
        ax.set_axis_off()
