"""CRF++'s own model, templates and output."""
