// Text typed into any form is a draft until the server has taken it. A draft returns to its box
// when that comes back, as after a reload. While the box is gone, the draft is held in view.
import { hold, isHeld, release, shelf } from "./held.js";
import { button, copy, made, notify, recount, succeeded, unfold } from "./notices.js";

const BOXES = "form:is([hx-post], [data-draft]) :is(textarea, input:is([type=text], :not([type])))[name]:not([readonly])";
const on = (name, listener, capture) => document.addEventListener(name, listener, capture);
const drafts = shelf("drafts");
// The boxes that have been on the page, each with the key that it had there.
const known = new WeakMap();

const keyOf = ({ form, name }) => [form.dataset.draft || form.getAttribute("hx-post"), form.getAttribute("id"), name].join(" ");
const boxesIn = (root) => [...root.querySelectorAll(BOXES)];
const shownBoxes = () => boxesIn(document).filter((box) => !box.closest("dialog:not([open])"));
// What an editor's input started from, so that a draft still meets a conflict when it returns.
const startOf = (box) => [...(box.closest(".control")?.querySelectorAll("input[type=hidden]") ?? [])];

function whereabouts() {
  const selection = [...new URLSearchParams(location.search)].filter(([key]) => ["select", "new"].includes(key));
  return location.pathname + (selection.length ? `?${new URLSearchParams(selection)}` : "");
}

function titleOf(box) {
  const label = box.ariaLabel ?? box.labels[0]?.firstChild.textContent ?? box.form.ariaLabel ?? "Text";
  const heading = box.closest("dialog, .inspected, main")?.querySelector("h1, h2")?.firstChild.textContent.trim();
  return heading ? `“${label}” in “${heading}”` : `“${label}”`;
}

function forget(key) {
  if (!drafts.delete(key)) return;
  drafts.store();
  release(key);
}

function note(box) {
  // A refused form comes back with what was typed as its default.
  const isServed = box.value === box.defaultValue && !box.form.matches("[data-unsaved]");
  if (isServed || !box.value.trim()) return forget(keyOf(box));
  drafts.set(keyOf(box), {
    what: titleOf(box),
    address: whereabouts(),
    ...drafts.get(keyOf(box)),
    text: box.value,
    start: startOf(box).map((input) => input.value),
    // A name begun and then walked away from is no loss to nag about. It does wait for its form.
    isSlight: box.tagName === "INPUT" && !box.form.matches("[data-autosave]"),
  });
  drafts.store();
}

function restore(box, { text, start }) {
  if (box.value !== box.defaultValue || box.value === text) return;
  box.value = text;
  startOf(box).forEach((input, index) => (input.value = start[index] ?? input.value));
  unfold(box);
  // Typing on replaces a name, and does not glue another to it.
  if (box.tagName === "INPUT") box.setSelectionRange(0, text.length);
  if (!box.form.matches("[data-autosave]")) return;
  notify("What you typed is back in its box. Leave the box to save it, or press Esc to drop it.");
  if (!document.activeElement.matches("input, textarea, select")) box.focus();
}

function holdDraft(key, { what, text, address }) {
  const box = made("textarea", { value: text, readOnly: true, rows: text.length > 60 ? 3 : 1, ariaLabel: "What you typed" });
  const isAway = address !== whereabouts();
  const first = isAway ? made("a", { href: address, className: "button small" }, "Go back") : button("Copy", () => copy(box));
  const why = isAway ? "It is waiting where you left it." : "Where you typed it is no longer on this page.";
  hold(key, { what, why, box, actions: [first, button("Discard", () => forget(key))] });
}

let lookedAt;

function review() {
  const shown = new Set();
  for (const box of shownBoxes()) {
    const key = keyOf(box);
    shown.add(key);
    if (drafts.has(key)) {
      if (known.get(box) !== key) restore(box, drafts.get(key));
      note(box);
      release(key);
    }
    known.set(box, key);
  }
  // A discussion arrives after the page around it.
  if (document.querySelector(".htmx-request[hx-trigger=load]")) return;
  for (const [key, draft] of drafts) {
    if (shown.has(key)) continue;
    if (draft.isSlight && draft.address !== whereabouts()) release(key);
    else if (!isHeld(key) || lookedAt !== whereabouts()) holdDraft(key, draft);
  }
  lookedAt = whereabouts();
}

export const hasDrafts = () => drafts.size > 0 && shownBoxes().some((box) => drafts.has(keyOf(box)));

on("input", ({ target }) => {
  if (!target.matches(BOXES)) return;
  known.set(target, keyOf(target));
  note(target);
  recount();
});

on("reset", ({ target }) => boxesIn(target).map(keyOf).forEach(forget));

// Closing a dialog gives up its short texts, and Cancel all of them.
on("click", ({ target }) => target.closest("[data-close]")?.closest("form")?.reset(), true);
on("close", ({ target }) => {
  if (target.open) return;
  for (const key of boxesIn(target).map(keyOf)) if (drafts.get(key)?.isSlight) forget(key);
  review();
}, true);

on("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  if (!elt.matches("form")) return;
  const sent = boxesIn(elt).map((box) => [keyOf(box), box.value]);
  // Before htmx acts on the answer, and even if the form has gone by then.
  xhr.addEventListener("readystatechange", () => {
    if (xhr.readyState !== xhr.DONE || !succeeded(xhr)) return;
    for (const [key, text] of sent) if (drafts.get(key)?.text === text) forget(key);
  });
});

for (const name of ["htmx:afterSettle", "htmx:afterRequest"]) on(name, review);
addEventListener("load", review);
// A box that a script has made, as on the diagram, comes with no request.
on("focusin", ({ target }) => target.matches(BOXES) && !known.has(target) && review());
