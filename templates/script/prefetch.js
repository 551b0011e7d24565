// Marks the shortcut that is being pressed, which our Speculation Rules then prefetch.
// A browser would keep that copy for minutes, whatever its caching headers say and whatever the
// visitor changes meanwhile. It drops the copy when the mark goes, so the mark lasts for one tap.

const MARK = "data-minpath-pressed";
const LINKS = ":is(#minpath,#minpath-row) [data-prefetch]";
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
  function onPress(event) {
    drop();
    const path = /** @type {Element[]} */ (event.composedPath());
    pressed = path.find((link) => link.matches?.(LINKS));
    pressed?.setAttribute(MARK, "");
    dropAfter(LONGEST_PRESS_MS);
  }

  addEventListener("pointerdown", onPress, true);
  addEventListener("click", (event) =>
    pressed && event.composedPath().includes(pressed) ? dropAfter(LONGEST_LOAD_MS) : drop(),
  );
  addEventListener("pointercancel", drop);
  addEventListener("pagehide", drop);
}
