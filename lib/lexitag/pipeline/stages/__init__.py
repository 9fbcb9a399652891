"""One module a stage: read tables, call the method, write tables."""
