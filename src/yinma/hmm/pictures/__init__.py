"""Pictures of models and their work. Each is drawn once, on a canvas that any format can read."""
