"""Accuracy tables. Each module is a command that takes the folder of corpora."""
