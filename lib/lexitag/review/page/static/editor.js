// The sentence on the screen: its context, its one or two versions, the types, and the keys that change its marks.

import { Draft, same } from "./draft.js";
import { directionOf, fromServer, shortened, toServer, unitsOf } from "./text.js";
import { View, element } from "./view.js";

export const byId = (id) => document.getElementById(id);

const HUES = [215, 145, 30, 300, 185, 0, 262, 75, 335];
const CONTEXT = 190;
/** With more characters than this in all its versions, a sentence is set smaller, so that it needs no scrolling. */
const LONG = 300;
const LETTERS = ["A", "B"];

/** A type keeps its place, and so its key and its colour, for as long as the tab is open. */
const types = [];
/** The work on each sentence that this tab has shown, by key, so that undo finds it as it was left. */
const works = new Map();
let work = null;
let views = [];
let byLetter = false;
let showsAll = false;

const active = () => views[work.active];
const units = () => unitsOf(work.card.text, byLetter);
const hue = (type) => HUES[types.indexOf(type) % HUES.length] + 17 * Math.floor(types.indexOf(type) / HUES.length);

const forViews = {
  units,
  hue,
  isDisputed: (span) => work.drafts.some((draft) => !draft.spans.some((each) => same(each, span))),
  touched(view) {
    const wasActive = view === active();
    choose(views.indexOf(view));
    return wasActive;
  },
  released() {
    draw();
    openMenu();
  },
};

export const shownCard = () => work?.card;
export const answer = () => toServer(work.card.text, active().draft.spans);
export const isChanged = () => Boolean(work && active().draft.isChanged);

export function show(card) {
  byId("card").hidden = byId("tools").hidden = !card;
  byId("menu").hidden = true;
  work = card ? (works.get(card.key) ?? begin(card)) : null;
  if (!work) return;
  views = work.drafts.map((draft) => new View(card.text, draft, forViews));
  const versions = views.map((view, place) => {
    const version = element("div", "version", view.element);
    if (views.length > 1) version.prepend(button("letter", () => choose(place), LETTERS[place]));
    return version;
  });
  byId("versions").replaceChildren(...versions);
  byId("versions").classList.toggle("long", card.text.length * views.length > LONG);
  byId("document").textContent = card.document;
  showsAll = false;
  scrollTo(0, 0);
  draw();
}

function begin(card) {
  const drafts = card.proposals.map((label) => new Draft(fromServer(card.text, label)));
  addTypes(drafts.flatMap((draft) => draft.spans.map((span) => span.type)));
  works.set(card.key, { card, drafts, active: 0 });
  return works.get(card.key);
}

export function addTypes(names) {
  for (const name of names) {
    if (types.includes(name)) continue;
    types.push(name);
    byId("types").append(typeButton(name));
    byId("known").append(new Option(name));
  }
}

function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.onclick = action;
  return made;
}

function typeButton(type) {
  const number = types.indexOf(type) + 1;
  const key = number < 10 ? [element("kbd", "", number)] : [];
  const made = button("type", (event) => mark(type, event.shiftKey), ...key, element("bdi", "", type));
  made.style.setProperty("--hue", hue(type));
  return made;
}

function draw() {
  if (!work) return;
  const { before, after } = work.card;
  byId("menu").hidden = true;
  showContext("before", showsAll ? before : shortened(before, -CONTEXT));
  showContext("after", showsAll ? after : shortened(after, CONTEXT));
  byId("more").hidden = Math.max(before.length, after.length) <= CONTEXT;
  byId("more").firstChild.textContent = showsAll ? "Show less context" : "Show more context";
  byId("fine").ariaPressed = byLetter;
  byId("question").textContent = question();
  byId("accept").firstChild.textContent = views.length > 1 ? `Accept ${LETTERS[work.active]}` : "Accept";
  byId("hint").replaceChildren(...hint());
  for (const view of views) {
    view.element.parentNode.classList.toggle("active", view === active());
    view.draw();
  }
  document.dispatchEvent(new Event("drawn"));
}

function showContext(id, text) {
  byId(id).textContent = text;
  byId(id).dir = directionOf(text.trim() ? text : work.card.text);
}

function question() {
  if (views.length > 1) return "Which version is right? If neither is, correct one.";
  return active().draft.spans.length ? "Are these marks right, and is none missing?" : "Is there anything to mark?";
}

function hint() {
  const chosen = active().draft.chosen;
  if (!chosen) return ["Drag over words to mark them, or click a mark to change it. The arrow keys work too."];
  const words = element("bdi", "", shortened(work.card.text.slice(chosen.start, chosen.end), 40));
  if (!chosen.type) return ["Pick a type for “", words, "”. Shift and an arrow key select more."];
  return ["“", words, "” is ", element("bdi", "", chosen.type), ". Pick another type, drag a handle, or press Delete."];
}

/** Offer the types right under what the mouse has chosen. */
function openMenu() {
  const box = work && active().chosenBox?.getBoundingClientRect();
  if (!box) return;
  const menu = byId("menu");
  menu.replaceChildren(...types.map(typeButton), button("quiet", askForType, "New…"));
  if (active().draft.chosen.type) menu.append(button("remove", () => change((draft) => draft.remove()), "Remove"));
  menu.hidden = false;
  menu.style.left = "0";
  const left = Math.min((box.left + box.right - menu.offsetWidth) / 2, innerWidth - menu.offsetWidth - 24);
  menu.style.left = `${Math.max(left, 8)}px`;
  menu.style.top = `${box.bottom + scrollY + 8}px`;
}

function change(action) {
  action(active().draft);
  draw();
  active().chosenBox?.scrollIntoView({ block: "nearest" });
}

function choose(place) {
  if (place >= views.length) return;
  if (place !== work.active) active().draft.chosen = null;
  work.active = place;
  draw();
}

function mark(type, keepsOthers) {
  if (active().draft.chosen) change((draft) => draft.mark(type, keepsOthers));
  else byId("hint").replaceChildren("First drag over the words that are ", element("bdi", "", type), ".");
}

function askForType() {
  byId("name").value = "";
  byId("naming").showModal();
}

function useNamedType(event) {
  const name = byId("name").value.trim().replace(/\s+/gu, "_").replace(/\p{C}/gu, "");
  if (!event.submitter.value || !name) return;
  const type = types.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name;
  addTypes([type]);
  mark(type, false);
}

function toggleLetters() {
  byLetter = !byLetter;
  draw();
}

function toggleContext() {
  showsAll = !showsAll;
  draw();
}

export const undoChange = () => change((draft) => draft.undo());

/** What a key does to the sentence, if anything. `key` is its name in lower case. */
export function actionOf(key, { shiftKey, ctrlKey, metaKey }) {
  if (!work) return undefined;
  const hasControl = ctrlKey || metaKey;
  if (key === "arrowleft" || key === "arrowright") {
    const step = (key === "arrowleft") === active().isRightToLeft ? 1 : -1;
    const edge = hasControl ? "start" : "end";
    return () => change((draft) => (shiftKey ? draft.stretch(units(), step, edge) : draft.move(units(), step)));
  }
  if (hasControl) return undefined;
  if (/^[1-9]$/.test(key) && key <= types.length) return () => mark(types[key - 1], shiftKey);
  return {
    arrowdown: () => change((draft) => draft.jump(1)),
    arrowup: () => change((draft) => draft.jump(-1)),
    delete: () => change((draft) => draft.remove()),
    backspace: () => change((draft) => draft.remove()),
    escape: deselect,
    a: () => choose(0),
    b: () => choose(1),
    l: toggleLetters,
    m: toggleContext,
    t: askForType,
  }[key];
}

function deselect() {
  change((draft) => (draft.chosen = null));
}

byId("other").onclick = askForType;
byId("fine").onclick = toggleLetters;
byId("more").onclick = toggleContext;
byId("naming").onsubmit = useNamedType;
addEventListener("resize", draw);
addEventListener("pointerdown", ({ target }) => {
  if (work && target.isConnected && !target.closest(".canvas, button, dialog")) deselect();
});
