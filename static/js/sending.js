// What every form and button goes through: it is sent once, and if it is not saved the page says so.
import { askWhich } from "./conflicts.js";
import { clearFaults, explain, notify, partOf, recount, statusOf, succeeded } from "./notices.js";
import { newToken, send } from "./outbox.js";

const on = (name, listener, capture) => document.addEventListener(name, listener, capture);
const REPEATABLE = "#undo, #redo";
const PLAIN_FORM_REST_MS = 3000;

// One token for each filling-in of a form. designer/web/saving/once.py carries out each token once.
const tokens = new WeakMap();
// The forms that did not get through, each with the button that sent it.
const failed = new Map();

on("input", ({ target: { form } }) => {
  tokens.delete(form);
  // What was typed is a draft, and so still counts as unsaved.
  if (form?.matches(":not(.editor)")) delete form.dataset.unsaved;
}, true);

on("htmx:configRequest", ({ detail: { elt, headers } }) => {
  // A form that sets values does no harm when it is sent twice.
  if (!elt.matches("form:not([data-autosave])")) return;
  if (!tokens.has(elt)) tokens.set(elt, newToken());
  headers["Nestwise-Once"] = tokens.get(elt);
});

// By the second click of a double click, a fresh form or another button may lie under the pointer.
on("click", (event) => {
  const button = event.target.closest("button");
  const posts = button?.matches("[hx-post]") || (button?.form && button.type === "submit");
  const isRepeat = event.detail > 1 || button?.matches(".htmx-request");
  if (!posts || !isRepeat || button.matches(REPEATABLE)) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

// Sending a plain form again would abandon the first answer, and with it a link or a sign-in.
const resting = new WeakSet();
on("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (resting.has(form)) return event.preventDefault();
  resting.add(form);
  setTimeout(() => resting.delete(form), PLAIN_FORM_REST_MS);
});

on("htmx:beforeRequest", ({ detail: { elt, requestConfig } }) => {
  if (requestConfig.verb === "get") return;
  failed.delete(elt);
  clearFaults();
  offerRetry();
});

// Once a form has gone, its text is held as a draft, and there is nothing to try again.
on("htmx:afterSettle", () => {
  if ([...failed.keys()].every((form) => form.isConnected)) return;
  clearFaults();
  offerRetry();
});

function offerRetry() {
  for (const form of failed.keys()) if (!form.isConnected || !form.matches("[data-unsaved]")) failed.delete(form);
  if (!failed.size) return;
  // htmx sends a button's value, such as a verdict, only when it is clicked.
  const resubmit = ([form, { submitter }]) => (submitter?.isConnected ? submitter.click() : form.requestSubmit());
  const retry = () => [...failed].filter(([form]) => form.isConnected).forEach(resubmit);
  notify(`Not saved. ${[...failed.values()].at(-1).why} What you typed is still here.`, { fault: true, retry });
}

async function settle(prompt, { elt, path, formData }) {
  const pressed = await askWhich(prompt);
  if (pressed?.name === "keep") {
    const values = { keep: pressed.value };
    if (elt.matches("form")) htmx.ajax("post", path, { source: elt, values }).catch(() => {});
    // The button may have been replaced by now.
    else send(path, { ...Object.fromEntries(formData), ...values });
  } else if (pressed) {
    elt.closest("form")?.reset();
    elt.closest("dialog")?.close();
  }
}

// A browser tells of a chosen file only if it differs from the last, which it keeps even after Back.
const forgetFiles = (within) => within.querySelectorAll("input[type=file]").forEach((input) => (input.value = ""));
on("click", ({ target }) => target.matches("input[type=file]") && (target.value = ""));

function report({ xhr, requestConfig }) {
  const { elt, verb, triggeringEvent } = requestConfig;
  if (elt.matches("[data-quiet]")) return;
  if (verb === "get") return document.querySelector("[data-unsaved]") || notify(explain(xhr), { fault: true });
  const prompt = statusOf(xhr) === 409 && partOf(xhr, ".conflict");
  if (prompt) return settle(prompt, requestConfig);
  const isRefused = [400, 404, 409].includes(statusOf(xhr));
  if (isRefused) forgetFiles(elt);
  if (isRefused || !elt.matches("form")) return notify(explain(xhr), { fault: true, unsaved: true });
  elt.dataset.unsaved = "";
  failed.set(elt, { submitter: triggeringEvent?.submitter, why: explain(xhr) });
  offerRetry();
}

// 400 is a refusal in words, and 409 a conflict. 422 is a form with its faults marked, and is swapped in.
on("htmx:beforeSwap", ({ detail }) => {
  if (![400, 409].includes(statusOf(detail.xhr))) return;
  detail.shouldSwap = detail.isError = false;
  report(detail);
});

for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) on(name, ({ detail }) => report(detail));

on("htmx:beforeOnLoad", ({ detail: { elt, xhr } }) => {
  if (!succeeded(xhr) || !elt.matches("form")) return;
  forgetFiles(elt);
  const hadFailed = elt.matches("[data-unsaved]");
  delete elt.dataset.unsaved;
  if (hadFailed && xhr.getResponseHeader("Nestwise-Repeated")) {
    elt.reset();
    notify("That had got through the first time, so it was not done again.");
  }
  recount();
});
