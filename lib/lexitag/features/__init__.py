"""The lexicon, word columns, templates and the feature table."""
