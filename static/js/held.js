// Unsaved work that has no form on the page: it stays in view until it is saved or discarded,
// and in this tab's storage, so that it outlasts a reload or a new sign-in.
import { made, reachableTray, recount, unfold } from "./notices.js";

// A list that belongs to this tab and this user.
export function shelf(name) {
  const key = `${name} ${document.body.dataset.user}`;
  const items = new Map(JSON.parse(sessionStorage.getItem(key) ?? "[]"));
  items.store = () => {
    try {
      sessionStorage.setItem(key, JSON.stringify([...items]));
    } catch {
      // The storage is full. The page still holds the items, and warns before it closes.
    }
  };
  return items;
}

// A page that Back has woken up would write its old lists over the newer ones.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const rows = new Map();

function place({ row, home }) {
  const parent = (home && document.getElementById(home)) || reachableTray();
  if (row.parentElement === parent) return;
  parent.append(row);
  unfold(row);
}

// The row goes into the element with the id `home` whenever that is on the page.
export function hold(key, { what, why, box = "", actions, home }) {
  const heading = made("p", {}, made("strong", {}, `Not saved: ${what}. `), why);
  const row = made("div", { className: "held", role: "alert" }, heading, made("div", { className: "row" }, box, ...actions));
  row.toggleAttribute("data-unsaved");
  rows.get(key)?.row.replaceWith(row);
  rows.set(key, { row, home });
  place(rows.get(key));
  recount();
}

export const isHeld = (key) => rows.has(key);

export function release(key) {
  rows.get(key)?.row.remove();
  rows.delete(key);
  recount();
}

document.addEventListener("htmx:afterSettle", () => {
  rows.forEach(place);
  recount();
});
