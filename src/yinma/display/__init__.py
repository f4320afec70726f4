"""Tables and pictures. They take plain arrays and names, never a model."""
