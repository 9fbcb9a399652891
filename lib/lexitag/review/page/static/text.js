// What the page knows of writing systems. Offsets in the page count UTF-16 units; the server's count code points.

const GRAPHEMES = new Intl.Segmenter(undefined, { granularity: "grapheme" });
const scripts = (names) => `[${names.split(" ").map((name) => `\\p{sc=${name}}`).join("")}]`;
const UNSPACED = new RegExp(`${scripts("Han Hiragana Katakana Thai Lao Khmer Myanmar Tibetan")}|[ーｰ]`, "u");
const RIGHT_TO_LEFT = new RegExp(scripts("Arabic Hebrew Syriac Thaana Nko Adlam"), "u");

/** The pieces that can be selected: words, or graphemes if `byLetter` is set or the script has no spaces. */
export function unitsOf(text, byLetter) {
  const units = [];
  let inWord = false;
  for (const { segment, index } of GRAPHEMES.segment(text)) {
    const joins = !byLetter && /^[\p{L}\p{N}]/u.test(segment) && !UNSPACED.test(segment);
    const end = index + segment.length;
    if (joins && inWord) units.at(-1).end = end;
    else if (/[^\s\p{Cc}\p{Cf}]/u.test(segment)) units.push({ start: index, end });
    inWord = joins;
  }
  return units;
}

/** The share of the text's letters that run from right to left, or NaN if it has none. */
export function rightToLeftShare(text) {
  const letters = text.match(/\p{L}/gu) ?? [];
  return letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length / letters.length;
}

/** The direction of most of the text. The browser's own guess goes by the first letter, which may be a name's. */
export const directionOf = (text) => (rightToLeftShare(text) >= 0.4 ? "rtl" : "ltr");

export function fromServer(text, label) {
  const points = [...text];
  const offset = (count) => points.slice(0, count).join("").length;
  return label.map(([start, end, type]) => ({ start: offset(start), end: offset(end), type }));
}

export function toServer(text, spans) {
  const count = (offset) => [...text.slice(0, offset)].length;
  return spans.map(({ start, end, type }) => [count(start), count(end), type]);
}

/** About so many characters from the start of the text, or from its end if `length` is negative. */
export function shortened(text, length) {
  if (text.length <= Math.abs(length)) return text;
  const cut = GRAPHEMES.segment(text).containing((text.length + length) % text.length).index;
  if (length < 0) return `… ${text.slice(cut).replace(/^\S{0,15}\s/u, "")}`;
  return `${text.slice(0, cut).replace(/\s\S{0,15}$/u, "")} …`;
}
