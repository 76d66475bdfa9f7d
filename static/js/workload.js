// Turns the list of operations to the page of the one that is being worked on.
import { go, param } from "./address.js";

const list = document.getElementById("operations");
const rowOf = (id) => (id ? list.querySelector(`[data-element="${CSS.escape(id)}"]`) : null);

// The operation that the next answer must hold, and whether to scroll to it.
let wanted = param("page") ? null : param("select");
let scrolls = true;

// In the capturing phase, so as to be before the list's own request.
document.addEventListener("design-changed", ({ detail }) => {
  const added = detail?.select || detail?.reveal;
  // Sorted by cost, a new rate can move the open operation to another page.
  if (added || rowOf(param("select"))) wanted = added || wanted || param("select");
  scrolls ||= Boolean(added);
}, true);

list.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.elt === list && wanted) detail.parameters.reveal = wanted;
});

function show(row) {
  if (!row) {
    list.scrollTop = 0;
    list.firstElementChild.scrollIntoView({ block: "nearest" });
  } else if (list.scrollHeight > list.clientHeight || wanted !== param("select")) {
    // On a phone the list does not scroll by itself, and the open operation is shown below it.
    row.scrollIntoView({ block: "nearest" });
  }
}

list.addEventListener("htmx:afterSwap", ({ detail }) => {
  if ((detail.requestConfig.parameters.reveal ?? null) !== wanted) return;
  const address = new URL(location);
  const page = list.querySelector("[data-page]")?.dataset.page;
  const hasTurned = Boolean(page) && page !== (param("page") ?? "1");
  if (hasTurned) {
    address.searchParams.set("page", page);
    history.replaceState(null, "", address);
  }
  if (scrolls || hasTurned) show(rowOf(wanted));
  [wanted, scrolls] = [null, false];
});

list.addEventListener("click", ({ target }) => {
  const turner = target.closest("[data-order], [data-turn]");
  if (!turner) return;
  [wanted, scrolls] = [null, true];
  go("order" in turner.dataset ? { order: turner.dataset.order, page: "" } : { page: turner.dataset.turn });
});
