"""Starting Spark: its JVM, the Delta jars and the session."""
