// Short messages at the foot of the page. A fault stays until it is dismissed or mended.
const tray = document.getElementById("notices");
const LINGER_MS = 6000;

function addButton(notice, label, action) {
  const button = Object.assign(document.createElement("button"), { textContent: label, className: "small" });
  button.addEventListener("click", () => {
    notice.remove();
    action?.();
  });
  notice.append(button);
}

export function notify(text, { fault = false, retry = null } = {}) {
  // The offer to try a save again matters more than any other fault.
  if (fault && !retry && tray.querySelector("[data-retry]")) return;
  const notice = Object.assign(document.createElement("div"), { className: fault ? "notice error" : "notice" });
  notice.append(Object.assign(document.createElement("span"), { textContent: text }));
  notice.toggleAttribute("data-retry", Boolean(retry));
  if (retry) addButton(notice, "Try again", retry);
  if (fault) addButton(notice, "Dismiss");
  else setTimeout(() => notice.remove(), LINGER_MS);
  // An open dialog makes the rest of the page inert, so the tray moves into it.
  (document.querySelector("dialog[open]") ?? document.body).append(tray);
  tray.replaceChildren(notice);
}

// The server sends a refusal of what was typed as a 200, to keep it out of the console.
export const statusOf = (xhr) => Number(xhr.getResponseHeader("Nestwise-Status") ?? xhr.status);

export function explain(xhr) {
  if (!xhr.status) return "Nestwise cannot be reached. Check the connection, and that the server is running.";
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  if (xhr.status === 404) return "This no longer exists, or is no longer shared with you.";
  return `The server ran into a fault (${statusOf(xhr)}).`;
}

export function clearFaults() {
  tray.querySelector(".error")?.remove();
}

for (const notice of tray.children) {
  if (notice.matches(".error")) addButton(notice, "Dismiss");
  else setTimeout(() => notice.remove(), LINGER_MS);
}
