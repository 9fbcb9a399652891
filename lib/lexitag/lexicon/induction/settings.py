"""The [vocabulary], [thesaurus], [classes] and [clusters] sections of a project file."""

from typing import Annotated, Literal

from pydantic import Field

from lexitag.settings import Settings

ContextKind = Literal["left", "right", "both"]


class VocabularySettings(Settings):
    """Which words of the corpus the lexicon holds."""

    min_count: int = Field(
        2,
        ge=1,
        description="Leave out words that fewer different sentences hold. The raw text and the training file "
        "are counted apart. Long numbers and e-mail addresses need ten times as many.",
    )
    max_words: int = Field(1_000_000, ge=1, le=2_000_000, description="Keep at most this many, the commonest.")


class ThesaurusSettings(Settings):
    """The distributional thesaurus: words are similar when they share significant contexts."""

    contexts: tuple[ContextKind, ...] = Field(
        ("left", "right", "both"),
        min_length=1,
        description="The kinds of context: the word to the left, the word to the right, and both as a pair.",
    )
    min_pair_count: int = Field(1, ge=1, description="Ignore a word's contexts that it has fewer times than this.")
    max_context_words: int = Field(1000, ge=2, description="Ignore contexts that more different words have.")
    contexts_per_word: int = Field(
        1000, ge=1, le=30_000, description="Compare words by this many contexts each, those of highest LMI."
    )
    neighbours: int = Field(10, ge=1, le=1000, description="Similar words kept for each word.")
    block_pairs: int = Field(
        20_000_000,
        ge=1,
        description="Word-context pairs in one task's index, here and for the word classes; more are compared in "
        "blocks, with the same result.",
    )


class ClassSettings(Settings):
    """Unsupervised parts of speech."""

    target_words: int = Field(
        10_000, ge=1, le=50_000, description="The commonest words, which are clustered by their context vectors."
    )
    rare_rank: int = Field(2000, ge=0, description="Words past this rank are clustered by their neighbour profiles.")
    neighbours: int = Field(
        5, ge=1, le=20, description="The most links that a word chooses. More give fewer, larger classes."
    )
    rounds: int = Field(40, ge=1, description="The most rounds of Chinese Whispers. Each updates half of the nodes.")
    driver_edges: int = Field(
        10_000_000,
        ge=0,
        description="Graphs with more edges are clustered by DataFrame iterations, not in memory, to the same result.",
    )


class ClusterSettings(Settings):
    """Spectral word vectors, clustered at several sizes."""

    sizes: tuple[Annotated[int, Field(ge=2, le=30_000)], ...] = Field(
        (64, 256, 1024), description="The number of clusters in each partition. With none, this stage is left out."
    )
    dimensions: int = Field(150, ge=2, le=1000, description="The length of a word's vector.")

    @property
    def names(self) -> dict[str, int]:
        """The number of clusters in each partition, by the name of its column."""
        return {f"cluster{size}": size for size in self.sizes}
