"""A model in other tools: spaCy, a wheel, and a Delta table of entities."""
