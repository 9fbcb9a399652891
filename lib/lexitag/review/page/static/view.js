// Draws a draft, and lets the mouse change it. The sentence stays one piece of text with boxes laid behind it, so that
// marks never move a word, part joined letters or upset the order of right-to-left text.

import { holds } from "./draft.js";
import { directionOf, rightToLeftShare } from "./text.js";

const LABEL_HEIGHT = 17;
const DRAG_PIXELS = 4;

/** Make an element. Strings among its children become text, never markup. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export class View {
  #text;
  #line;
  #marks = element("div", "marks");
  #page;
  /** While a handle is dragged: the chosen entity as it would be if the mouse let go. */
  #preview = null;

  /** `page` gives `units()`, `hue(type)` and `isDisputed(span)`, and hears of the mouse in `touched` and `released`. */
  constructor(text, draft, page) {
    this.draft = draft;
    this.#text = text;
    this.#page = page;
    this.#line = element("p", "sentence", text);
    this.#line.dir = directionOf(text);
    this.element = element("div", "canvas", this.#marks, this.#line);
    this.element.addEventListener("pointerdown", (event) => event.button === 0 && this.#press(event));
  }

  get isRightToLeft() {
    return this.#line.dir === "rtl";
  }

  draw() {
    const { spans, chosen } = this.draft;
    const levels = levelsOf(spans);
    this.element.style.setProperty("--labels", `${Math.max(1, ...levels) * LABEL_HEIGHT}px`);
    const marks = spans.map((span, place) => this.#entity(span, levels[place]));
    if (chosen && !chosen.type) marks.push(element("div", "selection", ...this.#boxes(chosen, 1, 0)));
    this.#marks.replaceChildren(...marks);
    this.#shortenLabels();
  }

  /** The last box of what is chosen. */
  get chosenBox() {
    return [...this.#marks.querySelectorAll(".chosen .box, .selection .box")].at(-1);
  }

  #entity(span, level) {
    const isChosen = span === this.draft.chosen;
    const shown = (isChosen && this.#preview) || span;
    const boxes = this.#boxes(shown, 2 * level, level * LABEL_HEIGHT);
    const mark = element("div", "entity", ...boxes);
    mark.classList.toggle("chosen", isChosen);
    mark.classList.toggle("disputed", this.#page.isDisputed(span));
    mark.style.setProperty("--hue", this.#page.hue(span.type));
    mark.role = "img";
    mark.ariaLabel = `${span.type}: ${this.#text.slice(shown.start, shown.end)}`;
    for (const box of boxes) {
      const label = element("bdi", "label", span.type);
      label.title = span.type;
      label.dataset.place = this.draft.spans.indexOf(span);
      box.append(label);
    }
    for (const edge of isChosen && boxes.length ? ["start", "end"] : []) {
      const handle = element("div", `handle ${this.#side(shown, edge)}`);
      handle.dataset.edge = edge;
      boxes.at(edge === "start" ? 0 : -1).append(handle);
    }
    return mark;
  }

  /** Where two labels would cover each other, each is cut to the width of its box. */
  #shortenLabels() {
    const labels = [...this.#marks.querySelectorAll(".label")].map((label) => [label, label.getBoundingClientRect()]);
    for (const [label, own] of labels) {
      const meets = (rect) => Math.abs(rect.top - own.top) < 4 && rect.left < own.right && own.left < rect.right;
      label.classList.toggle("short", labels.some(([other, rect]) => other !== label && meets(rect)));
    }
  }

  #boxes(stretch, padding, below) {
    const origin = this.element.getBoundingClientRect();
    return this.#rectangles(stretch).map(({ left, right, top, bottom }) => {
      const box = element("div", "box");
      box.style.left = `${left - origin.left - padding}px`;
      box.style.top = `${top - origin.top - padding - 1}px`;
      box.style.width = `${right - left + 2 * padding}px`;
      box.style.height = `${bottom - top + padding + 3 + below}px`;
      return box;
    });
  }

  /** Where a stretch of the text is on the screen. Pieces that touch on one line are joined. */
  #rectangles({ start, end }) {
    const range = new Range();
    range.setStart(this.#line.firstChild, start);
    range.setEnd(this.#line.firstChild, end);
    const pieces = [...range.getClientRects()].filter((each) => each.width > 0);
    const joined = [];
    for (const { left, right, top, bottom } of pieces.sort((a, b) => Math.round(a.top - b.top) || a.left - b.left)) {
      const last = joined.at(-1);
      if (last && top < last.bottom && left - last.right < 1) last.right = right;
      else joined.push({ left, right, top, bottom });
    }
    return joined;
  }

  /** Whether that edge of a stretch is on its left or its right. */
  #side({ start, end }, edge) {
    const share = rightToLeftShare(this.#text.slice(start, end));
    const isReversed = share === 1 || (share !== 0 && this.isRightToLeft);
    return isReversed === (edge === "start") ? "right" : "left";
  }

  /** The unit that is nearest to the pointer, or whose `edge` is. Units of the pointer's own line come first. */
  #nearest(units, { clientX, clientY }, edge) {
    let best = { distance: Infinity };
    for (const unit of units) {
      for (const rect of this.#rectangles(unit)) {
        const across = edge
          ? Math.abs(clientX - rect[this.#side(unit, edge)])
          : Math.max(rect.left - clientX, clientX - rect.right, 0);
        const down = Math.max(rect.top - clientY, clientY - rect.bottom - LABEL_HEIGHT, 0);
        const distance = across + 1000 * down;
        if (distance < best.distance) best = { unit, distance };
      }
    }
    return best;
  }

  #press(event) {
    event.preventDefault();
    const { edge, place } = event.target.dataset;
    const wasActive = this.#page.touched(this);
    if (edge) return this.#dragEdge(event, edge);
    const draft = this.draft;
    const units = this.#page.units();
    const { unit, distance } = this.#nearest(units, event);
    if (!unit) return;
    const drag = (moved) => draft.select(unit, this.#nearest(units, moved).unit);
    this.#follow(event, drag, (wasDragged) => {
      if (wasDragged) return;
      const entity = draft.entityAt(unit);
      if (!wasActive) draft.chosen = null;
      else if (place) draft.chosen = draft.spans[place];
      else if (distance > 2 * DRAG_PIXELS) draft.chosen = null;
      else if (entity && (entity !== draft.chosen || holds(unit, entity))) draft.chosen = entity;
      else draft.select(unit);
    });
  }

  #dragEdge(event, edge) {
    const draft = this.draft;
    const units = draft.reachable(this.#page.units(), edge);
    const drag = (moved) => {
      const { unit } = this.#nearest(units, moved, edge);
      this.#preview = unit && { ...draft.chosen, [edge]: unit[edge] };
    };
    this.#follow(event, drag, () => {
      if (this.#preview && draft.chosen?.type) draft.resize(edge, this.#preview[edge]);
      this.#preview = null;
    });
  }

  /** Call `drag` as the pointer moves, and `release` when it lets go. */
  #follow(press, drag, release) {
    let wasDragged = false;
    const canvas = this.element;
    canvas.setPointerCapture(press.pointerId);
    canvas.onpointermove = (event) => {
      wasDragged ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > DRAG_PIXELS;
      if (!wasDragged) return;
      drag(event);
      this.draw();
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      release(wasDragged);
      this.#page.released();
    };
  }
}

/** For spans in order, outer before inner: how many levels of labels each one's box must hold. */
function levelsOf(spans) {
  const levels = spans.map(() => 1);
  for (let outer = spans.length - 1; outer >= 0; outer--) {
    for (let inner = outer + 1; inner < spans.length && holds(spans[outer], spans[inner]); inner++) {
      levels[outer] = Math.max(levels[outer], levels[inner] + 1);
    }
  }
  return levels;
}
