"""From settings and labels to a finished model: the plan, the builder, and the student of a teacher."""
