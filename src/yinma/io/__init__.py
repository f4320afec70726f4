"""Files: text in blocks, atomic writes, and the container of saved models."""
