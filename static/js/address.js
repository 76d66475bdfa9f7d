// The address holds what is selected and how it is shown. Regions marked data-follow load by it.
import { afterSaves, mayLeave } from "./saving.js";

const SELECTION = ["select", "new", "parent", "child"];

export const param = (name) => new URLSearchParams(location.search).get(name);

// Fires "selected" or "filtered" on the body. An empty value removes its key.
export function go(changes, { replace = false } = {}) {
  const selects = SELECTION.some((key) => key in changes);
  if (selects && !replace && !mayLeave()) return;
  const query = new URLSearchParams(location.search);
  if (selects) SELECTION.forEach((key) => query.delete(key));
  for (const [key, value] of Object.entries(changes)) {
    if (value) query.set(key, value);
    else query.delete(key);
  }
  history[replace || !selects ? "replaceState" : "pushState"](null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
  htmx.trigger(document.body, selects ? "selected" : "filtered");
}

addEventListener("popstate", () => ["selected", "filtered"].forEach((name) => htmx.trigger(document.body, name)));

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches("[data-follow]")) return;
  for (const [key, value] of new URLSearchParams(location.search)) detail.parameters[key] = value;
});

document.addEventListener("click", (event) => {
  const setter = event.target.closest("[data-set]");
  if (setter) return go({ [setter.dataset.set]: setter.value });
  const link = event.target.closest("a");
  if (link?.matches("[data-follow]")) {
    link.dataset.address ??= link.getAttribute("href");
    const query = new URLSearchParams(location.search);
    query.delete(link.dataset.own); // What the link itself decides, whatever the address still says.
    link.href = `${link.dataset.address}&${query}`;
  }
  const href = link?.getAttribute("href");
  if (!href?.startsWith("?") || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  afterSaves(() => go(Object.fromEntries(new URLSearchParams(href))));
});

document.addEventListener("change", ({ target }) => {
  const name = target.closest("[data-param]")?.dataset.param;
  if (name) go({ [name]: target.value });
});
