"""Learning a Datalog program from true and false examples."""

from skgaifman.induction._learning import learn_program
