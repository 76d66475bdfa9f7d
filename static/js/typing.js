// Typing on the canvas: a new entity, field or note, or a new name, in a box at that very place.
import { typeAhead } from "./ahead.js";
import { sheetUrl } from "./cards.js";
import { seenAt, send } from "./outbox.js";
import { canvas, holdStill, picture, reveal, sheet, toSheet } from "./viewport.js";

const saveUrl = (form, element) => `${canvas.dataset.save}?${new URLSearchParams({ form, element })}`;
let open = null;

// `save` gets the text and what `send` needs. `follow` keeps the box open for more, and moves it.
// `onEnter` gets the promise of that save.
function ask({ template, label, text = "", at, draft, save, follow, onEnter, allowsEmpty }) {
  open?.finish();
  const form = document.getElementById(template).content.firstElementChild.cloneNode(true);
  const input = form.querySelector("input, textarea");
  const [revision, opener] = [seenAt(picture), document.activeElement.getAttribute("href")];
  Object.assign(input, { defaultValue: text, placeholder: label, ariaLabel: label });
  form.ariaLabel = label;
  form.dataset.draft = `canvas ${draft}`;
  canvas.after(form);

  function moveTo({ clientX, clientY }) {
    const stage = canvas.getBoundingClientRect();
    const within = (wanted, most) => `${Math.max(8, Math.min(wanted, most - 8))}px`;
    form.style.left = within(clientX - stage.left, stage.width - form.offsetWidth);
    form.style.top = within(clientY - stage.top, stage.height - form.offsetHeight);
  }
  function submit() {
    const typed = input.value.trim();
    form.reset();
    return typed !== text && (typed || allowsEmpty) && save(typed, { revision }, { from: picture, what: label });
  }
  function close() {
    open = null;
    const hadFocus = form.contains(document.activeElement);
    form.reset();
    form.remove();
    if (hadFocus) ((opener && sheet.querySelector(`a[href="${CSS.escape(opener)}"]`)) || canvas).focus({ preventScroll: true });
  }
  function finish() {
    const saved = submit();
    close();
    return saved;
  }
  open = { form, finish, follow: () => follow?.() && moveTo(follow()) };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.submitter?.value === "delete") input.value = "";
    const saved = follow && input.value.trim() ? submit() : finish();
    if (saved) onEnter?.(saved);
  });
  form.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") close();
    if (event.key === "Enter" && input.tagName === "TEXTAREA" && (event.ctrlKey || event.metaKey)) finish();
  });
  // Safari gives a button no focus, and going to another window is no sign of having finished.
  form.addEventListener("mousedown", (event) => event.target.matches("button") && event.preventDefault());
  form.addEventListener("focusout", ({ relatedTarget }) => {
    if (open?.form === form && !form.contains(relatedTarget) && document.hasFocus()) finish();
  });
  form.querySelector("[value=delete]")?.toggleAttribute("hidden", !allowsEmpty);
  moveTo(at);
  input.focus({ preventScroll: true });
  if (input.tagName === "INPUT") input.select();
  else input.setSelectionRange(input.value.length, input.value.length);
}

export const followCard = () => open?.follow();
const pointOf = (at) => JSON.stringify(Object.values(toSheet(at)).map(Math.round));
function cornerOf(part) {
  const { left, top } = part.getBoundingClientRect();
  return { clientX: left, clientY: top };
}

export function newEntity(at, area = "") {
  const [url, place] = [sheetUrl("addEntity"), { at: pointOf(at), area }];
  holdStill();
  const save = (name, seen, about) => send(url, { name, ...place, ...seen }, { ...about, typed: "name" });
  ask({ template: "name-box", label: "New entity", at, draft: "entity", save, onEnter: typeAhead });
}

export function newField({ element, name }) {
  function follow() {
    const box = sheet.querySelector(`.dg-box[data-element="${CSS.escape(element)}"]`);
    const frame = [box, box?.closest("[data-card]")].map((part) => part?.querySelector(".dg-frame").getBoundingClientRect()).find((rect) => rect?.width);
    return frame && { clientX: frame.left, clientY: frame.bottom + 4 };
  }
  const save = (typed, seen, about) => send(saveUrl("new-field", element), { name: typed, type: "", required: "on", ...seen }, { ...about, typed: "name" });
  if (follow()) ask({ template: "name-box", label: `New field of ${name}`, at: follow(), draft: `field of ${element}`, save, follow });
}

const stickies = () => [...sheet.querySelectorAll("[data-card]:has(.dg-sticky)")];

// A new note gives way to the cards, which may put it under the toolbar or out of sight.
function revealNextNote() {
  const known = new Set(stickies().map((card) => card.dataset.card));
  const look = () => stickies().filter((card) => !known.has(card.dataset.card)).forEach(reveal);
  picture.addEventListener("htmx:afterSettle", look, { once: true });
}

export function newNote(at) {
  const [url, point] = [sheetUrl("addNote"), pointOf(at)];
  holdStill();
  const save = (text, seen, about) => send(url, { text, at: point, ...seen }, { ...about, typed: "text" }).then((isSaved) => isSaved && revealNextNote());
  ask({ template: "note-box", label: "New note", at, draft: "note", save });
}

const noteUrl = (part) => `${canvas.dataset.saveNote}?${new URLSearchParams({ note: part.closest("[data-card]").dataset.card })}`;
export const deleteNote = (part) => send(noteUrl(part), { text: "" }, { from: picture, what: "Deleting a note" });

// `part` has a data-kind. `at` is where its name is shown.
export function rewrite(part, at = cornerOf(part)) {
  const { kind, name: text, element } = part.dataset;
  if (kind === "note") {
    const url = noteUrl(part);
    const save = (typed, seen, about) => send(url, { text: typed, ...seen }, { ...about, typed: "text" });
    ask({ template: "note-box", label: "Note", text, at: cornerOf(part), draft: url, save, allowsEmpty: true });
  } else if (kind !== "area") {
    const save = (name, seen, about) => send(saveUrl(kind, element), { name, "was-name": JSON.stringify(text), ...seen }, { ...about, typed: "name" });
    ask({ template: "name-box", label: `Name of ${kind} ${text}`, text, at, draft: `name of ${element}`, save });
  }
}

sheet.addEventListener("keydown", (event) => {
  const part = canvas.matches("[data-editable]") && event.target.closest("[data-kind]");
  const isNote = part?.dataset?.kind === "note";
  if (part && (event.key === "F2" || (isNote && event.key === "Enter"))) rewrite(part);
  else if (isNote && ["Delete", "Backspace"].includes(event.key)) deleteNote(part);
  else return;
  event.preventDefault();
});
