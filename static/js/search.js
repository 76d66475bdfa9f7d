// Ctrl K, then type; the arrows walk the results and Enter opens one.
import { go } from "./address.js";

const search = document.getElementById("search");
const outline = document.getElementById("outline");
const results = () => [...outline.querySelectorAll("a.entry")];

let shownFor = "";
let openFirst = false;

outline.addEventListener("htmx:afterSwap", ({ detail }) => {
  shownFor = detail.requestConfig.parameters.q;
  if (!openFirst || shownFor !== search.value) return;
  openFirst = false;
  results()[0]?.click();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key?.toLowerCase() === "k" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    search.focus();
    search.select();
  } else if (key === "Enter" && target === search) {
    if (shownFor === search.value) results()[0]?.click();
    else openFirst = true;
  } else if (["ArrowDown", "ArrowUp"].includes(key) && target.matches("#search, #outline a.entry")) {
    event.preventDefault();
    const stops = [search, ...results()];
    stops[stops.indexOf(target) + (key === "ArrowDown" ? 1 : -1)]?.focus();
  }
});

outline.addEventListener("change", ({ target }) => go({ area: target.value, focus: "" }));
