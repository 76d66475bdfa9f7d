// A comment or a verdict's note that is not sent yet comes back after leaving the page, in this tab.
import { statusOf } from "./notices.js";

const BOXES = "[data-draft] textarea";
const keyOf = (form) => ["draft", document.body.dataset.user, form.getAttribute("hx-post"), form.id].join(" ");

function restore() {
  for (const box of document.querySelectorAll(BOXES)) box.value ||= sessionStorage.getItem(keyOf(box.form)) ?? "";
}

document.addEventListener("input", ({ target }) => target.matches(BOXES) && sessionStorage.setItem(keyOf(target.form), target.value));
document.addEventListener("htmx:afterRequest", ({ detail: { elt, xhr } }) => {
  if (statusOf(xhr) === 200 && elt.matches("[data-draft]")) sessionStorage.removeItem(keyOf(elt));
});
document.addEventListener("htmx:afterSettle", restore);
restore();
