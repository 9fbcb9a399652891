"""Word columns, templates and the feature table."""
