// Ranking by tap, drag or keyboard. Each card keeps its own <select>, named for the position in which
// the server showed it, so moving a card can't detach a rank from its text.
import { DRAG_AFTER, followDrag } from "./drag.js";
import { canScroll, isSteering, setSteering } from "./scrolling.js";
import { isAnswerKey } from "./trial.js";
import { answerByTyping } from "./typing.js";

const HOLD_MS = 400;
const DOUBLE_TAP_MS = 400;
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

// The 1 on the way to 12 only borrows its rank, so this returns a function that gives it back.
function takeRank(card, rank) {
  const holder = rank && holderOf(rank);
  if (holder) setRank(holder, "");
  setRank(card, rank);
  return () => holder && setRank(holder, rank);
}

function onKey(event) {
  if (!isAnswerKey(event)) return;
  const all = cards();
  const focused = event.target.closest(".card");
  const steered = focused && isSteering();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && (steered || !canScroll())) {
    (focused ? (all[all.indexOf(focused) + step] ?? focused) : all[0]).focus();
    setSteering(true);
  } else if ((steered && event.key === " ") || (focused && event.key === "Enter" && !all.every(rankOf))) {
    toggle(focused);
  } else {
    return;
  }
  event.preventDefault();
}

let moved = false; // a drag that changed the order ends in a click, which must not count as a tap
let lastTap = {};

function onTap(card, { timeStamp }) {
  const isSecond = lastTap.card === card && timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS;
  lastTap = { card, timeStamp };
  if (!moved && !isSecond) toggle(card);
}

function drag(card, down) {
  const before = cards().map((each) => [each, rankOf(each)]);
  const grabbedAt = down.clientY - card.getBoundingClientRect().top;
  const middle = (other) => other.getBoundingClientRect().top + other.offsetHeight / 2;
  const lift = () => card.classList.add("dragged");
  // Where a finger could mean to scroll, it has to rest on the grip first.
  const mustHold = down.pointerType !== "mouse" && canScroll();
  const holding = mustHold ? setTimeout(lift, HOLD_MS) : 0;

  followDrag(down, {
    move({ clientX, clientY }) {
      if (!card.classList.contains("dragged")) {
        if (Math.hypot(clientX - down.clientX, clientY - down.clientY) < DRAG_AFTER) return;
        if (mustHold) return clearTimeout(holding);
        lift();
      }
      card.style.transform = "";
      // The others move round the card: taking it out of the page would end a touch.
      for (let above; (above = card.previousElementSibling) && clientY < middle(above); moved = true) {
        card.after(above);
      }
      for (let below; (below = card.nextElementSibling) && clientY > middle(below); moved = true) {
        card.before(below);
      }
      if (moved) cards().forEach((each, place) => setRank(each, place + 1));
      card.style.transform = `translateY(${clientY - grabbedAt - card.getBoundingClientRect().top}px)`;
    },
    undo() {
      if (!moved) return;
      for (const [each, rank] of before) setRank(list.appendChild(each), rank);
    },
    end() {
      clearTimeout(holding);
      card.classList.remove("dragged");
      card.style.transform = "";
      setTimeout(() => (moved = false));
    },
  });
}

for (const card of cards()) {
  const grip = card.querySelector(".grip");
  card.querySelector("select").hidden = true;
  card.setAttribute("role", "button");
  card.tabIndex = 0;
  setRank(card, rankOf(card));
  card.addEventListener("click", (event) => onTap(card, event));
  card.addEventListener("pointerdown", (event) => {
    if (event.isPrimary && (event.pointerType === "mouse" ? event.button === 0 : event.target === grip)) drag(card, event);
  });
  // Once the card is lifted, the finger neither scrolls nor opens a menu.
  for (const type of ["touchmove", "contextmenu"]) {
    grip.addEventListener(type, (event) => card.matches(".dragged") && event.preventDefault(), { passive: false });
  }
}
document.addEventListener("keydown", onKey, { capture: true });
answerByTyping({
  questions: cards,
  keys: cards().map((_, place) => String(place + 1)),
  answer: takeRank,
  isAnswered: rankOf,
  focus: (card) => card.focus(),
});
