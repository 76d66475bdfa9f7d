// What a mouse, a pen or a finger does on the diagram, apart from panning and zooming it.
import { go } from "./address.js";
import { allCards, cornerOf, isEditable, pick, picked, put, putBack, saveMoves, toggle } from "./cards.js";
import { afterSaves } from "./saving.js";
import { newEntity, newField, rewrite } from "./typing.js";
import { boxOf, canvas, panBy, sheet, takePresses, toSheet } from "./viewport.js";

const [thread, lasso] = ["thread", "lasso"].map((id) => document.getElementById(id));
const DRAG_PIXELS = 6;
const FOOT_PIXELS = 12;
const EDGE_PIXELS = 20;
const DOUBLE_TAP = 350;
const LONG_PRESS = 500;

const setAll = (node, attributes) => Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
function onCanvas({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

// From afar, an entity inside a card is only a name on it.
function partAt(node, selector) {
  const inside = node?.closest("[data-selects]")?.dataset.selects;
  const box = inside && node.closest("[data-card]").querySelector(`.dg-box[data-element="${CSS.escape(inside)}"]`);
  return (box || node)?.closest(selector);
}

// Each kind of drag is begun at a press, and gives what to do as it goes on, ends or is called off.
function moving(press, ids) {
  const [from, corners] = [press.onSheet, ids.map((id) => [id, cornerOf(id)])];
  pick(ids);
  return {
    move(event) {
      const to = toSheet(event);
      put(corners.map(([id, [x, y]]) => [id, [x + to.x - from.x, y + to.y - from.y]]));
    },
    end: () => saveMoves(ids),
    cancel: () => putBack(corners),
  };
}

function relating(press) {
  const parent = press.target.closest(".dg-box").dataset.element;
  let child = null;
  return {
    name: "relating",
    move(event) {
      const [[x1, y1], [x2, y2]] = [onCanvas(press), onCanvas(event)];
      setAll(thread, { x1, y1, x2, y2 });
      this.cancel();
      child = partAt(document.elementFromPoint(event.clientX, event.clientY), ".dg-box[data-kind=entity]");
      child?.classList.add("aimed-at");
    },
    end() {
      this.cancel();
      if (child) afterSaves(() => go({ new: "relationship", parent, child: child.dataset.element }));
    },
    cancel: () => child?.classList.remove("aimed-at"),
  };
}

function lassoing(press) {
  const [before, cards] = [[...picked], allCards().map((card) => [card.dataset.card, boxOf(card)])];
  return {
    name: "lassoing",
    move(event) {
      const [[x1, y1], [x2, y2]] = [onCanvas(press), onCanvas(event)];
      setAll(lasso, { x: Math.min(x1, x2), y: Math.min(y1, y2), width: Math.abs(x2 - x1), height: Math.abs(y2 - y1) });
      const [from, to] = [press.onSheet, toSheet(event)];
      const { left, top, right, bottom } = new DOMRect(from.x, from.y, to.x - from.x, to.y - from.y);
      const caught = cards.filter(([, box]) => box.left < right && box.right > left && box.top < bottom && box.bottom > top);
      pick([...before, ...caught.map(([id]) => id)]);
    },
    end() {},
    cancel: () => pick(before),
  };
}

// What a drag from here would be, if it is not a pan.
function dragFrom({ target, shiftKey }) {
  if (!isEditable()) return null;
  if (target.closest(".dg-handle")) return relating;
  const card = target.closest("[data-card]")?.dataset.card;
  if (card) return (press) => moving(press, picked.has(card) || shiftKey ? [...new Set([...picked, card])] : [card]);
  const area = target.closest(".dg-area-title")?.closest("[data-area]").dataset.area;
  if (area) return (press) => moving(press, allCards().filter((each) => each.dataset.area === area).map((each) => each.dataset.card));
  return shiftKey ? lassoing : null;
}

let press = null;
// The last two clicks. The first of a double click may change the drawing under the second.
let clicks = [];
let choosing = null;
takePresses(() => Boolean(press?.begin));

function release() {
  const ended = press;
  press = null;
  clearTimeout(ended?.timer);
  canvas.classList.remove("relating", "lassoing", "moving");
  return ended;
}

canvas.addEventListener("pointerdown", (event) => {
  clearTimeout(choosing);
  // A second finger makes it a pinch.
  if (!event.isPrimary || event.button) return release()?.drag?.cancel();
  const { clientX, clientY, target, shiftKey, ctrlKey, metaKey, timeStamp } = event;
  press = { clientX, clientY, target, timeStamp, onSheet: toSheet(event), adds: shiftKey || ctrlKey || metaKey, begin: dragFrom(event) };
  const card = target.closest("[data-card]")?.dataset.card;
  press.isTouch = event.pointerType === "touch";
  if (press.isTouch && card && isEditable()) {
    press.timer = setTimeout(() => {
      press.isSpent = true;
      toggle(card);
      press.begin = (held) => moving(held, [...new Set([...picked, card])]);
    }, LONG_PRESS);
  }
  // Panning keeps the browser from moving the focus, and so from saving what was typed.
  canvas.focus({ preventScroll: true });
  canvas.classList.add("pressed");
});
canvas.addEventListener("blur", () => canvas.classList.remove("pressed"));

// A card held at the edge of the canvas takes the view along.
function scrollAtEdge() {
  if (!press?.drag || press.drag.name) return;
  const [x, y] = onCanvas(press.last);
  const push = (at, size) => (at < EDGE_PIXELS ? 8 : at > size - EDGE_PIXELS ? -8 : 0);
  const [across, down] = [push(x, canvas.clientWidth), push(y, canvas.clientHeight)];
  if (across || down) {
    panBy(across, down);
    press.drag.move(press.last);
  }
  requestAnimationFrame(scrollAtEdge);
}

addEventListener("pointermove", (event) => {
  if (!press || !event.isPrimary) return;
  press.last = event;
  if (!press.hasMoved && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > DRAG_PIXELS) {
    clearTimeout(press.timer);
    press.hasMoved = true;
    press.drag = press.begin?.(press);
    if (press.drag) canvas.classList.add(press.drag.name ?? "moving");
    requestAnimationFrame(scrollAtEdge);
  }
  press.drag?.move(event);
});

addEventListener("pointerup", (event) => {
  const ended = release();
  if (ended?.hasMoved) return ended.drag?.end();
  if (!ended || ended.isSpent) return;
  const [first] = (clicks = [clicks.at(-1), { ...ended, again: doubleClick(ended) }]);
  const isSecondTap = ended.isTouch && ended.timeStamp - first?.timeStamp < DOUBLE_TAP && Math.hypot(first.clientX - ended.clientX, first.clientY - ended.clientY) < 24;
  if (isSecondTap) first.again?.();
  else click(ended);
});
addEventListener("pointercancel", () => release()?.drag?.cancel());
addEventListener("keydown", ({ key }) => key === "Escape" && release()?.drag?.cancel(), true);
canvas.addEventListener("dblclick", () => {
  clearTimeout(choosing);
  if (!clicks[0]?.isTouch) clicks[0]?.again?.();
}, true);

// Letting go of the selection makes it a step in the history, so that Back leaves the area.
export function enter(area, focus = "") {
  afterSaves(() => {
    go({ select: "" });
    go({ area, focus });
  });
}

function click({ target, adds, isTouch }) {
  const card = target.closest("[data-card]")?.dataset.card;
  if (adds && isEditable()) return card && toggle(card);
  const box = target.closest(".dg-box")?.dataset;
  pick(card && isEditable() ? [card] : []);
  if (target.closest(".dg-foot")) return newField(box);
  if (target.closest(".dg-handle")) return afterSaves(() => go({ new: "relationship", parent: box.element }));
  if (box?.kind === "area") return enter(box.name);
  if (target.closest(".dg-sticky")) return target.closest(".dg-sticky").focus({ preventScroll: true });
  const select = partAt(target, "[data-element]")?.dataset.element ?? "";
  const choose = () => afterSaves(() => go({ select }));
  // A focus is drawn afresh, and a phone scrolls to the inspector: not under a second click.
  if (isTouch || sheet.dataset.focus) choosing = setTimeout(choose, DOUBLE_TAP);
  else choose();
}

// What a second click here would do, worked out now.
function doubleClick(at) {
  const { target } = at;
  const area = !target.closest("[data-card]") && target.closest("[data-area]")?.dataset.area;
  if (target.closest(".dg-area-title")) return () => enter(area);
  if (!isEditable() || at.adds || target.closest(".dg-handle")) return null;
  if (!target.closest("[data-card], .dg-arrow")) return () => newEntity(at, area || "");
  const box = target.closest(".dg-box[data-kind=entity]");
  const foot = box?.querySelector(".dg-frame").getBoundingClientRect().bottom - FOOT_PIXELS;
  if (target.closest(".dg-foot") || (at.clientY > foot && !target.closest("text"))) return () => newField(box.dataset);
  const part = partAt(target, "[data-kind], .dg-row");
  const shown = target.closest("text") ?? part;
  const { left, top, height } = shown?.getBoundingClientRect() ?? {};
  const corner = shown?.matches("text, .dg-row") ? { clientX: left - 9, clientY: top + height / 2 - 16 } : at;
  return part?.dataset.kind ? () => rewrite(part, corner) : null;
}

// A pointer has already acted on release; the titles' links are for the keyboard.
canvas.addEventListener("click", (event) => {
  const box = event.target.closest(".dg-box")?.dataset;
  if (event.detail || box?.kind === "area") event.preventDefault();
  if (!event.detail && box?.kind === "area") enter(box.name);
});
// The focus stays where a press has put it, such as in a box for typing.
canvas.addEventListener("mousedown", (event) => event.preventDefault());
canvas.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
canvas.addEventListener("contextmenu", (event) => press && event.preventDefault());
canvas.addEventListener("dragstart", (event) => event.preventDefault());
