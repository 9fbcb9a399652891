"""Files and model folders, by path or by URI. Only a URI that needs Hadoop starts a JVM."""
