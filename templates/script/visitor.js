// What the visitor is doing, as far as the row must give way to it.

const AWAY = "minpath-away";
const VISIT_MS = 30 * 60000; // a pause that ends a visit
const KEY_SCROLL_MS = 500; // a scroll this soon after a key is that key's doing

let away = false; // for a browser that refuses storage

/**
 * Whether the visitor has put the row away during this visit, in any tab.
 * @param {boolean} [now] true also notes that the visit goes on
 */
export function isAway(now) {
  away = now ?? away;
  try {
    if (now) localStorage[AWAY] = Date.now();
    away = now !== false && Date.now() - localStorage[AWAY] < VISIT_MS;
    if (!away) delete localStorage[AWAY];
  } catch {}
  return away;
}

/**
 * @param {Element} host
 * @param {(types: string, listener: (event: Event) => void) => void} on
 * @returns {() => boolean} whether they are typing, or going through the page with a keyboard
 */
export function watchTyping(host, on) {
  const view = /** @type {VisualViewport} */ (visualViewport);
  // The focus alone says little: a page may give it to a field, and a field keeps it after use.
  let engaged = false;
  let keyTime = -KEY_SCROLL_MS;
  let [width, height] = [0, 0]; // of the window with no keyboard
  on("pointerup keydown input change scroll", ({ type, timeStamp }) => {
    if (type === "keydown") keyTime = timeStamp;
    engaged = !/change|scroll/.test(type) || timeStamp - keyTime < KEY_SCROLL_MS;
  });
  return () => {
    let focused = document.activeElement;
    if (focused === host) return false;
    while (focused?.shadowRoot?.activeElement) {
      focused = focused.shadowRoot.activeElement;
    }
    // Some browsers shrink the window for a keyboard, and others only what is seen of it.
    const inField = focused?.matches(":read-write");
    height = Math.max(innerHeight, inField && width === innerWidth ? height : 0);
    width = innerWidth;
    // A keyboard changes the shape of what is seen, and zooming does not.
    if (view.height / view.width < (0.75 * height) / width) return true;
    // A router may give the focus to a heading, which is no stop for the Tab key.
    const stops = ":read-write,select,:focus-visible:not([tabindex='-1'],body)";
    return engaged && !!focused?.matches(stops);
  };
}
