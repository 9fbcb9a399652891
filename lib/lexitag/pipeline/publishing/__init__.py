"""The numbered models of a workspace, and the gate that a new one must pass."""
