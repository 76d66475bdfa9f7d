// Messages at the foot of the page. A fault stays until it is dismissed or mended.
const tray = document.getElementById("notices");
const lingerMs = (text) => Math.max(6000, 110 * text.length);

export const made = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

export function button(label, action) {
  const element = made("button", { type: "button", className: "small" }, label);
  element.addEventListener("click", action);
  return element;
}

export function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// saving.js keeps the bar's word in step with what is marked data-unsaved.
export const recount = () => document.dispatchEvent(new Event("recount"));

export function dismiss(notice) {
  notice?.remove();
  recount();
}

// An open dialog makes the rest of the page inert, so the tray moves into it.
export function reachableTray() {
  const parent = document.querySelector("#dialog[open]") ?? document.body;
  if (tray.parentElement !== parent) parent.append(tray);
  return tray;
}

function finish(notice) {
  if (notice.matches(".error")) notice.append(button("Dismiss", () => dismiss(notice)));
  else setTimeout(() => notice.remove(), lingerMs(notice.textContent));
}

export const clearFaults = () => dismiss(tray.querySelector(".notice.error"));

// A fault replaces a fault, and news replaces news. `unsaved` says that an edit was not made.
export function notify(text, { fault = false, retry = null, unsaved = false } = {}) {
  // The offer to try a save again matters more than any other fault.
  if (fault && !retry && tray.querySelector("[data-retry]")) return;
  const notice = made("div", { className: fault ? "notice error" : "notice" }, made("span", {}, text));
  notice.toggleAttribute("data-retry", Boolean(retry));
  notice.toggleAttribute("data-unsaved", unsaved);
  if (retry) notice.append(button("Try again", retry));
  finish(notice);
  for (const old of tray.querySelectorAll(fault ? ".notice.error" : ".notice:not(.error)")) old.remove();
  reachableTray().append(notice);
  recount();
}

export async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    notify("Copied.");
  } catch {
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    notify("The browser does not allow copying here. The text is selected: press Ctrl+C.");
  }
}

// The server sends a refusal of what was typed as a 200, to keep it out of the console.
export const statusOf = (xhr) => Number(xhr.getResponseHeader("Nestwise-Status") ?? xhr.status);
export const succeeded = (xhr) => statusOf(xhr) >= 200 && statusOf(xhr) < 300;
export const partOf = (xhr, selector) => new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector(selector);

export function explain(xhr) {
  if (!xhr.status) return "Nestwise cannot be reached. Check the connection, and that the server is running.";
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  if (statusOf(xhr) === 422) return partOf(xhr, ".error")?.textContent ?? "It was refused.";
  if (xhr.status === 404) return "This no longer exists, or is no longer shared with you.";
  return `The server ran into a fault (${statusOf(xhr)}).`;
}

[...tray.children].forEach(finish);
