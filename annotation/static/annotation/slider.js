// A slider always has a value, so it only fills in the number beside it, and has no thumb until then.
"use strict";
for (const row of document.querySelectorAll(".slider")) {
  const [slider, number] = row.querySelectorAll("input");
  const follow = () => {
    row.classList.toggle("unset", number.value === "");
    if (number.value !== "") slider.value = number.value.replace(",", ".");
  };
  for (const type of ["input", "pointerup"]) { // a tap on the middle changes nothing, yet is an answer
    slider.addEventListener(type, () => {
      number.value = slider.value;
      follow();
    });
  }
  number.addEventListener("input", follow);
  follow();
}
