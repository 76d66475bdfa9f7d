// What every page needs: requests that report their faults, menus, dialogs and copy buttons.
import { rememberSent } from "./morph.js";
import { clearFaults, explain, notify, statusOf } from "./notices.js";
import "./saving.js";

const dialog = document.getElementById("dialog");
const on = (name, listener) => document.addEventListener(name, listener);

on("htmx:configRequest", ({ detail }) => {
  // The cookie is newer than the page after signing in again in another tab.
  const token = document.cookie.match(/(?:^|; )nestwise_csrf=([^;]+)/)?.[1] ?? document.body.dataset.csrf;
  detail.headers["X-CSRFToken"] = token;
  detail.headers["Nestwise-Quiet"] = "true";
  delete detail.parameters.csrfmiddlewaretoken;
  const form = detail.elt.closest("form");
  if (form) rememberSent(form);
});

// A region marked data-latest drops an answer when it has been asked to load again since.
const outdated = new WeakSet();
on("htmx:trigger", ({ target }) => target.matches("[data-latest]") && outdated.add(target));
on("htmx:beforeSend", ({ target }) => outdated.delete(target));

// 400 is a refusal in words. 422 is a form with its faults marked, and is swapped in as usual.
on("htmx:beforeSwap", ({ detail }) => {
  const isRefused = statusOf(detail.xhr) === 400;
  if (isRefused || outdated.has(detail.requestConfig.elt)) detail.shouldSwap = false;
  if (isRefused) report(detail);
});

function report({ xhr, requestConfig: { elt, verb } }) {
  if (elt.matches("[data-quiet]")) return;
  if (verb === "get" && document.querySelector("form[data-unsaved]")) return;
  const isRefused = statusOf(xhr) === 400;
  for (const file of elt.querySelectorAll("input[type=file]")) if (isRefused) file.value = "";
  const canRetry = verb !== "get" && elt.matches("form") && !isRefused;
  if (!canRetry) return notify(explain(xhr), { fault: true });
  elt.dataset.unsaved = "";
  const retry = () => document.querySelectorAll("form[data-unsaved]").forEach((form) => form.requestSubmit());
  notify(`Not saved. ${explain(xhr)} What you typed is still here.`, { fault: true, retry });
}

for (const name of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) on(name, ({ detail }) => report(detail));

on("htmx:beforeRequest", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") clearFaults();
});

on("design-changed", ({ detail }) => {
  if (detail?.revision) document.body.dataset.revision = detail.revision;
  if (detail?.notice) notify(detail.notice);
});

// Anything swapped into #dialog opens it; an empty answer (204) from inside closes it.
on("htmx:afterSwap", ({ target }) => {
  if (target === dialog && !dialog.open) dialog.showModal();
});
on("htmx:afterRequest", ({ detail }) => {
  if (detail.xhr.status === 204 && dialog.contains(detail.elt)) dialog.close();
});
dialog.addEventListener("close", () => document.body.append(dialog.querySelector("#notices") ?? ""));

on("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-items :is(a, button):not(.menu-form *)")) menu.open = false;
  }
  if (target.closest("[data-close]")) dialog.close();
  const copy = target.closest("[data-copy]");
  if (copy) {
    const source = document.getElementById(copy.dataset.copy);
    try {
      await navigator.clipboard.writeText(source.value ?? source.textContent);
      notify("Copied.");
    } catch {
      if (source.select) source.select();
      else getSelection().selectAllChildren(source);
      notify("The browser does not allow copying here. The text is selected: press Ctrl+C.");
    }
  }
});

on("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// The search lives on the Model tab, which handles the same keys itself.
on("keydown", (event) => {
  const model = !document.getElementById("search") && document.querySelector(".design-name[href]");
  if (!model || event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  location.assign(`${model.pathname}#search`);
});
