// Writing comments: sending by keyboard, clearing once sent, and completing @mentions.
import { succeeded } from "./notices.js";

const on = (name, listener) => document.addEventListener(name, listener);
const TYPED_MENTION = /(?:^|[\s(])@([\p{L}\p{N}_.-]*)$/u;

on("htmx:afterRequest", ({ detail: { elt, xhr, requestConfig } }) => {
  if (!succeeded(xhr)) return;
  if (elt.matches("[data-resolves]")) elt.closest(".topic").open = false;
  if (!elt.matches(".composer")) return;
  const [box, sent] = [elt.elements.body, requestConfig.formData.get("body")];
  const revising = elt.closest(".revise");
  if (revising) elt.elements.was.value = sent;
  if (revising && box.value !== sent) return;
  // What was typed while the comment was on its way starts the next one.
  const rest = box.value.startsWith(sent) ? box.value.slice(sent.length).trimStart() : box.value;
  elt.reset();
  if (revising) revising.open = false;
  else box.value = rest;
  box.dispatchEvent(new Event("input", { bubbles: true }));
});

// After "Use theirs", the box goes back to a text that may be out of date.
on("reset", ({ target }) => target.matches(".revise .composer") && htmx.trigger(document.body, "team-changed"));

function suggest(box) {
  box.parentElement.querySelector(".suggestions")?.remove();
  const typed = box.value.slice(0, box.selectionStart).match(TYPED_MENTION)?.[1].toLowerCase();
  if (typed === undefined) return;
  const people = [...box.closest(".discussion").querySelectorAll("datalist option")];
  const matching = people.filter(({ value, text }) => value !== typed && [value, text.toLowerCase()].some((name) => name.startsWith(typed)));
  if (!matching.length) return;
  const list = Object.assign(document.createElement("div"), { className: "row suggestions" });
  for (const { value, text } of matching.slice(0, 5)) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: `@${value}`, title: text });
    button.addEventListener("click", () => {
      box.setRangeText(`${value} `, box.selectionStart - typed.length, box.selectionStart, "end");
      box.focus();
      box.dispatchEvent(new Event("input", { bubbles: true }));
    });
    list.append(button);
  }
  box.after(list);
}

on("input", ({ target }) => target.matches(".composer textarea") && suggest(target));

on("keydown", ({ target, key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches(".composer textarea")) target.form.requestSubmit();
});

// In a review, a click on the diagram opens that element's discussion.
on("click", ({ target }) => {
  const [area, part] = ["[data-discuss]", "svg [data-element]"].map((selector) => target.closest(selector));
  if (!area || !part) return;
  htmx.ajax("get", `${area.dataset.discuss}?aside=1&element=${encodeURIComponent(part.dataset.element)}`, "#dialog");
});
