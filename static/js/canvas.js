// Loads the diagram for the address, frames it, and works the toolbar.
import { go, param } from "./address.js";
import { pick, picked, restore, sheetUrl } from "./cards.js";
import { enter } from "./gestures.js";
import { explain, notify } from "./notices.js";
import { send } from "./outbox.js";
import { redraw } from "./redraw.js";
import { markSelection } from "./selection.js";
import { followCard, newNote } from "./typing.js";
import { canvas, closeUp, fit, isAllInView, isUntouched, letter, picture, reveal, setBounds, shape, sheet, zoom, zoomBy } from "./viewport.js";

// Below these, a diagram starts at its focus, or at the selection, instead of whole.
const SMALLEST_FOCUS = 0.33;
const SMALLEST_WHOLE = 0.25;

const reload = () => htmx.trigger(picture, "redraw");
const partFor = (element) => sheet.querySelector(`[data-element="${CSS.escape(element ?? "")}"]`);
// The address is ahead of the drawing while that loads.
const isFocused = () => (param("focus") ? param("focus") === "on" : Boolean(sheet.dataset.focus));

// Set when the selection has changed, so that the next drawing shows it.
let isFollowing = true;
let wantsFit = true;
let drawnFor = shape();

function frame() {
  fit();
  const { focus } = sheet.dataset;
  const lit = focus ? sheet.querySelector(`[data-entity="${CSS.escape(focus)}"]`) : partFor(param("select"));
  if (lit && zoom() < (focus ? SMALLEST_FOCUS : SMALLEST_WHOLE)) closeUp(lit);
}

function showToolbar() {
  const press = (selector, pressed) => document.querySelector(selector).setAttribute("aria-pressed", pressed);
  press("[data-set=view][value=entities]", param("view") === "entities");
  press("[data-set=view][value=documents]", param("view") !== "entities");
  press("#focus", isFocused());
  press("#collapse", param("fields") === "off");
}

picture.addEventListener("htmx:configRequest", ({ detail }) => {
  // The server leaves empty the cards that are on the sheet already.
  detail.headers["Nestwise-Cards"] = sheet.firstElementChild?.dataset.cards ?? "";
  detail.parameters.shape = drawnFor = shape();
  if (isFollowing) detail.parameters.follow = "on";
});

picture.addEventListener("htmx:afterSwap", () => {
  const drawing = picture.querySelector("[data-drawing]");
  const { query, focus, area } = drawing.dataset;
  const isSameSheet = sheet.dataset.query === query;
  const [active, cards] = [sheet.contains(document.activeElement) && document.activeElement, sheet.querySelectorAll("[data-card]").length];
  const activeCard = active && active.closest("[data-card]")?.dataset.card;
  const bounds = redraw(sheet, drawing.firstElementChild, { isSameSheet });
  setBounds(bounds);
  restore({ isSameSheet });
  Object.assign(sheet.dataset, { query, focus });
  if (active && !active.isConnected) (sheet.querySelector(`[data-card="${CSS.escape(activeCard)}"] :is(a, [tabindex])`) ?? canvas).focus({ preventScroll: true });
  // An edit leaves the view alone, unless nobody has touched it and the drawing has outgrown it.
  const hasOutgrown = bounds && isUntouched() && (!isAllInView() || cards !== sheet.querySelectorAll("[data-card]").length);
  if (wantsFit || !isSameSheet || hasOutgrown) frame();
  else if (isFollowing && partFor(param("select"))) reveal(partFor(param("select")));
  const hasLeftArea = isFollowing && area && area !== param("area");
  wantsFit = isFollowing = false;
  if (hasLeftArea) go({ area });
  letter({ afresh: true });
  followCard();
  markSelection();
  showToolbar();
  document.getElementById("png-warning").hidden = !("tooLargeForPng" in drawing.dataset);
  for (const link of document.querySelectorAll("[data-download]")) link.href = `${link.dataset.download}&${query}`;
});

for (const name of ["htmx:responseError", "htmx:sendError"]) {
  picture.addEventListener(name, ({ detail }) => {
    if (!document.querySelector("[data-unsaved]")) notify(`The diagram is out of date. ${explain(detail.xhr)}`, { fault: true, retry: reload });
  });
}

document.body.addEventListener("filtered", showToolbar);
document.body.addEventListener("selected", () => {
  const part = partFor(param("select"));
  const isLarge = picture.querySelector("[data-drawing][data-chooses]");
  if (!picked.has(part?.closest("[data-card]")?.dataset.card)) pick([]);
  if (param("new")) return;
  // A focus goes with the selection, and so does the choice of what to show of a large design.
  if (isLarge || (param("select") && (sheet.dataset.focus || !part))) {
    isFollowing = true;
    reload();
  } else if (part && !canvas.matches(":hover")) {
    if (isUntouched()) frame();
    else reveal(part);
  }
});

new ResizeObserver(() => {
  if (shape() !== drawnFor && canvas.clientWidth) reload();
  else if (isUntouched()) frame();
}).observe(canvas);

async function tidy() {
  if (!(await send(sheetUrl("tidy"), {}, { from: picture, what: "Tidying the diagram" }))) return;
  wantsFit = true;
  reload();
}

// Beside the selected card, which the note then belongs with.
function addNote() {
  const { left, top, right, bottom } = canvas.getBoundingClientRect();
  const card = partFor(param("select"))?.closest("[data-card]")?.querySelector(".dg-frame").getBoundingClientRect();
  const isInView = card && card.right > left && card.right < right && card.top > top && card.top < bottom;
  newNote(isInView ? { clientX: card.right + 4, clientY: card.top } : { clientX: left + 24, clientY: top + 90 });
}

const ACTIONS = {
  fit,
  tidy,
  note: addNote,
  focus: () => go({ focus: isFocused() ? "off" : "on" }),
  collapse: () => go({ fields: param("fields") === "off" ? "" : "off" }),
  "all-areas": () => enter(""),
  everything: () => enter("", "off"),
  "keep-areas": () => send(canvas.dataset.keepAreas, {}, { from: picture, what: "Keeping the subject areas" }),
};

document.querySelector(".stage").addEventListener("click", ({ target }) => {
  ACTIONS[target.id]?.();
  if (target.dataset.zoom) zoomBy(Number(target.dataset.zoom));
  if ("redraw" in target.dataset) reload();
});

sheet.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && reveal(target));

showToolbar();
