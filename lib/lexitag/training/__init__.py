"""From labels to a finished model, without Spark."""
