// Keys and the wheel scroll the page, and leave alone the control that happens to have the focus.
const LINE = 40; // pixels
const ARROWS = { ArrowUp: [0, -LINE], ArrowDown: [0, LINE], ArrowLeft: [-LINE, 0], ArrowRight: [LINE, 0] };
const root = document.documentElement;

// A click or a typed answer leaves the focus on a control. Only who moves it there means to work it by keys.
let steering = true;
export const isSteering = () => steering;
export const setSteering = (value) => (steering = value);

export const isZoomed = () => visualViewport.scale > 1.01;
export const canScroll = () => isZoomed() || root.scrollHeight > root.clientHeight;

function distance({ key, shiftKey, target }) {
  const page = visualViewport.height - LINE;
  const far = { PageUp: -page, PageDown: page, Home: -root.scrollHeight, End: root.scrollHeight }[key];
  if (far) return [0, far];
  if (steering || (target.type === "range" && ARROWS[key]?.[0])) return null;
  return key === " " ? [0, shiftKey ? -page : page] : ARROWS[key];
}

document.addEventListener("pointerdown", () => setSteering(false), { capture: true });
document.addEventListener("keydown", (event) => {
  if (event.key === "Tab") setSteering(true);
  if (event.defaultPrevented || event.altKey || !event.target.matches("select, [type=radio], [type=range]")) return;
  const by = distance(event);
  if (by) {
    event.preventDefault();
    scrollBy(...by);
  }
});
// Some browsers turn a focused menu or slider with the wheel.
document.addEventListener("wheel", ({ target }) => target.matches("select, [type=range]") && target.blur(), { passive: true });
