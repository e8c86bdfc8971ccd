// Follows one finger, or the mouse, until it lets go.
export const DRAG_AFTER = 8; // pixels

// `undo` is called if the browser scrolls instead, a second finger comes down, or the screen is turned,
// and `release` otherwise. `end` follows either.
export function followDrag(down, { move, undo, release, end }) {
  const listening = new AbortController();
  const on = (type, listener) => document.addEventListener(type, listener, { signal: listening.signal, capture: true });
  const width = document.documentElement.clientWidth;
  const isTurned = () => document.documentElement.clientWidth !== width;

  function finish(undone, event) {
    listening.abort();
    if (undone) undo();
    else release?.(event);
    end?.();
  }

  on("pointermove", (event) => {
    if (isTurned()) finish(true);
    else if (event.pointerId === down.pointerId) move(event);
  });
  on("pointerup", (event) => finish(isTurned(), event));
  on("pointercancel", () => finish(true));
  on("pointerdown", () => finish(true));
}
