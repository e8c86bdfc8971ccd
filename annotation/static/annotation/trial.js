// What every trial shares: the browser's clock, and Enter to go on.
"use strict";
document.documentElement.classList.add("script");

const trialForm = document.querySelector("form");

function isPlainKey(event) {
  return !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
}

{
  const clock = trialForm.elements.browser_ms;
  const before = Number(clock.value); // spent on this trial before an answer was refused
  const shown = performance.now();
  trialForm.addEventListener("submit", () => {
    clock.value = before + Math.round(performance.now() - shown);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.defaultPrevented || event.target.closest("a, button")) return;
    event.preventDefault();
    if (isPlainKey(event)) trialForm.requestSubmit();
  });
}
