"""Tables from words to numbers that kernels can read."""
