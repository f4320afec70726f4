"""Users' names, parameters and observations, checked and turned into arrays."""
