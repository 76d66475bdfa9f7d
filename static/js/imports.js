// The import page: gathers files, folders and text, asks for a preview, and tracks what is ticked.
import { chosenFolder, droppedFolder } from "./folders.js";
import { notify } from "./notices.js";

const [form, sources, chooser, folderChooser, chosen, pasted, preview] =
  ["import", "sources", "chooser", "folder-chooser", "chosen", "pasted", "preview"].map((id) => document.getElementById(id));
const [mostBytes, mostFiles, mostInFolders] = ["mostBytes", "mostFiles", "mostInFolders"].map((key) => Number(sources.dataset[key]));
const hidden = new RegExp(`^(?:${sources.dataset.hidden})`);
const suffixes = sources.dataset.suffixes.split(" ");
// Each is a File, or a folder: { name, entries }.
let items = [];
let typing;
// What the user has set, by name, so that it outlasts a new preview.
const ticks = new Map();
const settings = new Map();

const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function refresh() {
  clearTimeout(typing);
  if (items.length || pasted.value.trim()) return htmx.trigger(sources, "sources-changed");
  htmx.trigger(sources, "htmx:abort");
  preview.replaceChildren();
}

function chip(item) {
  const element = document.createElement("li");
  const remove = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "×" });
  remove.setAttribute("aria-label", `Remove ${item.name}`);
  remove.addEventListener("click", () => {
    choose(items.filter((other) => other !== item));
    chooser.focus();
  });
  element.append(item.entries ? `${item.name}/ (${counted(item.entries.length, "file", "files")})` : item.name, remove);
  return element;
}

// Of a file that the server would not read, only the name is sent.
function contents(some) {
  const isRead = (path) => suffixes.some((suffix) => path.toLowerCase().endsWith(suffix)) && !hidden.test(path.split("/").at(-1));
  const inFolders = some.flatMap((item) => item.entries ?? []).map(({ path, file }) => [path, file && isRead(path) ? file : new Blob()]);
  return { files: some.filter((item) => !item.entries), inFolders };
}

function choose(wanted) {
  const { files, inFolders } = contents(wanted);
  const size = [...files, ...inFolders.map(([, file]) => file)].reduce((total, file) => total + file.size, 0);
  const most =
    (size > mostBytes && `${mostBytes / 1e6} MB`) ||
    (files.length > mostFiles && `${counted(mostFiles, "file", "files")} that are not in a folder`) ||
    (inFolders.length > mostInFolders && `${counted(mostInFolders, "file", "files")} in folders`);
  if (most) return notify(`The browser imports up to ${most} at a time. For more, run “nestwise infer”.`, { fault: true });
  items = wanted;
  chosen.replaceChildren(...items.map(chip));
  refresh();
}

function add(more) {
  const empty = more.find((item) => item.entries?.length === 0);
  if (empty) return notify(`The folder ${empty.name} is empty.`, { fault: true });
  choose([...items.filter((item) => more.every((other) => other.name !== item.name)), ...more]);
}

async function drop(transfer) {
  // The items are gone after the first await.
  const reading = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? droppedFolder(entry, hidden, mostInFolders) : item.getAsFile();
  });
  await Promise.all(reading).then(add, () => notify("The browser could not read all of that. Choose it with the button instead.", { fault: true }));
}

chooser.addEventListener("change", () => {
  add([...chooser.files]);
  chooser.value = "";
});
folderChooser.addEventListener("change", () => {
  if (folderChooser.files.length) add([chosenFolder(folderChooser.files, hidden)]);
  folderChooser.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", name === "dragover");
    if (name === "drop") drop(event.dataTransfer);
  });
}
pasted.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(refresh, 500);
});
sources.addEventListener("change", ({ target }) => target.name && refresh());
// After Back, the browser has put the pasted text in again, but not its preview.
addEventListener("pageshow", () => setTimeout(() => preview.firstChild || refresh()));

form.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
  const { files, inFolders } = contents(items);
  for (const file of files) formData.append("files", file);
  formData.append("text", new File([pasted.value], "pasted"));
  if (!inFolders.length) return;
  formData.append("listing", new File([JSON.stringify(inFolders.map(([path, file]) => [path, file.size]))], "listing"));
  formData.append("folders", new File(inFolders.map(([, file]) => file), "folders"));
});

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
