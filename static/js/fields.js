// Entering fields as fast as one types, and putting them in order.
import { explain, notify, statusOf } from "./notices.js";

// One request at a time, in the order asked for, each with the values of its moment.
let queue = Promise.resolve();

function post(url, values = {}) {
  const sent = queue.then(() => new Promise((resolve) => {
    // A source of its own outlives whatever the inspector shows next.
    const source = Object.assign(document.createElement("div"), { hidden: true });
    source.toggleAttribute("data-quiet");
    source.addEventListener("htmx:afterRequest", ({ detail }) => {
      resolve(detail.xhr);
      source.remove();
    });
    document.body.append(source);
    htmx.ajax("post", url, { source, values, swap: "none" }).catch(() => {});
  }));
  queue = sent;
  return sent;
}

const isSaved = (xhr) => statusOf(xhr) >= 200 && statusOf(xhr) < 300;

function faultOf(xhr) {
  if (statusOf(xhr) !== 422) return explain(xhr);
  return new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector(".error").textContent;
}

function clearFault(form) {
  form.querySelector(".error")?.remove();
  delete form.dataset.unsaved;
}

// The name returns to its input, with the fault beside it, unless the user has moved on.
function handBack({ form, values }, fault) {
  if (!form.isConnected || form.elements.name.value) return notify(`Not added: ${values.name}. ${fault}`, { fault: true });
  form.elements.name.value = values.name;
  form.elements.type.value = values.type;
  form.dataset.unsaved = "";
  form.querySelector(".controls").after(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: fault }));
}

document.addEventListener("input", ({ target }) => target.form?.matches(".editor-new-field") && clearFault(target.form));

const unsent = [];
const resend = () => unsent.splice(0).forEach(addField);

async function addField(entry) {
  const { form, url, values } = entry;
  const xhr = await post(url, values);
  if (isSaved(xhr)) return;
  if (statusOf(xhr) === 422) return handBack(entry, faultOf(xhr));
  unsent.push(entry);
  const names = unsent.map((each) => each.values.name).join(", ");
  notify(`Not added yet: ${names}. ${faultOf(xhr)}`, { fault: true, retry: resend });
}

document.addEventListener("design-changed", resend);
addEventListener("beforeunload", (event) => unsent.length && event.preventDefault());

// The input is cleared at once, so the next name can be typed while this one is being saved.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches(".editor-new-field")) return;
  event.preventDefault();
  event.stopPropagation();
  const values = Object.fromEntries(new FormData(form));
  form.elements.name.focus();
  if (!values.name.trim()) return;
  form.elements.name.value = form.elements.type.value = "";
  clearFault(form);
  resend();
  addField({ form, url: form.getAttribute("hx-post"), values });
}, true);

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.key !== "Enter" || !target.matches(".editor:not([data-autosave]) select")) return;
  event.preventDefault();
  target.form.requestSubmit();
});

async function move(row, query) {
  const xhr = await post(`${row.dataset.move}&${new URLSearchParams(query)}`);
  if (!isSaved(xhr)) notify(faultOf(xhr), { fault: true });
}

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
