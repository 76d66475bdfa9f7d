// A page shows before its modules have arrived. What is pressed meanwhile waits for htmx: else a
// button or a selection would do nothing, and a form would reload the page and lose its text.
{
  const waiting = new Map();
  const started = new AbortController();
  const hold = (name, selector, repeat) => {
    document.addEventListener(name, (event) => {
      const element = event.target.closest(selector);
      if (!element) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      waiting.set(element, () => repeat(element, event));
    }, { capture: true, signal: started.signal });
  };
  hold("click", 'button:is([hx-get], [hx-post]), a[href^="?"]', (pressed) => pressed.click());
  hold("submit", "form:is([hx-get], [hx-post])", (form, { submitter }) => form.requestSubmit(submitter));
  document.addEventListener("htmx:load", () => {
    started.abort();
    for (const repeat of waiting.values()) repeat();
  }, { once: true });
}
