"""Characters, word lists, corpus formats and metrics. Nothing here knows of a model."""
