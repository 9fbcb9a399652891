"""What raw text says about each word: how Spark learns it, and how a model holds it."""
