"""Typography and markup: the words that are left, and their offsets in the text as it came."""

import io
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexitag.data.formats.raw import CorpusSettings, file_records, texts_of
from lexitag.data.text.markup import evident_markup
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser

TOKENISER = Tokeniser()


def read(text, markup=None):
    """The sentences, with a bar between them."""
    return " | ".join(map(" ".join, TOKENISER.split(TOKENISER.plain(text, markup).text)))


def source_of(phrase, text, markup=None):
    """The text as it came, with the last place of a phrase in braces."""
    plain = TOKENISER.plain(text, markup)
    at = plain.text.rindex(phrase)
    start, end = plain.original_span(at, at + len(phrase))
    return f"{text[:start]}{{{text[start:end]}}}{text[end:]}"


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Jos&eacute;&nbsp;Mar&#237;a &#x41;T&amp;T Pe&amp;ntilde;a", "José\xa0María AT&T Peña"),
        ("La\u200bg\u2060os\ufeff A\u200cd\u200da", "Lagos Ada"),
        ("Ｌａｇｏｓ， ２０ ﬁrst 𝐀𝐝𝐚 &#xFF21;", "Lagos, 20 first Ada A"),
        ("R&amp;D; &#99999999;", "R&D; \ufffd"),
    ],
)
def test_odd_typography_becomes_plain(text, plain):
    assert TOKENISER.plain(text).text == plain


@pytest.mark.parametrize(
    "text", ["R&D; a?b=1&copy=2", "क्\u200dष می\u200cرود 👩\u200d👧", "ไป\u200bกรุงเทพ", "ＩＢＭは，２社"]
)
def test_what_is_ordinary_in_its_script_stays(text):
    assert TOKENISER.plain(text).text == text


@pytest.mark.parametrize(("word", "plain"), [("IBM", "IBMは，2社"), ("ＩＢＭ", "ＩＢＭは，２社")])
def test_japanese_gets_narrow_letters_if_its_training_file_has_them(word, plain):
    learned = Tokeniser.from_values(Tokeniser.learn([Sentence([word, "は", "会社"])] * 5).to_values())
    assert learned.plain("ＩＢＭは，２社").text == plain


@pytest.mark.parametrize(
    ("markup", "text", "sentences"),
    [
        (
            "html",
            "<!DOCTYPE html><title>News</title><h1 id='a>b'>Ada</h1><p>left\nfor<b> La</b>gos",
            "News | Ada | left for Lagos",
        ),
        ("html", "a<script>if (b<c) d('</p>')</script><style>p{}</style><!-- e --> <img alt=f>g", "a g"),
        ("html", "<tr><td>Ada<td>Bo</tr><ul><li>Kano<li>Lagos</ul>Cy<br>Di", "Ada | Bo | Kano | Lagos | Cy | Di"),
        ("html", "1 < 2 &lt;b&gt; &# <![odd]> <b>x</b>", "1 < 2 < b > & # x"),
        ("html", "<ruby>東京<rt>とうきょう</ruby>へ", "東京へ"),
        ("markdown", "---\ntitle: x\n---\n# News #\nAda **left**\nfor _Lagos_\n", "News | Ada left for Lagos"),
        ("markdown", "[Ada](u 'Bo') ![Cy](v) [Di][r] `a<b`\n\n[r]: http://x.org\n```\ncode\n```", "Ada Di a < b"),
        (
            "markdown",
            "1. Ada\n2. Bo\n\n> Cy\n> left\n\n|a|b|\n|-|-|\n|c \\| d|e|",
            "Ada | Bo | Cy left | a | b | c | d | e",
        ),
        ("markdown", "<div class=x>Ada</div>\n\n<b>Bo</b> \\*Jos&eacute;<script>x</script>", "Ada | Bo * José"),
    ],
)
def test_markup_is_no_words_and_blocks_end_sentences(markup, text, sentences):
    assert read(text, markup) == sentences


@pytest.mark.parametrize(
    ("markup", "phrase", "marked"),
    [
        (None, "José", "&lt;&#8203;{Jos&eacute;}\u200b."),
        (None, "Lagos", "ﬁ {Ｌa\u200bgos} x"),
        ("html", "Huntington disease", "<p>\r\n<i>{Huntington</i>\n disease}</p>"),
        ("html", "Lagos", "<a title='Lagos'>\n{Lagos}</a>"),
        ("markdown", "in Lagos", '[x](u "in Lagos") {in Lagos}'),
        ("markdown", "Ada Okoro", "> - **{Ada**\r\n>   Okoro}"),
        ("markdown", "1", "1. {1} day"),
        ("markdown", "Kano", "\ufeff# A\n|Kano|b|\n|-|-|\n|\\||`{Kano}`|"),
    ],
)
def test_offsets_count_in_the_text_as_it_came(markup, phrase, marked):
    assert source_of(phrase, marked.replace("{", "").replace("}", ""), markup) == marked


PARTS = [
    *'*_`[]()<>!#|\\~-&;:"\n\r\t\0\xa0\u200b ',
    "\n\n",
    "1. ",
    "> ",
    "](",
    "|-|\n",
    "<p>",
    "</",
    "<!",
    "Q",
    "Q",
    "Z",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=40).map("".join), st.sampled_from([None, "html", "markdown"]))
def test_each_letter_of_any_markup_leads_back_to_itself(text, markup):
    plain = TOKENISER.plain(text, markup)
    spans = {plain.original_span(at, at + 1): letter for at, letter in enumerate(plain.text) if letter in "QZ"}
    assert "".join(text[start:end] for start, end in sorted(spans)) == "".join(filter("QZ".__contains__, plain.text))


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("<p class='a'>Ada</p>", "html"),
        ("# News\nSee [Ada](https://example.org).", "markdown"),
        ("If a <b and c> d, write to <a@example.org> </3", None),
        ("He is # 1, and 2**3**4 is large.", None),
    ],
)
def test_only_clear_markup_is_told(text, markup):
    assert evident_markup(text) == markup


@pytest.mark.parametrize(
    ("name", "content", "markup"),
    [
        ("a.html", b"<p\nclass=a>Ada\nleft</p><script>\nx\n</script><p>caf\xe9</p><p>Bo", None),
        ("a.md", b"*Ada*\nleft\n\n```\nx\n```\ncaf\xe9\n# Bo", None),
        ("a.jsonl", b'{"text": "<p>Ada left<p>Bo"}\n\xe9', "html"),
    ],
)
def test_a_corpus_loses_its_markup_and_only_the_lines_that_do_not_decode(name, content, markup):
    corpus, dropped = CorpusSettings(markup=markup), Counter()
    texts = texts_of(file_records(io.BytesIO(content), name, corpus), corpus.format_of(name), corpus, dropped)
    assert [tokens for text in texts for tokens in TOKENISER.split(text)] == [["Ada", "left"], ["Bo"]]
    assert dropped == {"undecodable": 1}
