// The import page: tracks what is ticked in the preview.
import { counted } from "./sources.js";

const [form, preview] = ["import", "preview"].map((id) => document.getElementById(id));
// What the user has set, by name, so that it outlasts a new preview.
const ticks = new Map();
const settings = new Map();

const boxes = (kind) => [...preview.querySelectorAll(`[data-choice^="${kind}"]`)];

function showTicks() {
  const tally = document.getElementById("tally");
  if (!tally) return;
  for (const box of preview.querySelectorAll("[data-choice]")) {
    const { choice, parent, child } = box.dataset;
    box.disabled = [parent, child].some((name) => name && ticks.get(`entity:${name}`) === false);
    box.checked = (ticks.get(choice) ?? box.defaultChecked) && !box.disabled;
  }
  const ticked = (kind) => boxes(kind).filter((box) => box.checked).map((box) => box.dataset.choice.slice(kind.length));
  tally.textContent = `${counted(ticked("entity:").length, "entity", "entities")} and ${counted(ticked("relationship:").length, "relationship", "relationships")}`;
  form.elements.unticked.value = [...ticks.keys()].filter((choice) => !ticks.get(choice)).join("\n");
  form.elements.enums.value = ticked("enum:").join("\n");
}

preview.addEventListener("htmx:afterSwap", () => {
  for (const control of preview.querySelectorAll("[name]")) control.value = settings.get(control.name) ?? control.value;
  showTicks();
});
for (const name of ["input", "change"]) {
  preview.addEventListener(name, ({ target }) => {
    if (target.name) settings.set(target.name, target.value);
    if (!target.dataset.choice) return;
    ticks.set(target.dataset.choice, target.checked);
    showTicks();
  });
}
preview.addEventListener("click", ({ target }) => {
  const which = target.dataset.tick;
  if (!which) return;
  for (const box of target.closest("section").querySelectorAll("[data-choice]")) {
    if (which !== "declared" || "guessed" in box.dataset) ticks.set(box.dataset.choice, which === "all");
  }
  showTicks();
});
