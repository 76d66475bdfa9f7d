// Asks every few seconds what colleagues have done, and tells the page's live parts.
import "./comments.js";
import { showBadges } from "./badges.js";
import { notify } from "./notices.js";
import { resend } from "./outbox.js";

const EVERY_MS = 2000;
const marker = document.getElementById("pulse");
const { body } = document;
let { activity } = marker.dataset;
let stamp = "";
let timer;
let isShutOut = false;
let isCutOff = false;

function apply(pulse) {
  stamp = pulse.stamp ?? "";
  // While a save of our own is under way, its answer brings the news.
  if (pulse.revision > Number(body.dataset.revision) && !document.querySelector("form.htmx-request")) {
    htmx.trigger(body, "design-changed", { revision: pulse.revision });
  }
  if (!pulse.badges) return;
  if (String(pulse.activity) !== activity) htmx.trigger(body, "team-changed", { polled: true });
  activity = String(pulse.activity);
  showBadges(pulse.badges);
  Object.assign(document.getElementById("inbox-count"), { textContent: pulse.inbox, hidden: !pulse.inbox });
  for (const part of document.querySelectorAll("[data-in-review]")) part.hidden = !pulse.inReview;
  for (const part of document.querySelectorAll("[data-not-in-review]")) part.hidden = pulse.inReview;
}

async function poll() {
  clearTimeout(timer);
  if (document.hidden) return;
  try {
    const response = await fetch(`${marker.dataset.url}?seen=${stamp}`, { headers: { "HX-Request": "true" } });
    const lost = { 401: "You are signed out, or your link has ended.", 404: "This design is no longer shared with you." };
    if (lost[response.status] && !isShutOut) notify(`${lost[response.status]} This page has stopped updating.`, { fault: true });
    isShutOut = response.status in lost;
    if (response.ok) apply(await response.json());
    if (response.ok && isCutOff) resend();
    isCutOff = !response.ok;
  } catch {
    isCutOff = true;
    // Offline for now. An edit reports that itself, and the next poll catches up.
  }
  clearTimeout(timer);
  timer = setTimeout(poll, isShutOut ? 5 * EVERY_MS : EVERY_MS);
}

document.addEventListener("visibilitychange", poll);
body.addEventListener("team-changed", ({ detail }) => detail.polled || poll());
poll();
