"""Sets of characters that several rules about text share."""

import re
import unicodedata

EAST_ASIAN = (
    "\u1100-\u11ff\u2e80-\u2fff\u3005-\u3007\u3040-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff"
)
"""Chinese, Japanese and Korean, as ranges for a regular expression's brackets."""
UNSPACED = EAST_ASIAN + "\u0e00-\u109f\u1780-\u17ff"
"""Scripts whose spaces do not show where each word ends: those, and Thai, Lao, Tibetan, Burmese and Khmer."""
MAY_BE_UNSPACED = re.compile(f"[{UNSPACED}\u1950-\u1b7f\ua000-\ua4cf\ua980-\uaadf]")
"""A quick test that spares other text the slower patterns of `units`. It covers all of their scripts."""
PLAIN_LETTERS = {
    code: unicodedata.normalize("NFKC", chr(code))
    for code in (*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F), *range(0x1D400, 0x1D800))
}
"""For `str.translate`: the ordinary forms of ligatures, full-width characters and mathematical bold or italic ones."""
