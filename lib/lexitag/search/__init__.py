"""NSGA-II over feature templates, over whole models under a budget, and over an ensemble's votes."""
