// A number key picks from the group that has the focus, or the first, and moves on to the next group.
"use strict";
document.addEventListener("keydown", (event) => {
  const groups = [...document.querySelectorAll("[role=radiogroup]")];
  const group = event.target.closest("[role=radiogroup]") ?? groups[0];
  const option = /^[1-9]$/.test(event.key) && group?.querySelectorAll("input")[event.key - 1];
  if (option && isPlainKey(event)) {
    option.checked = true;
    const next = groups[groups.indexOf(group) + 1];
    (next?.querySelector(":checked") ?? next?.querySelector("input") ?? option).focus();
  }
});
