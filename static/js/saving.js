// Saves a form on each change, says whether all is saved, and holds navigation until it is.
import { hasDrafts } from "./drafts.js";
import { isEdited, isMorphing } from "./morph.js";
import { clearFaults, succeeded, unfold } from "./notices.js";
import { hasUnsent } from "./outbox.js";

const on = (name, listener, capture) => document.addEventListener(name, listener, capture);
const isWrite = ({ requestConfig }) => requestConfig.verb !== "get";

// The one mark of a save that failed or was refused: on a form, a notice, a held row or a prompt.
const hasFailed = () => document.querySelector("[data-unsaved]:not(dialog:not([open]) form)") !== null;
const isEditing = () => [...document.querySelectorAll("[data-autosave] .control")].some(isEdited);
const refusedEditors = () => [...document.querySelectorAll("form[data-unsaved][data-autosave]")];

let underWay = 0;
let failures = 0;
let waiting = [];

function showState() {
  const label = document.getElementById("saved");
  if (!label) return;
  const failed = hasFailed();
  const text = underWay ? "Saving…" : failed || hasUnsent() || hasDrafts() || isEditing() ? "Not saved" : "Saved";
  if (label.textContent !== text) label.textContent = text;
  label.classList.toggle("error", failed && !underWay);
}

for (const name of ["recount", "input"]) on(name, showState);
// A form still has its values when it says that it is reset.
on("reset", () => setTimeout(showState));

// Runs `next` once the saves under way are in. If one fails, the user stays to see why.
export function afterSaves(next) {
  if (underWay) waiting.push({ next, failures });
  else next();
}

function countWrite(xhr) {
  underWay += 1;
  showState();
  // The delay lets htmx start the request that it has queued behind this one.
  xhr.addEventListener("loadend", () => setTimeout(() => {
    underWay -= 1;
    if (!succeeded(xhr)) failures += 1;
    showState();
    if (underWay) return;
    const ready = waiting;
    waiting = [];
    for (const wish of ready) if (wish.failures === failures) wish.next();
  }));
}

on("htmx:beforeSend", ({ detail }) => isWrite(detail) && countWrite(detail.xhr));

on("htmx:afterSettle", ({ target }) => {
  if (!target.matches("form[data-unsaved]")) return;
  target.querySelectorAll(".error, .conflict").forEach(unfold);
  target.querySelector(".error, .conflict")?.scrollIntoView({ block: "nearest" });
});

// Arrow keys change a closed menu at every step. Saving each would drop constraints on the way.
let browsing = null;
const save = (input) => !isMorphing && input.form?.matches("[data-autosave]") && input.form.requestSubmit();

on("keydown", ({ target, key }) => {
  if (target.tagName !== "SELECT" || !target.form?.matches("[data-autosave]")) return;
  if (key === "Enter" && isEdited(target.closest(".control"))) save(target);
  browsing = ["Enter", "Tab", " "].includes(key) ? null : target;
});
on("pointerdown", () => (browsing = null));
on("change", ({ target }) => target !== browsing && save(target));
// A menu that was browsed, or a draft that was put back, fires no change.
on("focusout", ({ target }) => {
  const control = target.closest(".control");
  if (control && isEdited(control) && !target.form?.matches(".htmx-request")) save(target);
});

function drop(form) {
  const wasRefused = form.matches("[data-unsaved]");
  delete form.dataset.unsaved;
  form.reset();
  if (wasRefused) clearFaults();
  htmx.trigger(document.body, "design-changed");
}

on("keydown", ({ target, key }) => {
  const form = key === "Escape" && target.closest("form.editor");
  if (form && (form.matches("[data-unsaved]") || [...form.querySelectorAll(".control")].some(isEdited))) drop(form);
});

export function mayLeave() {
  const refused = refusedEditors();
  if (refused.length && !confirm("What you typed is not saved. Leave it behind?")) return false;
  refused.forEach(drop);
  return true;
}

on("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || !underWay || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  afterSaves(() => link.click());
});

// A button acts on what was just typed, so it waits for that to be saved.
on("htmx:confirm", (event) => {
  if (!underWay || event.detail.elt.tagName !== "BUTTON") return;
  event.preventDefault();
  afterSaves(() => event.detail.issueRequest(false));
});

// Drafts and held rows follow the user from page to page, but not out of the tab.
let staysUntil = 0;
const stay = () => (staysUntil = Date.now() + 1000);
on("click", ({ target }) => target.closest("a[href^='/']") && stay());
on("submit", stay);
on("htmx:beforeOnLoad", ({ detail }) => detail.xhr.getResponseHeader("HX-Redirect") && stay());

addEventListener("beforeunload", (event) => {
  const wouldGoWithTheTab = hasUnsent() || hasDrafts() || document.querySelector(".held");
  if (isEditing() || refusedEditors().length || (wouldGoWithTheTab && Date.now() > staysUntil)) event.preventDefault();
});

on("keydown", (event) => {
  const { target, key } = event;
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key.toLowerCase())) return;
  const isTyping = target.matches("textarea, input:not([type=checkbox])") && target.value !== target.defaultValue;
  const button = document.getElementById(event.shiftKey || key === "y" ? "redo" : "undo");
  if (isTyping || !button || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  button.click();
});
