// Marks the shortcut that is being pressed, which our Speculation Rules then prefetch.
// A browser would keep that copy for minutes, whatever its caching headers say and whatever the
// visitor changes meanwhile. It drops the copy when the mark goes, so the mark lasts for one tap.

const MARK = "data-minpath-pressed";
const LONGEST_PRESS_MS = 1000;
const LONGEST_LOAD_MS = 10000; // the visitor may have stopped it

export function prefetchOnPress() {
  /** @type {Element | undefined} */
  let pressed;
  let timer = 0;
  const drop = () => pressed?.removeAttribute(MARK);

  /** @param {number} delay */
  function dropAfter(delay) {
    clearTimeout(timer);
    timer = setTimeout(drop, delay);
  }

  /** @param {Event} event */
  const linkOf = (event) =>
    /** @type {Element[]} */ (event.composedPath()).find((element) =>
      element.matches?.("#minpath a[data-prefetch],#minpath-row a[data-prefetch]"),
    );

  /** @param {Event} event */
  function onPress(event) {
    drop();
    const { connection } = /** @type {{connection?: {saveData: boolean}}} */ (navigator);
    pressed = connection?.saveData ? undefined : linkOf(event);
    pressed?.setAttribute(MARK, "");
    if (pressed) dropAfter(LONGEST_PRESS_MS);
  }

  addEventListener("pointerdown", onPress, true);
  addEventListener("click", (event) => {
    if (pressed && linkOf(event) === pressed && !event.defaultPrevented) dropAfter(LONGEST_LOAD_MS);
    else drop();
  });
  for (const type of ["pointercancel", "pagehide"]) addEventListener(type, drop, true);
}
