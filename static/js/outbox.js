// Sends the edits that no form waits for, such as a new field or a drag: one at a time, in order.
// One that fails or is refused is held until it is saved or discarded.
import { askWhich, seenAt } from "./conflicts.js";
import { hold, release, shelf } from "./held.js";
import { button, explain, made, notify, partOf, statusOf, succeeded } from "./notices.js";

export { seenAt };

// By token. Each design has its own, since an answer speaks of that design's revisions.
const entries = shelf(`outbox ${location.pathname.match(/^\/d\/[^/]+/)?.[0]}`);
const queued = new Set();
let queue = Promise.resolve();

export const newToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const hasUnsent = () => entries.size > 0;

function post(token, { url, values }) {
  return new Promise((resolve) => {
    // A source of its own outlives whatever the page shows next.
    const source = made("div", { hidden: true });
    source.toggleAttribute("data-quiet");
    source.addEventListener("htmx:afterRequest", ({ detail }) => {
      resolve(detail.xhr);
      source.remove();
    });
    document.body.append(source);
    htmx.ajax("post", url, { source, values, swap: "none", headers: { "Nestwise-Once": token } }).catch(() => {});
  });
}

function forget(token) {
  entries.delete(token);
  entries.store();
  release(token);
}

function show(token) {
  const { what, why, typed, values, home, isRefused } = entries.get(token);
  const retry = () => (isRefused ? enqueue(token) : resend());
  // Without a name, it is no part of a form that it may stand in.
  const box = typed && made(/\n|.{80}/.test(values[typed]) ? "textarea" : "input", { value: values[typed], ariaLabel: "What you typed", readOnly: !isRefused });
  box?.addEventListener("input", () => {
    values[typed] = box.value;
    entries.store();
  });
  box?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || box.tagName !== "INPUT") return;
    event.preventDefault();
    retry();
  });
  const discard = () => {
    forget(token);
    document.dispatchEvent(new CustomEvent("discarded", { detail: values }));
  };
  hold(token, { what, why, box, home, actions: [button("Try again", retry), button("Discard", discard)] });
}

async function attempt(token) {
  const entry = entries.get(token);
  if (!entry) return false;
  const xhr = await post(token, entry);
  const isRefused = [400, 404, 409, 422].includes(statusOf(xhr));
  const prompt = isRefused && partOf(xhr, ".conflict");
  const pressed = prompt && (await askWhich(prompt));
  if (pressed?.name === "keep") {
    entry.values.keep = pressed.value;
    return attempt(token);
  }
  if (succeeded(xhr) || pressed || (isRefused && !entry.typed)) {
    forget(token);
    if (isRefused && !prompt) notify(explain(xhr), { fault: true, unsaved: true });
  } else if (entries.has(token)) {
    Object.assign(entry, { isRefused, why: prompt ? "It has changed meanwhile." : explain(xhr) });
    entries.store();
    show(token);
  }
  return succeeded(xhr);
}

function enqueue(token) {
  if (queued.has(token)) return queue;
  queued.add(token);
  queue = queue.then(() => attempt(token)).finally(() => queued.delete(token));
  return queue;
}

// Safe even if the first try did arrive: the server carries out each token once.
export function resend() {
  for (const [token, { isRefused }] of entries) if (!isRefused) enqueue(token);
}

// Resolves to whether the first try saved it. `from` is in the region that the user acted on,
// `what` names the edit, `typed` is the key of a value that they typed, and `home` is as in `hold`.
export function send(url, values = {}, { from, what = "your last edit", typed, home } = {}) {
  const token = newToken();
  resend();
  entries.set(token, { url, values: { revision: seenAt(from ?? document.body), ...values }, what, typed, home });
  entries.store();
  return enqueue(token);
}

addEventListener("online", resend);
addEventListener("load", () => {
  for (const [token, { why }] of entries) if (why) show(token);
  resend();
});
