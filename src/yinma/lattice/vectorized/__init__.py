"""The recurrences on vectors of states: the same results as the plain ones, sooner."""
