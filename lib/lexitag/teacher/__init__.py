"""A slow model, a function or a list labels raw text once, so that the small model can learn from it."""
