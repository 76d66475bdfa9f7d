// Lettering hundreds of cards afresh would freeze the page, so unchanged ones are only moved.
export function redraw(sheet, fresh) {
  const shown = sheet.firstElementChild;
  // Resizing the drawing would letter it afresh too, so it overflows and the sheet has the size.
  for (const side of ["width", "height"]) sheet.style[side] = `${fresh?.getAttribute(side) ?? 0}px`;
  if (!shown || !fresh) return sheet.replaceChildren(fresh ?? "");
  for (const name of ["aria-label", "data-cards"]) shown.setAttribute(name, fresh.getAttribute(name));
  const cards = new Map([...shown.querySelectorAll(":scope > [data-drawn]")].map((card) => [card.dataset.drawn, card]));
  const parts = new Set([...fresh.children].map((part) => {
    const same = cards.get(part.dataset.drawn);
    cards.delete(part.dataset.drawn);
    same?.setAttribute("transform", part.getAttribute("transform"));
    return same ?? part;
  }));
  for (const part of [...shown.children]) if (!parts.has(part)) part.remove();
  let next = shown.firstElementChild;
  for (const part of parts) {
    if (part === next) next = next.nextElementSibling;
    else shown.insertBefore(part, next);
  }
  fresh.remove();
}
