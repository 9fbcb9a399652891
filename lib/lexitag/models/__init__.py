"""The kinds of tagger and the model folder."""
