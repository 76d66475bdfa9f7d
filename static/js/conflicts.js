// Tells the server what the user had on screen when they acted, and asks when that was outdated.
// data-seen on a region is the revision that it shows. designer/web/saving/conflicts.py does the check.
import { made, recount } from "./notices.js";

const { body } = document;
const on = (name, listener, capture) => document.addEventListener(name, listener, capture);
const RECENT = 200;
// The revisions that this page has made are no news to it, even where a region still lags.
const own = [];

if (body.dataset.revision) body.dataset.seen = body.dataset.revision;

export const seenAt = (element) => element?.closest("[data-seen]")?.dataset.seen ?? "";

// "Keep mine" may wait behind another save, whose answer puts a newer prompt in its place.
let kept;
on("click", ({ target }) => target.matches("[name=keep]") && (kept = target.value), true);

on("htmx:configRequest", ({ detail }) => {
  detail.seen = seenAt(detail.elt);
  if (detail.verb === "get") return;
  if (!detail.formData.has("revision")) detail.formData.set("revision", detail.seen);
  if (detail.elt.matches(".editor") && detail.formData.has("keep")) detail.formData.set("keep", kept);
  detail.formData.set("own", own.slice(-RECENT).join(" "));
});

on("htmx:beforeSend", ({ detail: { xhr } }) => xhr.addEventListener("readystatechange", () => {
  if (xhr.readyState !== xhr.DONE) return;
  const revision = JSON.parse(xhr.getResponseHeader("HX-Trigger") ?? "{}")["design-changed"]?.revision;
  if (revision) own.push(revision);
}));

on("htmx:afterSwap", ({ target, detail: { xhr, requestConfig } }) => {
  if (requestConfig?.verb !== "get") return;
  // A dialog carries on from the button that opened it, which may have been out of date.
  const seen = target.matches("dialog") ? requestConfig.seen : xhr.getResponseHeader("Nestwise-Revision");
  if (seen) target.dataset.seen = seen;
});

// Shows the server's prompt. Resolves to the button that was pressed, or to null after Esc.
export function askWhich(prompt) {
  // The heading takes the focus, so that keys meant for the page choose nothing.
  const heading = made("h2", { id: "conflict-title", tabIndex: -1, autofocus: true }, "This has changed meanwhile");
  const dialog = made("dialog", { className: "conflict-dialog" }, heading, prompt);
  dialog.setAttribute("aria-labelledby", heading.id);
  dialog.toggleAttribute("data-unsaved");
  body.append(dialog);
  dialog.showModal();
  recount();
  let pressed = null;
  dialog.addEventListener("click", ({ target }) => (pressed = target.closest("button")) && dialog.close());
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(pressed);
    recount();
  }));
}
