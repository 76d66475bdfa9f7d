// The window onto the diagram: pan, zoom, fit, and how much each card says at this zoom.
export const [canvas, sheet, picture] = ["canvas", "sheet", "picture"].map((id) => document.getElementById(id));

const MARGIN = 12;
const TOOLBAR = 44;
const LARGEST_FIT = 1.15;
const SMALLEST = 0.01;
const COMFORTABLE = 0.7;
// From the zoom at which a name is still 11 px: everything, a larger name, names alone, areas alone.
const DETAIL = [[0.7, "full"], [0.55, "fields"], [0.15, "names"], [0, "areas"]];
const NAME_PIXELS = 17;

// Whether a press is the start of something other than a pan.
let isTaken = () => false;
export const takePresses = (test) => (isTaken = test);

const view = panzoom(sheet, {
  minZoom: SMALLEST,
  maxZoom: 4,
  smoothScroll: false,
  zoomDoubleClickSpeed: 1,
  beforeMouseDown: () => isTaken(),
  onTouch: () => false,
  onDoubleClick: () => false,
});
canvas.addEventListener("touchstart", (event) => event.touches.length === 1 && isTaken() && event.stopImmediatePropagation(), true);

let bounds = null;
// Until the user moves the diagram, it keeps fitting itself.
let fitted = null;
const position = () => JSON.stringify(view.getTransform());
export const isUntouched = () => fitted === null || fitted === position();
export const holdStill = () => (fitted = "");
export const zoom = () => view.getTransform().scale;
export const panBy = (x, y) => view.moveBy(x, y, false);
export const zoomBy = (factor) => view.zoomTo(canvas.clientWidth / 2, canvas.clientHeight / 2, factor);

export function toSheet({ clientX, clientY }) {
  const { x, y, scale } = view.getTransform();
  const { left, top } = canvas.getBoundingClientRect();
  return { x: (clientX - left - x) / scale, y: (clientY - top - y) / scale };
}

// The part of the canvas that neither the toolbar nor the hint covers.
function room() {
  const top = Math.max(TOOLBAR, canvas.parentElement.querySelector(".toolbar").offsetHeight + MARGIN);
  const bottom = picture.querySelector(".hint")?.offsetHeight + MARGIN || MARGIN;
  return new DOMRect(MARGIN, top, canvas.clientWidth - 2 * MARGIN, canvas.clientHeight - top - bottom);
}

export function shape() {
  const ratio = canvas.clientWidth / (canvas.clientHeight - 2 * TOOLBAR);
  return ratio < 0.85 ? "tall" : ratio > 1.3 ? "wide" : "square";
}

function show(x, y, scale) {
  view.zoomAbs(0, 0, scale);
  view.moveTo(x, y);
  fitted = position();
  letter();
}

export const setBounds = (box) => (bounds = box);

export function fit() {
  const { x, y, width, height } = room();
  if (!bounds || width <= 0 || height <= 0) return;
  const scale = Math.max(SMALLEST, Math.min(width / bounds.width, height / bounds.height, LARGEST_FIT));
  show(x + width / 2 - (bounds.x + bounds.width / 2) * scale, y + height / 2 - (bounds.y + bounds.height / 2) * scale, scale);
}

export function isAllInView() {
  const { x, y, scale } = view.getTransform();
  const [left, top] = [x + bounds.x * scale, y + bounds.y * scale];
  const slack = 24 * scale;
  return left > -slack && top > -slack && left + bounds.width * scale < canvas.clientWidth + slack && top + bounds.height * scale < canvas.clientHeight + slack;
}

// A part's place in the drawing. One that is hidden at this zoom stands for its card.
export function boxOf(part) {
  const card = part.closest("[data-card]");
  const { x, y, width, height } = (card?.querySelector(".dg-frame") ?? part).getBBox();
  const { e, f } = card?.transform.baseVal[0].matrix ?? { e: 0, f: 0 };
  return new DOMRect(x + e, y + f, width, height);
}

export function closeUp(part) {
  const [box, { x, y, width, height }] = [boxOf(part), room()];
  const top = Math.max(y + height / 2 - (box.y + box.height / 2) * COMFORTABLE, y + MARGIN - box.y * COMFORTABLE);
  show(x + width / 2 - (box.x + box.width / 2) * COMFORTABLE, top, COMFORTABLE);
}

// Pans just far enough to bring the top of the part into view.
export function reveal(part) {
  const [box, within, { x, y, scale }] = [boxOf(part), room(), view.getTransform()];
  const shift = (start, size, low, high) => Math.max(low - start, Math.min(0, high - start - size));
  const across = shift(x + box.x * scale, box.width * scale, within.left, within.right);
  const down = shift(y + box.y * scale, Math.min(box.height * scale, 120), within.top, within.bottom);
  if (across || down) panBy(across, down);
}

// Names grow as the cards shrink, in steps, since each step letters them all afresh.
let lettered = null;
export function letter({ afresh = false } = {}) {
  const step = 1.12 ** Math.floor(Math.log(zoom()) / Math.log(1.12));
  let [, detail] = DETAIL.find(([least]) => zoom() >= least);
  if (detail === "areas" && !sheet.querySelector(".dg-area-poster")) detail = "names";
  if (lettered === `${detail} ${step}` && !afresh) return;
  lettered = `${detail} ${step}`;
  sheet.dataset.detail = detail;
  for (const part of sheet.querySelectorAll("[data-size]")) {
    const wanted = (part.closest(".dg-poster") ? NAME_PIXELS : 13) / part.dataset.size / step;
    const scale = `scale(${Math.min(part.dataset.most, Math.max(wanted, part.closest(".dg-area") ? 1 : 0)).toFixed(3)})`;
    if (part.getAttribute("transform") !== scale) part.setAttribute("transform", scale);
  }
}
view.on("transform", () => letter());
