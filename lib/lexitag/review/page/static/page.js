// Talks to the server: fetches sentences ahead of need, saves answers, and shows the progress and the score.

import * as editor from "./editor.js";
import { byId } from "./editor.js";

const HEARTBEAT_MS = 20_000;
const SCORE_DELAY_MS = 250;
/** The page suggests a new model after each round of so many sentences that teach. */
const ROUND = 100;
const STOPPED =
  "lexitag is not answering. Your earlier answers are saved. To go on, start “lexitag check” again in the terminal.";

const tab = crypto.randomUUID();
/** The sentences that come after the one on the screen. */
let waiting = [];
/** The sentences that this tab has answered, oldest first. */
const answered = [];
let isSaving = false;
/** Counts the changes to this tab's hand, so that a reply from before the latest one is ignored. */
let turn = 0;
let scoreTimer;

async function call(action, values) {
  const response = await fetch(`/${action}${location.search}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ tab, ...values }),
    keepalive: action === "answer" || action === "leave",
  }).catch(() => {
    throw new Error(STOPPED);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function notify(message) {
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

/** Say why a call in the background failed, unless the page already says that an answer was not saved. */
function report(error) {
  if (!byId("notice").textContent.includes(error.message)) notify(error.message);
}

async function deal() {
  const own = ++turn;
  const dealt = await call("deal");
  if (own !== turn || isSaving) return;
  editor.addTypes(dealt.types);
  waiting = dealt.cards.filter((card) => card.key !== editor.shownCard()?.key);
  if (!editor.shownCard()) show(waiting.shift());
  byId("finished").hidden = Boolean(editor.shownCard());
  showProgress(dealt);
  clearTimeout(scoreTimer);
  scoreTimer = setTimeout(() => call("score").then((score) => showScore(score, dealt), report), SCORE_DELAY_MS);
}

const refresh = () => deal().catch(report);

function show(card) {
  editor.show(card);
  byId("finished").hidden = true;
  enableButtons();
}

function enableButtons() {
  byId("accept").disabled = byId("skip").disabled = !editor.shownCard();
  byId("undo").disabled = !answered.length && !editor.isChanged();
}

/** Run one change to the answers' file at a time. If it fails, the screen stays as it is and says so. */
async function saving(failure, change) {
  if (isSaving) return;
  isSaving = true;
  try {
    await change();
  } catch (error) {
    byId("saved").textContent = "";
    notify(`${failure} ${error.message}`);
  }
  isSaving = false;
  refresh();
}

/** A sentence leaves the screen only once its answer is on disk. */
function send(isSkipped) {
  const card = editor.shownCard();
  if (!card) return;
  saving("This answer was not saved.", async () => {
    const isKept = await call("answer", { key: card.key, label: isSkipped ? null : editor.answer() });
    if (isKept) answered.push(card);
    notify(isKept ? "" : "The last sentence had been answered elsewhere in the meantime. That answer stays.");
    byId("saved").textContent = !isKept ? "" : isSkipped ? "Skipped" : `✓ ${answered.length} saved in this tab`;
    show(waiting.shift());
  });
}

function undo() {
  if (editor.isChanged()) return editor.undoChange();
  if (!answered.length) return;
  saving("The last answer was not taken back.", async () => {
    const isUndone = await call("undo", { key: answered.at(-1).key });
    const card = answered.pop();
    notify(isUndone ? "" : "That sentence has been answered anew elsewhere. That answer stays.");
    if (!isUndone) return;
    if (editor.shownCard()) waiting.unshift(editor.shownCard());
    byId("saved").textContent = "Answer taken back";
    show(card);
  });
}

function showProgress({ judged, wanted, taught, file }) {
  const isJudging = editor.shownCard() ? editor.shownCard().role === "judge" : !taught;
  const goal = isJudging ? Math.max(wanted, judged, 1) : ROUND * Math.ceil(Math.max(taught, 1) / ROUND);
  const done = isJudging ? judged : taught;
  byId("stage").textContent = isJudging ? "Measuring the model" : "Teaching the model";
  byId("count").textContent = `${done} of ${goal}`;
  byId("done").style.width = `${(100 * done) / goal}%`;
  byId("purpose").textContent = isJudging
    ? "A fair sample of your text gives the score."
    : "The next model learns from these sentences.";
  const isMilestone = editor.shownCard() && !isJudging && taught % ROUND === 0 && judged + taught > 0;
  byId("milestone").hidden = !isMilestone;
  byId("milestone").textContent = taught
    ? `${taught} sentences now teach. Go on, or press Ctrl-C in the terminal and build a new model from them.`
    : "The score is measured. Stop here, or go on: the next sentences are those that teach the model most.";
  byId("file").textContent = file;
  byId("scoring").hidden = !wanted && !judged;
}

function showScore(score, { judged, fewest }) {
  byId("interval").hidden = byId("estimate").hidden = !score;
  byId("score").textContent = score ? (100 * score.f1).toFixed(1) : "";
  if (!score) {
    byId("range").textContent = judged < fewest ? `It shows after ${fewest} sentences.` : "The next run works it out.";
    return;
  }
  const [low, high] = score.interval.map((end) => 100 * end);
  byId("range").textContent = `Very likely between ${low.toFixed(1)} and ${high.toFixed(1)} (95% interval).`;
  byId("interval").style.left = `${low}%`;
  byId("interval").style.width = `${high - low}%`;
  byId("estimate").style.left = `${100 * score.f1}%`;
}

/** A key's name in lower case. Digits, and the letters of other alphabets, go by their place on the keyboard. */
function nameOf({ key, code }) {
  const isOwnName = /^([a-z?]|\w{2,})$/i.test(key);
  return (isOwnName ? key : code.replace(/^(Key|Digit|Numpad)/, "")).toLowerCase();
}

const actions = {
  accept: () => send(false),
  skip: () => send(true),
  undo,
  help: () => byId("guide").showModal(),
};
const KEYS = { enter: actions.accept, s: actions.skip, z: undo, "?": actions.help };

addEventListener("keydown", (event) => {
  const pressesButton = event.key === "Enter" && event.target.matches("button");
  if (document.querySelector("dialog[open]") || event.altKey || pressesButton) return;
  const key = nameOf(event);
  const isBrowsers = (event.ctrlKey || event.metaKey) && key !== "z";
  const action = editor.actionOf(key, event) ?? (isBrowsers ? undefined : KEYS[key]);
  if (!action) return;
  event.preventDefault();
  const isHeldDown = event.repeat && key in KEYS;
  if (!isHeldDown && !isSaving) action();
});

for (const [id, action] of Object.entries(actions)) {
  // The second half of a double click would answer a sentence that nobody has read.
  byId(id).onclick = (event) => (event.detail < 2 || action === undo) && action();
}
// A clicked button takes no focus, or Enter would press it again.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
document.addEventListener("drawn", enableButtons);
addEventListener("pagehide", () => call("leave").catch(report));
addEventListener("pageshow", refresh);
addEventListener("focus", refresh);
setInterval(refresh, HEARTBEAT_MS);
