// Marks the elements that have unresolved threads, in lists and in diagrams.
const SVG = "http://www.w3.org/2000/svg";
let counts = new Map();

const describe = (count) => `${count} open ${count === 1 ? "thread" : "threads"}`;

function svgNode(name, attributes, text = "") {
  const node = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return node;
}

function drawnBadge(part, count) {
  const shape = part.querySelector(":scope > :is(rect, path)");
  if (!shape) return null;
  const { x, y, width, height } = shape.getBBox();
  const at = shape.matches("path")
    ? shape.getPointAtLength(shape.getTotalLength() / 2)
    : part.matches(".dg-row") ? { x: x - 4, y: y + height / 2 } : { x: x + width - 4, y: y + 2 };
  const badge = svgNode("g", { class: "thread-badge", transform: `translate(${at.x} ${at.y})` });
  badge.append(svgNode("title", {}, describe(count)), svgNode("path", { d: "M0-9a9 9 0 1 1 0 18h-9v-9a9 9 0 0 1 9-9z" }), svgNode("text", { y: 4 }, count));
  return badge;
}

function listedBadge(count) {
  const badge = Object.assign(document.createElement("span"), { className: "thread-badge count", textContent: count, title: describe(count) });
  return Object.assign(badge, { role: "img", ariaLabel: describe(count) });
}

function paint() {
  for (const badge of document.querySelectorAll(".thread-badge")) badge.remove();
  for (const [element, [own, within]] of counts) {
    const parts = [...document.querySelectorAll(`[data-element="${CSS.escape(element)}"]`)];
    for (const part of parts.filter((each) => each instanceof HTMLElement && !each.matches("form, section, aside, div"))) {
      part.append(listedBadge(within));
    }
    // An element may be drawn several times. Its box or line speaks for it before any row does.
    const drawn = [".dg-box", ".dg-arrow", ".dg-row"].map((kind) => parts.find((part) => part.matches(kind))).find(Boolean);
    if (drawn && own) drawn.append(drawnBadge(drawn, own) ?? "");
  }
}

export function showBadges(fresh) {
  counts = new Map(Object.entries(fresh));
  paint();
}

// A click on a badge selects its element as usual, and then goes on to the discussion.
let wanted = false;
document.addEventListener("click", ({ target }) => {
  wanted = Boolean(target.closest(".thread-badge"));
  if (wanted) document.querySelector(".inspected .discussion")?.scrollIntoView();
}, true);
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (wanted && target.closest(".inspected")) document.querySelector(".inspected .discussion")?.scrollIntoView();
});
for (const name of ["keydown", "wheel", "touchmove"]) document.addEventListener(name, () => (wanted = false), { passive: true });

// A morph would match the server's nodes against the badges, so they come off first.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap) for (const badge of detail.target.querySelectorAll(".thread-badge")) badge.remove();
});
for (const name of ["htmx:afterSettle", "htmx:afterRequest"]) document.addEventListener(name, () => counts.size && paint());
