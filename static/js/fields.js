// Entering fields as fast as one types, and putting them in order.
import { typeAhead } from "./ahead.js";
import { succeeded } from "./notices.js";
import { send } from "./outbox.js";

// The input is cleared at once, so the next name can be typed while this one is being saved.
// A refused name waits in a row below the form: put back in the input, it would run into the next.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".editor-new-field")) return;
  event.preventDefault();
  event.stopPropagation();
  const values = Object.fromEntries(new FormData(form));
  form.elements.name.focus();
  if (!values.name.trim()) return;
  form.elements.name.value = form.elements.type.value = "";
  form.elements.name.dispatchEvent(new Event("input", { bubbles: true }));
  const what = `a new field of ${form.closest(".inspected").querySelector("h2").firstChild.textContent.trim()}`;
  send(form.getAttribute("hx-post"), values, { from: form, what, typed: "name", home: `${form.id}-held` });
}, true);

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  if (!elt.matches(".editor-new-entity") || !elt.contains(document.activeElement)) return;
  typeAhead(new Promise((resolve) => xhr.addEventListener("loadend", () => resolve(succeeded(xhr)))));
});

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.key !== "Enter" || !target.matches(".editor:not([data-autosave]) select")) return;
  event.preventDefault();
  target.form.requestSubmit();
});

const move = (row, query) => send(`${row.dataset.move}&${new URLSearchParams(query)}`, {}, { from: row, what: "the move of a field" });

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-by]")) move(target.closest("[data-move]"), { by: target.dataset.by });
});

let dragged = null;

function siblingUnder({ target }) {
  const row = target.closest?.("[data-move]");
  return row && dragged && row !== dragged && row.closest("ul") === dragged.closest("ul") ? row : null;
}

document.addEventListener("dragstart", ({ target }) => (dragged = target.closest?.("[data-move]")));
document.addEventListener("dragend", () => (dragged = null));
document.addEventListener("dragover", (event) => siblingUnder(event) && event.preventDefault());
document.addEventListener("drop", (event) => {
  const row = siblingUnder(event);
  if (!row) return;
  event.preventDefault();
  move(dragged, { onto: row.dataset.field });
});
