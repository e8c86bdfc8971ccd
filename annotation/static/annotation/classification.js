"use strict";
document.addEventListener("keydown", (event) => {
  const option = /^[1-9]$/.test(event.key) && trialForm.elements.answer[event.key - 1];
  if (option && isPlainKey(event)) {
    option.checked = true;
    option.focus();
  }
});
