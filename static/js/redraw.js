// Lettering hundreds of cards afresh would freeze the page, so unchanged ones are only moved.
// Gives the drawing's bounds. The sheet's own coordinates are the drawing's, wherever that starts.
export function redraw(sheet, fresh, { isSameSheet }) {
  if (!fresh) return sheet.replaceChildren();
  if (!sheet.firstElementChild) sheet.append(fresh.cloneNode());
  const shown = sheet.firstElementChild;
  const bounds = DOMRect.fromRect(fresh.viewBox.baseVal);
  // Resizing the drawing would letter it afresh too, so after an edit it overflows instead.
  const isResized = !isSameSheet || !shown.firstChild;
  for (const name of ["aria-label", "data-cards", ...(isResized ? ["viewBox", "width", "height"] : [])]) shown.setAttribute(name, fresh.getAttribute(name));
  if (isResized) Object.assign(shown.style, { left: `${bounds.x}px`, top: `${bounds.y}px` });
  const name = ({ dataset }) => `${dataset.drawn} ${dataset.card}`;
  const cards = new Map([...shown.querySelectorAll(":scope > [data-drawn]")].map((card) => [name(card), card]));
  const parts = new Set([...fresh.children].map((part) => {
    const same = cards.get(name(part));
    same?.setAttribute("transform", part.getAttribute("transform"));
    same?.setAttribute("data-area", part.dataset.area ?? "");
    return same ?? part;
  }));
  for (const part of [...shown.children]) if (!parts.has(part)) part.remove();
  let next = shown.firstElementChild;
  for (const part of parts) {
    if (part === next) next = next.nextElementSibling;
    else shown.insertBefore(part, next);
  }
  fresh.remove();
  return bounds;
}
