"""Programs and their learner in a model file. A program is kept as its text."""

from skgaifman._graph import Constraints
from skgaifman._models._learner import ProgramLearner
from skgaifman._models.persistence._graph_records import ESTIMATOR_FIELDS, restore_graph
from skgaifman._models.persistence._record import Fields, Record, estimator_record, require, typed
from skgaifman.reasoning import Program


def _split(program: Program) -> Fields:
    return {"text": str(program), "constraints": program.constraints, "unused": program.unused}


def _join(fields: Fields) -> Program:
    program = Program(fields["text"])
    program.constraints = typed(fields["constraints"], Constraints)
    program.unused = typed(fields["unused"], dict)
    return program


def _restore(learner: ProgramLearner) -> None:
    typed(learner.program_, Program)
    require(learner.classes_.shape == (2,), "classes")
    restore_graph(learner)


PROGRAM_RECORDS = {
    "program": Record(Program, _split, _join),
    "program_learner": estimator_record(
        ProgramLearner,
        ESTIMATOR_FIELDS | {name: f"{name}_" for name in ("classes", "program", "timed_out")},
        _restore,
    ),
}
