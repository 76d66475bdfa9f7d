// Saves a form on each change, says whether all is saved, and holds navigation until it is.
import { isEdited } from "./morph.js";
import { statusOf } from "./notices.js";

const on = (name, listener, capture) => document.addEventListener(name, listener, capture);
const isWrite = ({ requestConfig }) => requestConfig.verb !== "get";
const hasUnsaved = () => document.querySelector("form[data-unsaved][data-autosave]") !== null;

let underWay = 0;
let failures = 0;
let waiting = [];

export function showState() {
  const label = document.getElementById("saved");
  const unsaved = hasUnsaved();
  if (!label) return;
  label.textContent = underWay ? "Saving…" : unsaved ? "Not saved" : "Saved";
  label.classList.toggle("error", unsaved && !underWay);
}

// Runs `next` once the saves under way are in. If one fails, the user stays to see why.
export function afterSaves(next) {
  if (underWay) waiting.push({ next, failures });
  else next();
}

export function countWrite(xhr) {
  underWay += 1;
  showState();
  // The delay lets htmx start the request that it has queued behind this one.
  xhr.addEventListener("loadend", () => setTimeout(() => {
    underWay -= 1;
    if (!xhr.status || statusOf(xhr) >= 400) failures += 1;
    showState();
    if (underWay) return;
    const ready = waiting;
    waiting = [];
    for (const wish of ready) if (wish.failures === failures) wish.next();
  }));
}

on("htmx:beforeSend", ({ detail }) => isWrite(detail) && countWrite(detail.xhr));

on("htmx:afterSettle", ({ target }) => {
  showState();
  if (!target.matches("form[data-unsaved]")) return;
  for (const fault of target.querySelectorAll(".error, .conflict")) {
    for (let fold = fault.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
  target.querySelector(".error, .conflict")?.scrollIntoView({ block: "nearest" });
});

// Arrow keys change a closed menu at every step. Saving each would drop constraints on the way.
let browsing = null;
const save = (input) => input.form?.matches("[data-autosave]") && input.form.requestSubmit();

on("keydown", ({ target, key }) => {
  if (target.tagName !== "SELECT" || !target.form?.matches("[data-autosave]")) return;
  if (key === "Enter" && isEdited(target.closest(".control"))) save(target);
  browsing = ["Enter", "Tab", " "].includes(key) ? null : target;
});
on("pointerdown", () => (browsing = null));
on("change", ({ target }) => target !== browsing && save(target));
on("focusout", ({ target }) => {
  const control = target.tagName === "SELECT" && target.closest(".control");
  if (control && isEdited(control) && !target.form?.matches(".htmx-request")) save(target);
});

on("keydown", ({ target, key }) => {
  const form = key === "Escape" && target.closest("form[data-autosave]");
  if (!form) return;
  form.reset();
  if (!form.matches("[data-unsaved]")) return;
  delete form.dataset.unsaved;
  htmx.trigger(document.body, "design-changed");
});

export const mayLeave = () => !hasUnsaved() || confirm("What you typed is not saved. Leave it behind?");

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
  afterSaves(() => event.detail.issueRequest(true));
});

addEventListener("beforeunload", (event) => {
  const typing = [...document.querySelectorAll("[data-autosave] .control")].some(isEdited);
  if (typing || hasUnsaved()) event.preventDefault();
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
