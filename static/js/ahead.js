// A quick typist starts on a new entity's fields before its form has arrived. Those keys wait here.
import { hold, release } from "./held.js";
import { button, made } from "./notices.js";
import { newToken } from "./outbox.js";

function enter(text, input) {
  const names = text.split("\n");
  const unfinished = names.pop();
  for (const name of names) {
    input.value = name;
    input.form.requestSubmit();
  }
  input.value = unfinished;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function keep(text) {
  const [key, box] = [newToken(), made("textarea", { value: text, readOnly: true, ariaLabel: "What you typed" })];
  hold(key, { what: "what you typed after the new entity", why: "Its form had not opened.", box, actions: [button("Discard", () => release(key))] });
}

// `saved` resolves to whether the entity was added.
export async function typeAhead(saved) {
  const origin = document.activeElement;
  const box = made("textarea", { className: "visually-hidden", ariaLabel: "Fields of the new entity" });
  box.style.cssText = "position: fixed; top: 0";
  box.addEventListener("blur", ({ relatedTarget }) => queueMicrotask(() => {
    box.remove();
    if (!box.value.trim()) return;
    if (relatedTarget?.matches(".editor-new-field [name=name]")) enter(box.value, relatedTarget);
    else keep(box.value);
  }), { once: true });
  document.body.append(box);
  box.focus({ preventScroll: true });
  if (!(await saved) && document.activeElement === box) (origin.isConnected ? origin : document.getElementById("inspector")).focus({ preventScroll: true });
}
