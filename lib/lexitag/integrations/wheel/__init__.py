"""A model as a Python package, which pip can install."""
