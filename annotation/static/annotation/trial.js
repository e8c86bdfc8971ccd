// What every trial shares: the browser's clock, Enter to go on, and an answer that stays as it was sent.
import "./scrolling.js";

document.documentElement.classList.add("script");

const form = document.querySelector("form");
const task = document.getElementById("task");
const clock = form.elements.browser_ms;
const before = Number(clock.value); // spent on this trial before an answer was refused
const shown = performance.now();

const isPlainKey = (event) => !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
export const isAnswerKey = (event) => isPlainKey(event) && !task.inert;

form.addEventListener("submit", () => {
  // The server keeps the first answer that reaches it, so a change made while waiting would be shown and lost.
  // The button stays, to send the same answer again.
  if (!task.inert) clock.value = before + Math.round(performance.now() - shown);
  task.inert = true;
});

// A double click sends the answer once, as does an Enter that is held down.
form.addEventListener("click", (event) => task.inert && event.detail > 1 && event.preventDefault());

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.defaultPrevented && (event.repeat || !event.target.closest("a, button"))) {
    event.preventDefault();
    if (isPlainKey(event)) form.requestSubmit();
  } else if (/^\d$/.test(event.key) && isAnswerKey(event) && !event.target.matches(".rated")) {
    // The digit then lands in that box: the one beside the slider that was clicked, or the first empty one.
    const beside = event.target.closest(".slider")?.querySelector(".rated");
    const box = beside ?? [...form.querySelectorAll(".rated")].find((one) => !one.value);
    box?.focus();
    box?.select();
  }
});

// Back leads to the trial that is due: not to a page kept in memory, nor to a refused form's second sending.
history.replaceState(null, "");
addEventListener("pageshow", (event) => event.persisted && location.reload());
