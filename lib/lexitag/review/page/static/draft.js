// One version of a sentence's entities while a person corrects it. Nothing here touches the screen.

export const holds = (outer, inner) => outer.start <= inner.start && inner.end <= outer.end;
const sameWords = (a, b) => a.start === b.start && a.end === b.end;
export const same = (a, b) => sameWords(a, b) && a.type === b.type;
const overlap = (a, b) => a.start < b.end && b.start < a.end;
const cross = (a, b) => overlap(a, b) && !holds(a, b) && !holds(b, a);
const inOrder = (spans) => spans.toSorted((a, b) => a.start - b.start || b.end - a.end);

export class Draft {
  /** What is chosen: one of `spans`, or a stretch of text, which has no type, or null. */
  chosen = null;
  #anchor = null;
  #earlier = [];

  constructor(spans) {
    this.spans = inOrder(spans);
  }

  get isChanged() {
    return this.#earlier.length > 0;
  }

  /** Choose the text from one unit to another. */
  select(anchor, head = anchor) {
    this.#anchor = anchor;
    this.chosen = { start: Math.min(anchor.start, head.start), end: Math.max(anchor.end, head.end) };
  }

  /** Choose the next unit, or the previous one if `step` is -1. */
  move(units, step) {
    const { start, end } = this.chosen ?? { start: Infinity, end: 0 };
    const unit = step > 0 ? units.find((each) => each.start >= end) : units.findLast((each) => each.end <= start);
    if (unit) this.select(unit);
  }

  /** Move an edge of the chosen entity by one unit, or else the loose end of the chosen text. */
  stretch(units, step, edge) {
    const chosen = this.chosen;
    if (!chosen) return this.move(units, step);
    const nextTo = (offset, options, side) =>
      step > 0 ? options.find((each) => each[side] > offset) : options.findLast((each) => each[side] < offset);
    if (chosen.type) {
      const unit = nextTo(chosen[edge], this.reachable(units, edge), edge);
      if (unit) this.resize(edge, unit[edge]);
    } else {
      const side = chosen.start < this.#anchor.start ? "start" : "end";
      const unit = nextTo(chosen[side], units, side);
      if (unit) this.select(this.#anchor, unit);
    }
  }

  /** Choose the next entity, or the previous one if `step` is -1. */
  jump(step) {
    const { chosen, spans } = this;
    if (chosen?.type) this.chosen = spans.at((spans.indexOf(chosen) + step) % spans.length);
    else if (step > 0) this.chosen = spans.find((each) => each.end > (chosen?.start ?? 0)) ?? spans[0] ?? chosen;
    else this.chosen = spans.findLast((each) => each.start < (chosen?.end ?? 0)) ?? spans.at(-1) ?? chosen;
  }

  /** The units to which an edge of the chosen entity can move without cutting through another entity. */
  reachable(units, edge) {
    const others = this.spans.filter((each) => each !== this.chosen);
    return units.filter((unit) => {
      const moved = { ...this.chosen, [edge]: unit[edge] };
      return moved.start < moved.end && !others.some((each) => cross(each, moved));
    });
  }

  /** Move an edge of the chosen entity. It absorbs any entity of its own type that it grows over. */
  resize(edge, offset) {
    const old = this.chosen;
    if (old[edge] === offset) return;
    const span = { ...old, [edge]: offset };
    const absorbs = (each) => each.type === span.type && holds(span, each) && !holds(old, each);
    this.#put(span, (each) => each === old || absorbs(each));
  }

  /** Give a type to what is chosen. Unless it `keepsOthers`, this corrects a mark of that type or of those words. */
  mark(type, keepsOthers) {
    const chosen = this.chosen;
    if (!chosen || chosen.type === type) return;
    const span = { start: chosen.start, end: chosen.end, type };
    const corrects = (each) =>
      chosen.type ? each === chosen : sameWords(each, span) || (each.type === type && overlap(each, span));
    this.#put(span, (each) => !keepsOthers && corrects(each));
  }

  /** The innermost entity at that stretch of text, if there is one. */
  entityAt(stretch) {
    return this.spans.findLast((each) => holds(each, stretch));
  }

  /** Remove the chosen entity, or the one that the chosen text is in. */
  remove() {
    const span = this.chosen?.type ? this.chosen : this.chosen && this.entityAt(this.chosen);
    if (!span) return;
    this.#change(this.spans.filter((each) => each !== span));
    this.select(span);
  }

  undo() {
    this.spans = this.#earlier.pop();
    this.chosen = null;
  }

  #put(span, replaces) {
    const others = this.spans.filter((each) => !replaces(each) && !same(each, span) && !cross(each, span));
    this.#change([...others, span]);
    this.chosen = span;
  }

  #change(spans) {
    this.#earlier.push(this.spans);
    this.spans = inOrder(spans);
  }
}
