"""Accurate, small, fast taggers from a little labelled text and a lot of raw text."""

from lexitag.api import evaluate, read, run, train
from lexitag.errors import LexitagError
from lexitag.loading import load
from lexitag.tagger.model import Model
from lexitag.tagger.running_text import Entity

__version__ = "0.4.0"
__all__ = ["Entity", "LexitagError", "Model", "evaluate", "load", "read", "run", "train"]
