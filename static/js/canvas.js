// The diagram: pan, zoom, fit, click to select, and drag from one entity to another to relate them.
import { go, param } from "./address.js";
import { explain, notify } from "./notices.js";
import { redraw } from "./redraw.js";
import { afterSaves } from "./saving.js";
import { markSelection } from "./selection.js";

const [canvas, sheet, picture, thread] = ["canvas", "sheet", "picture", "thread"].map((id) => document.getElementById(id));
const MARGIN = 24;
const TOOLBAR = 44;
const LARGEST_FIT = 1.15;
const SMALLEST_LEGIBLE = 0.65;
const SMALLEST_OVERVIEW = 0.4;
const DRAG_PIXELS = 6;

const entityAt = (node) => node?.closest?.("[data-entity]");
const relates = (event) => canvas.matches("[data-editable]") && event.button === 0 && Boolean(entityAt(event.target));

const view = panzoom(sheet, {
  minZoom: 0.02,
  maxZoom: 4,
  smoothScroll: false,
  zoomDoubleClickSpeed: 1,
  beforeMouseDown: relates,
  onTouch: () => false,
});

// Until the user moves the diagram, it keeps fitting itself.
let fitted = null;
let focus = "";
// The address is ahead of the drawing while that loads.
const isFocused = () => (param("focus") ? param("focus") === "on" : Boolean(focus));
const position = () => JSON.stringify(view.getTransform());
const isUntouched = () => fitted === null || fitted === position();

function fit() {
  const [width, height] = [sheet.offsetWidth, sheet.offsetHeight];
  if (!width || !height) return;
  const room = [canvas.clientWidth - 2 * MARGIN, canvas.clientHeight - 2 * MARGIN - 1.5 * TOOLBAR];
  const scale = Math.max(0.02, Math.min(room[0] / width, room[1] / height, LARGEST_FIT));
  view.zoomAbs(0, 0, scale);
  view.moveTo(MARGIN + (room[0] - width * scale) / 2, MARGIN + TOOLBAR + (room[1] - height * scale) / 2);
  fitted = position();
}

// A diagram that would be too small to read starts at its focus, or at the selection, instead.
function frame() {
  fit();
  const lit = sheet.querySelector(focus ? `[data-entity="${CSS.escape(focus)}"]` : `[data-element="${CSS.escape(param("select") ?? "")}"]`);
  const { scale } = view.getTransform();
  if (!lit || scale >= (focus ? SMALLEST_LEGIBLE : SMALLEST_OVERVIEW)) return;
  const [part, whole] = [lit, sheet].map((node) => node.getBoundingClientRect());
  const ratio = (SMALLEST_LEGIBLE * sheet.offsetWidth) / whole.width;
  const centred = (room, size, middle) => (size * ratio < room ? (room - size * ratio) / 2 : room / 2 - middle * ratio);
  const withTitleInView = MARGIN + TOOLBAR - (part.y - whole.y) * ratio;
  view.zoomAbs(0, 0, SMALLEST_LEGIBLE);
  view.moveTo(
    centred(canvas.clientWidth, whole.width, part.x + part.width / 2 - whole.x),
    Math.max(centred(canvas.clientHeight, whole.height, part.y + part.height / 2 - whole.y), withTitleInView),
  );
  fitted = position();
}

function showToolbar() {
  const press = (selector, pressed) => document.querySelector(selector).setAttribute("aria-pressed", pressed);
  press("[data-set=view][value=entities]", param("view") === "entities");
  press("[data-set=view][value=documents]", param("view") !== "entities");
  press("#focus", isFocused());
  press("#collapse", param("fields") === "off");
}

// The server leaves empty the cards that are on the sheet already.
picture.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["Nestwise-Cards"] = sheet.firstElementChild?.dataset.cards ?? "";
});

picture.addEventListener("htmx:afterSwap", () => {
  const drawing = picture.querySelector("[data-drawing]");
  const refit = isUntouched() || focus !== drawing.dataset.focus;
  const focused = sheet.contains(document.activeElement) && document.activeElement.getAttribute("href");
  focus = drawing.dataset.focus;
  redraw(sheet, drawing.firstElementChild);
  if (focused) sheet.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  if (refit) frame();
  markSelection();
  showToolbar();
});

for (const name of ["htmx:responseError", "htmx:sendError"]) {
  picture.addEventListener(name, ({ detail }) => {
    const retry = () => htmx.trigger(picture, "redraw");
    if (!document.querySelector("form[data-unsaved]")) notify(`The diagram is out of date. ${explain(detail.xhr)}`, { fault: true, retry });
  });
}

document.body.addEventListener("filtered", () => {
  fitted = null;
  showToolbar();
});
document.body.addEventListener("selected", () => {
  if (focus && param("select")) htmx.trigger(picture, "redraw");
  else if (!focus && isUntouched()) frame();
});
new ResizeObserver(() => isUntouched() && frame()).observe(canvas);

document.querySelector(".stage").addEventListener("click", ({ target }) => {
  if (target.id === "fit") fit();
  if (target.id === "focus") go({ focus: isFocused() ? "off" : "on" });
  if (target.id === "collapse") go({ fields: param("fields") === "off" ? "" : "off" });
  if (target.dataset.zoom) view.zoomTo(canvas.clientWidth / 2, canvas.clientHeight / 2, Number(target.dataset.zoom));
  if ("redraw" in target.dataset) htmx.trigger(picture, "redraw");
});

let press = null;

canvas.addEventListener("pointerdown", (event) => {
  const from = relates(event) && event.pointerType !== "touch" ? entityAt(event.target) : null;
  press = event.button ? null : { x: event.clientX, y: event.clientY, target: event.target, from, moved: false };
  // Panning keeps the browser from moving the focus, and so from saving what was typed.
  canvas.focus({ preventScroll: true });
});

addEventListener("pointermove", (event) => {
  if (!press) return;
  press.moved ||= Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_PIXELS;
  if (!press.from || !press.moved) return;
  const { left, top } = canvas.getBoundingClientRect();
  const ends = { x1: press.x - left, y1: press.y - top, x2: event.clientX - left, y2: event.clientY - top };
  for (const [name, value] of Object.entries(ends)) thread.setAttribute(name, value);
  canvas.classList.add("relating");
});

addEventListener("pointerup", (event) => {
  const ended = press;
  press = null;
  canvas.classList.remove("relating");
  if (!ended) return;
  const to = entityAt(event.target);
  if (!ended.moved) afterSaves(() => go({ select: ended.target.closest("[data-element]")?.dataset.element ?? "" }));
  else if (ended.from && to && to !== ended.from) {
    afterSaves(() => go({ new: "relationship", parent: ended.from.dataset.element, child: to.dataset.element }));
  }
});

// A pointer has already selected on release; the titles' links are for the keyboard.
canvas.addEventListener("click", (event) => event.detail && event.preventDefault());
canvas.addEventListener("dragstart", (event) => event.preventDefault());

sheet.addEventListener("focusin", ({ target }) => {
  const [part, room] = [target, canvas].map((node) => node.getBoundingClientRect());
  const hidden = part.left < room.left || part.right > room.right || part.top < room.top + TOOLBAR || part.bottom > room.bottom;
  if (hidden && !press) view.moveBy(room.x + room.width / 2 - part.x, room.y + room.height / 2 - part.y, false);
});

showToolbar();
