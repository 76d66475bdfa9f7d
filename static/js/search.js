// Ctrl K, then type; the arrows walk the results and Enter opens one.
import { go } from "./address.js";

const search = document.getElementById("search");
const outline = document.getElementById("outline");
const results = () => [...outline.querySelectorAll("a.entry")];

let shownFor = "";
// Keys that were pressed before the results of what was typed had come.
let early = [];
// A new element, until the outline lists it.
let awaited = null;

function press(key) {
  const stops = [search, ...results()];
  const at = stops.indexOf(document.activeElement);
  if (at < 0) return;
  if (key === "Enter") stops[at || 1]?.click();
  else stops[at + (key === "ArrowDown" ? 1 : -1)]?.focus();
}

outline.addEventListener("htmx:afterSwap", ({ detail }) => {
  shownFor = detail.requestConfig.parameters.q;
  if (shownFor === search.value) early.splice(0).forEach(press);
  const added = awaited && outline.querySelector(`[data-element="${CSS.escape(awaited)}"]`);
  if (!added) return;
  // Only the outline scrolls: on a phone, the page has gone on to the inspector.
  outline.scrollTop += Math.max(0, added.getBoundingClientRect().bottom - outline.getBoundingClientRect().bottom + 8);
  outline.scrollTop -= Math.max(0, outline.getBoundingClientRect().top - added.getBoundingClientRect().top);
  awaited = null;
});
search.addEventListener("input", () => (early = []));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isArrow = ["ArrowDown", "ArrowUp"].includes(key) && target.matches("#search, #outline a.entry");
  if (key?.toLowerCase() === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (isArrow || (key === "Enter" && target === search)) {
    event.preventDefault();
    if (target === search && shownFor !== search.value) early.push(key);
    else press(key);
  }
});

// A result that is being edited stays listed. A new search lists only what it finds.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt !== outline || !search.value) return;
  if (search.value !== shownFor || !outline.querySelector(".selected")) delete detail.parameters.select;
});

// What has just been added need not match. In the capturing phase, before the outline reloads.
document.addEventListener("design-changed", ({ detail }) => {
  if (!detail?.select) return;
  search.value = "";
  awaited = detail.select;
}, true);

outline.addEventListener("change", ({ target }) => go({ area: target.value, focus: "" }));
