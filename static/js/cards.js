// Picking cards and moving them. A card moves at once, and its arrows are routed once it is saved.
import { send } from "./outbox.js";
import { canvas, holdStill, picture, reveal, sheet } from "./viewport.js";

const SVG = "http://www.w3.org/2000/svg";
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAUSE = 600;

export const isEditable = () => canvas.matches("[data-editable]");
export const picked = new Set();
// Where cards have been put that the drawing from the server does not show there yet.
const pending = new Map();
// Where that drawing has each of them.
const drawnAt = new Map();

export const allCards = () => [...sheet.querySelectorAll("[data-card]")];
const cardOf = (id) => sheet.querySelector(`[data-card="${CSS.escape(id)}"]`);
export function cornerOf(id) {
  const { e, f } = cardOf(id)?.transform.baseVal[0].matrix ?? { e: 0, f: 0 };
  return [e, f];
}

// The address of an edit to the sheet that is on show.
export const sheetUrl = (action) => `${canvas.dataset[action]}?${sheet.dataset.query}`;
const say = (text) => (document.getElementById("canvas-news").textContent = text);

export function pick(ids) {
  picked.clear();
  for (const id of ids) picked.add(id);
  for (const card of allCards()) card.classList.toggle("picked", picked.has(card.dataset.card));
  if (picked.size > 1) say(`${picked.size} cards picked`);
}

export const toggle = (id) => pick(picked.has(id) ? [...picked].filter((other) => other !== id) : [...picked, id]);

function shiftOf(id) {
  if (!drawnAt.has(id)) return [0, 0];
  const [now, drawn] = [pending.get(id) ?? cornerOf(id), drawnAt.get(id)];
  return [now[0] - drawn[0], now[1] - drawn[1]];
}

// An arrow between two cards that move together goes along. Any other is a straight line for now.
function dragArrows() {
  for (const arrow of sheet.querySelectorAll(".dg-arrow")) {
    if (!drawnAt.has(arrow.dataset.tail) && !drawnAt.has(arrow.dataset.head)) continue;
    const [tail, head] = [arrow.dataset.tail, arrow.dataset.head].map(shiftOf);
    const isCarried = Math.hypot(tail[0] - head[0], tail[1] - head[1]) < 1;
    arrow.classList.toggle("loose", !isCarried);
    arrow.setAttribute("transform", `translate(${isCarried ? tail : [0, 0]})`);
    const numbers = arrow.querySelector(".dg-reach").getAttribute("d").match(/-?[\d.]+/g).map(Number);
    const line = arrow.querySelector("line") ?? arrow.appendChild(document.createElementNS(SVG, "line"));
    const ends = { x1: numbers[0] + tail[0], y1: numbers[1] + tail[1], x2: numbers.at(-2) + head[0], y2: numbers.at(-1) + head[1] };
    for (const [name, value] of Object.entries(ends)) line.setAttribute(name, value);
  }
}

// `corners` is a list of a card's id with its top left corner.
export function put(corners) {
  holdStill();
  for (const [id, corner] of corners) {
    if (!drawnAt.has(id)) drawnAt.set(id, cornerOf(id));
    pending.set(id, corner);
    cardOf(id)?.setAttribute("transform", `translate(${corner})`);
  }
  dragArrows();
}

export function putBack(corners) {
  put(corners);
  for (const [id] of corners) pending.delete(id);
}

export async function saveMoves(ids, url = sheetUrl("move")) {
  const moves = ids.filter((id) => pending.has(id)).map((id) => [id, pending.get(id)]);
  if (!moves.length) return;
  const rounded = Object.fromEntries(moves.map(([id, corner]) => [id, corner.map(Math.round)]));
  const isSaved = await send(url, { moves: JSON.stringify(rounded) }, { from: picture, what: "Moving a card" });
  for (const [id, corner] of moves) if (pending.get(id) === corner) pending.delete(id);
  if (!isSaved && navigator.onLine) htmx.trigger(picture, "redraw");
}

// With no connection, no new drawing comes to take back a move that was given up.
document.addEventListener("discarded", ({ detail: { moves } }) => {
  if (moves) putBack([...drawnAt].filter(([id]) => id in JSON.parse(moves)));
});

// After a drawing has arrived, which may be a colleague's doing in the middle of a drag.
export function restore({ isSameSheet }) {
  if (!isSameSheet) {
    saveNudges();
    pending.clear();
  }
  drawnAt.clear();
  pick(isSameSheet ? [...picked].filter(cardOf) : []);
  if (pending.size) put([...pending]);
}

// A run of key presses is one edit, so that one Undo takes it back.
let nudged = null;
function saveNudges() {
  if (!nudged) return;
  clearTimeout(nudged.timer);
  saveMoves([...nudged.ids], nudged.url);
  nudged = null;
}

function nudge(ids, [across, down], distance) {
  put(ids.map((id) => {
    const [x, y] = cornerOf(id);
    return [id, [x + across * distance, y + down * distance]];
  }));
  reveal(cardOf(ids[0]));
  clearTimeout(nudged?.timer);
  nudged = { ids: new Set([...(nudged?.ids ?? []), ...ids]), url: sheetUrl("move"), timer: setTimeout(saveNudges, PAUSE) };
}

// In the capturing phase, ahead of the arrow keys' panning.
canvas.addEventListener("keydown", (event) => {
  if (!isEditable() || event.altKey) return;
  const own = event.target.closest("[data-card]")?.dataset.card;
  const ids = own && !picked.has(own) ? [own] : [...picked];
  if (event.key in STEPS && ids.length) nudge(ids, STEPS[event.key], event.shiftKey ? 50 : 10);
  else if (event.key === " " && own) toggle(own);
  else if (event.key === "a" && (event.ctrlKey || event.metaKey)) pick(allCards().map((card) => card.dataset.card));
  else if (event.key === "Escape") {
    pick([]);
    canvas.focus();
  } else return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, true);

// Whatever comes next, such as Undo, finds the move saved.
addEventListener("keydown", ({ key }) => key in STEPS || key === "Shift" || saveNudges(), true);
for (const name of ["pointerdown", "pagehide"]) addEventListener(name, saveNudges, true);
