"""Readers and writers of labelled and raw text."""
