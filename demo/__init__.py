"""The demo: State of the Union addresses, a few thousand of whose sentences are model-labelled."""
