// The second tap of a double tap may land on the next page, and answer it unread. So for a moment, that page
// is covered where the first one fell. This is no module, because it has to run before the page is drawn.
"use strict";
try {
  const COVERED_MS = 500;
  const last = JSON.parse(sessionStorage.getItem("tap"));
  sessionStorage.removeItem("tap");

  if (last) {
    const cover = document.documentElement.appendChild(document.createElement("div"));
    cover.className = "cover";
    Object.assign(cover.style, last);
    let timer;
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(() => cover.remove(), COVERED_MS);
    };
    cover.addEventListener("pointerdown", wait);
    requestAnimationFrame(wait);
  }

  document.addEventListener("click", ({ target, detail, clientX, clientY }) => {
    if (!detail || !target.closest("a, button")) return; // a key's click has no place
    const { offsetLeft, offsetTop, scale } = visualViewport;
    const place = { left: `${(clientX - offsetLeft) * scale}px`, top: `${(clientY - offsetTop) * scale}px` };
    sessionStorage.setItem("tap", JSON.stringify(place));
  });
} catch (error) {
  if (error.name !== "SecurityError") throw error; // a browser that refuses cookies refuses storage too
}
