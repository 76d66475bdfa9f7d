// For the Import tab and From real traffic: gathers files, folders and text, and asks for a preview.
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

export const counted = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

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
  if (most) return notify(`The browser imports up to ${most} at a time. For more, run “${sources.dataset.command}”.`, { fault: true });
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
folderChooser?.addEventListener("change", () => {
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
// Enter in an option asks for a new preview, and does not save the old one.
sources.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input[name]")) return;
  event.preventDefault();
  refresh();
});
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
