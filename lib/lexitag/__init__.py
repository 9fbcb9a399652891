"""Accurate, small, fast taggers from a little labelled text and a lot of raw text."""

from lexitag.errors import LexitagError
from lexitag.models.annotator import Entity
from lexitag.models.model import Model, load

__version__ = "0.1.0"
__all__ = ["Entity", "LexitagError", "Model", "load"]
