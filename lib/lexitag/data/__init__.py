"""Text and labels: the tokeniser, the readers and writers, and the train, dev and test sets."""
