"""NSGA-II over feature templates and ensemble members."""
