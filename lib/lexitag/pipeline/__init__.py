"""A project on Spark: its file, its stages and its workspace."""
