"""From a first model to a better one: what to label next, which labels to check, and why it said what it did."""
