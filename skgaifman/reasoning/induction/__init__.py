"""Learning a Datalog program from true and false examples."""
