"""The sizes past which input is refused. Each is far above what real corpora hold."""

TOKEN_CHARACTERS = 10_000
LINE_CHARACTERS = 10_000_000
DOCUMENT_CHARACTERS = 10_000_000
SENTENCE_TOKENS = 50_000
LABELLED_CHARACTERS = 500_000_000
LABELS = 2_000
ENTITY_TYPES = 500
"""A CRF has four states for each, which makes as many as for the most labels."""
COLUMNS = 500
NESTING = 50
TEMPLATES = 2_000
TRIGRAM_TAGS = 250
FIELDS = 200
NAME_CLASSES = 50
WEIGHTS = 1_000_000_000
