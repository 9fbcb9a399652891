"""All of a project's storage, and the Spark session that reaches it."""
