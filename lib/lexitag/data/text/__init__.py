"""Tokens, sentences, labels and spans."""
