// The import page: gathers files and text, asks for a preview, and tracks what is unticked.
import { notify } from "./notices.js";

const [form, sources, chooser, chosen, pasted, preview] =
  ["import", "sources", "chooser", "chosen", "pasted", "preview"].map((id) => document.getElementById(id));
let files = [];
let typing;
// By name, so that they outlast a new preview.
const unticked = new Set();

function refresh() {
  clearTimeout(typing);
  if (files.length || pasted.value.trim()) return htmx.trigger(sources, "sources-changed");
  htmx.trigger(sources, "htmx:abort");
  preview.replaceChildren();
}

function chip(file) {
  const item = document.createElement("li");
  const remove = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "×" });
  remove.setAttribute("aria-label", `Remove ${file.name}`);
  remove.addEventListener("click", () => {
    choose(files.filter((other) => other !== file));
    chooser.focus();
  });
  item.append(file.name, remove);
  return item;
}

function choose(wanted) {
  const size = wanted.reduce((total, file) => total + file.size, 0);
  if (size > sources.dataset.mostBytes || wanted.length > sources.dataset.mostFiles) {
    const most = `${sources.dataset.mostFiles} files and ${sources.dataset.mostBytes / 1e6} MB`;
    return notify(`The browser imports up to ${most} at a time. For more, run “nestwise infer”.`, { fault: true });
  }
  files = wanted;
  chosen.replaceChildren(...files.map(chip));
  refresh();
}

function add(more) {
  choose([...files.filter((file) => more.every((other) => other.name !== file.name)), ...more]);
}

chooser.addEventListener("change", () => {
  add([...chooser.files]);
  chooser.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", name === "dragover");
    if (name === "drop") add([...event.dataTransfer.files]);
  });
}
pasted.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(refresh, 500);
});
sources.addEventListener("change", ({ target }) => target.name && refresh());

form.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  for (const file of files) formData.append("files", file);
  formData.append("text", new File([pasted.value], "pasted"));
});

const boxes = (kind) => [...preview.querySelectorAll(`[data-choice^="${kind}"]`)];
const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function showTicks() {
  const tally = document.getElementById("tally");
  if (!tally) return;
  for (const box of preview.querySelectorAll("[data-choice]")) {
    const { choice, parent, child } = box.dataset;
    box.disabled = [parent, child].some((name) => name && unticked.has(`entity:${name}`));
    box.checked = !unticked.has(choice) && !box.disabled;
  }
  const [entities, links] = ["entity:", "relationship:"].map((kind) => boxes(kind).filter((box) => box.checked).length);
  tally.textContent = `${counted(entities, "entity", "entities")} and ${counted(links, "relationship", "relationships")}`;
  form.elements.unticked.value = [...unticked].join("\n");
}

const tick = (box, keep) => unticked[keep ? "delete" : "add"](box.dataset.choice);

preview.addEventListener("htmx:afterSwap", showTicks);
preview.addEventListener("change", ({ target }) => {
  if (!target.dataset.choice) return;
  tick(target, target.checked);
  showTicks();
});
preview.addEventListener("click", ({ target }) => {
  const which = target.dataset.tick;
  if (!which) return;
  for (const box of target.closest("section").querySelectorAll("[data-choice]")) {
    if (which !== "declared" || "guessed" in box.dataset) tick(box, which === "all");
  }
  showTicks();
});
