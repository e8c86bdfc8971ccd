// Ranking by tap, drag or keyboard. Each card keeps its own <select>, named for the position in which
// the server showed it, so moving a card can't detach a rank from its text.
"use strict";
{
  const DRAG_AFTER = 8; // pixels
  const list = document.querySelector(".cards");
  const cards = () => [...list.children];
  const rankOf = (card) => card.querySelector("select").value;
  const holderOf = (rank) => cards().find((card) => rankOf(card) === String(rank));

  function setRank(card, rank) {
    card.querySelector("select").value = rank;
    card.querySelector(".rank").textContent = rank;
    card.setAttribute("aria-pressed", rank !== "");
  }

  function toggle(card) {
    setRank(card, rankOf(card) ? "" : cards().findIndex((_, place) => !holderOf(place + 1)) + 1);
  }

  function onKey(event) {
    if (!isPlainKey(event)) return;
    const all = cards();
    const focused = event.target.closest(".card");
    const card = focused ?? all[0];
    const place = all.indexOf(card);
    if (/^[1-9]$/.test(event.key) && event.key <= all.length) {
      const holder = holderOf(event.key);
      if (holder) setRank(holder, "");
      setRank(card, event.key);
      (all[place + 1] ?? card).focus();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      (all[place + (focused ? (event.key === "ArrowDown" ? 1 : -1) : 0)] ?? card).focus();
    } else if (focused && (event.key === " " || (event.key === "Enter" && !all.every(rankOf)))) {
      toggle(card);
    } else if (focused && (event.key === "Backspace" || event.key === "Delete")) {
      setRank(card, "");
    } else {
      return;
    }
    event.preventDefault();
  }

  let moved = false; // a drag that changed the order ends in a click, which must not count as a tap

  function drag(card, down) {
    const grabbedAt = down.clientY - card.getBoundingClientRect().top;
    const listening = new AbortController();
    const on = (type, listener) => document.addEventListener(type, listener, { signal: listening.signal });
    const middle = (other) => other.getBoundingClientRect().top + other.offsetHeight / 2;

    on("pointermove", (event) => {
      if (event.pointerId !== down.pointerId) return;
      if (!card.classList.contains("dragged") && Math.abs(event.clientY - down.clientY) < DRAG_AFTER) return;
      card.classList.add("dragged");
      card.style.transform = "";
      // The others move round the card: taking it out of the page would end a touch.
      for (let above; (above = card.previousElementSibling) && event.clientY < middle(above); moved = true) {
        card.after(above);
      }
      for (let below; (below = card.nextElementSibling) && event.clientY > middle(below); moved = true) {
        card.before(below);
      }
      if (moved) cards().forEach((each, place) => setRank(each, place + 1));
      card.style.transform = `translateY(${event.clientY - grabbedAt - card.getBoundingClientRect().top}px)`;
    });
    for (const end of ["pointerup", "pointercancel"]) {
      on(end, () => {
        listening.abort();
        card.classList.remove("dragged");
        card.style.transform = "";
        setTimeout(() => (moved = false));
      });
    }
  }

  for (const card of cards()) {
    card.querySelector("select").hidden = true;
    card.setAttribute("role", "button");
    card.tabIndex = 0;
    setRank(card, rankOf(card));
    card.addEventListener("click", () => moved || toggle(card));
    card.addEventListener("pointerdown", (event) => {
      // A finger drags by the grip alone, so that it can still scroll the page.
      const drags = event.pointerType === "mouse" ? event.button === 0 : event.target.matches(".grip");
      if (drags) drag(card, event);
    });
  }
  document.addEventListener("keydown", onKey, { capture: true });
}
