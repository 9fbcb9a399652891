"""Measurements on public corpora."""
