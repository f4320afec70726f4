"""The tagger trained by the structured perceptron (Collins 2002)."""
