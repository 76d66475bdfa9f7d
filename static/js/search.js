// Ctrl K, then type; the arrows walk the results and Enter opens one.
import { go } from "./address.js";

const search = document.getElementById("search");
const outline = document.getElementById("outline");
const results = () => [...outline.querySelectorAll("a.entry")];

let shownFor = "";
// Keys that were pressed before the results of what was typed had come.
let early = [];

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

outline.addEventListener("change", ({ target }) => go({ area: target.value, focus: "" }));
