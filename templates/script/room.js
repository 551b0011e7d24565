// Finds where the row covers nothing of the site's. It asks what a finger would hit there, so it
// needs no list of banners and menus.

/** @typedef {{left: number, right: number, bottom: number}} Room in the coordinates of client rects */

const CONTROLS = "a,button,input,select,textarea,label,summary,p,[role=button]";
const OVERLAYS = "dialog,[role$=dialog],[role=menu]";
const STEPS_ACROSS = 16;
const STEPS_UP = 4;

/**
 * @param {Element} host the block
 * @param {Room} screen what the visitor sees
 * @param {number} height of the row
 * @param {number} highest how far above the foot of the screen it may stand
 * @param {DOMRect[]} messages which a finger would not hit, but which must be seen
 * @returns {Room | undefined} beside small things, above a bar, or nowhere
 */
export function findRoom(host, screen, height, highest, messages) {
  const width = screen.right - screen.left;
  const content = document.querySelector("main,[role=main]") ?? document.querySelector("h1");
  for (let bottom = screen.bottom; bottom >= screen.bottom - highest; ) {
    let { left, right } = screen;
    let top = bottom;
    const seen = new Set();
    /** @param {DOMRect} box @param {number} y */
    const avoid = (box, y) => {
      top = Math.min(top, box.top, y);
      if (box.right - screen.left < screen.right - box.left) left = Math.max(left, box.right + 4);
      else right = Math.min(right, box.left - 4);
    };
    for (const box of messages) {
      if (box.top < bottom && box.bottom > bottom - height) avoid(box, box.top);
    }
    for (let n = 0; n < STEPS_ACROSS * STEPS_UP; n++) {
      const x = screen.left + (width * ((n % STEPS_ACROSS) + 0.5)) / STEPS_ACROSS;
      const y = bottom - 2 - ((height - 4) * Math.floor(n / STEPS_ACROSS)) / (STEPS_UP - 1);
      const hit = hitAt(host, x, y);
      const box = hit && !seen.has(hit) && obstacle(hit, x, y, content, bottom - height);
      seen.add(hit);
      if (box) avoid(box, y);
    }
    if (right - left > width * 0.7) return { left, right, bottom };
    bottom = top;
  }
}

/** The boxes of visible text that lets taps through. @param {Element[]} pinned */
export const messagesIn = (pinned) =>
  pinned
    .filter((element) => {
      const { pointerEvents, zIndex } = getComputedStyle(element);
      return pointerEvents === "none" && !(+zIndex < 0);
    })
    .flatMap((element) => [element, ...element.querySelectorAll("*")])
    .filter(showsText)
    .map((element) => element.getBoundingClientRect())
    .filter((box) => box.height < innerHeight / 2);

/** Whether an element has text of its own, or is the background of some. @param {Element} element */
const showsText = (element) =>
  element.checkVisibility?.({ checkOpacity: true, checkVisibilityCSS: true }) &&
  [...element.childNodes].some(
    (node) =>
      (node instanceof Text || getComputedStyle(element).backgroundColor !== "rgba(0, 0, 0, 0)") &&
      node.textContent?.trim(),
  );

/** What a finger would hit but for the row. @param {Element} host @param {number} x @param {number} y */
function hitAt(host, x, y) {
  // For a pseudo-element, WebKit lists its element even if that is in our shadow root.
  let hit = document
    .elementsFromPoint(x, y)
    .find((e) => e !== host && !host.shadowRoot?.contains(e));
  while (hit?.shadowRoot) {
    const root = hit.shadowRoot;
    const within = root.elementsFromPoint(x, y).find((element) => root.contains(element));
    if (!within) break;
    hit = within;
  }
  return hit === document.documentElement ? undefined : hit;
}

/**
 * The box of what was hit at a point, unless scrolling would bring it clear of the row.
 * @param {Element} hit @param {number} x @param {number} y
 * @param {Element | null} content what marks the page itself
 * @param {number} rowTop
 * @returns {DOMRect | undefined}
 */
function obstacle(hit, x, y, content, rowTop) {
  const everywhere = new DOMRect(0, 0, innerWidth, innerHeight);
  // It has no box of its own, so it shows something from a closed shadow root.
  if (!hit.getBoundingClientRect().height) return everywhere;
  let box = everywhere; // unless the point is in a box, it is on a dialog's backdrop
  let travel = 0;
  let inner = false;
  let pinned = false;
  for (let /** @type {Element | undefined} */ at = hit; at && !pinned; at = parentOf(at)) {
    const style = getComputedStyle(at);
    const own = at.getBoundingClientRect();
    // A hit is anywhere within a pixel of the point.
    const around = Math.max(own.left - x, x - own.right, own.top - y, y - own.bottom) <= 1;
    if (around && style.pointerEvents !== "none") box = own;
    pinned = style.position === "fixed";
    const floats =
      pinned ||
      (style.position === "sticky" && style.bottom !== "auto") ||
      (style.position === "absolute" && (+style.zIndex > 9 || at.matches(OVERLAYS)));
    // Some applications fix the whole page to the screen, and some fix a picture behind it.
    const isPage = at.contains(content) && !at.matches(OVERLAYS);
    if (floats && !isPage) return +style.zIndex < 0 ? undefined : box;
    if (isPane(at)) {
      inner = true;
      travel += toEnd(at);
    }
  }
  // A page that scrolls as a whole gets room for the row at its end.
  if (!pinned && !inner && pageScrolls()) return;
  const control = hit.closest(CONTROLS)?.getBoundingClientRect();
  if (control && travel < innerHeight / 2 && control.bottom - travel > rowTop + 2) return control;
}

/** @param {Element} element @returns {Element | undefined} */
const parentOf = (element) =>
  element.assignedSlot ??
  element.parentElement ??
  /** @type {ShadowRoot} */ (element.parentNode).host;

/** @param {Element} scroller */
export const toEnd = (scroller) =>
  scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;

/** Whether an element scrolls in the page's stead. @param {Element} element */
export const isPane = (element) =>
  element !== document.documentElement &&
  element.clientHeight > innerHeight / 2 &&
  element.scrollHeight > element.clientHeight + 1 &&
  /auto|scroll/.test(getComputedStyle(element).overflowY) &&
  (element !== document.body || getComputedStyle(document.documentElement).overflowY !== "visible");

/** The body's overflow is the screen's, unless the root has its own. */
function pageScrolls() {
  const root = getComputedStyle(document.documentElement).overflowY;
  return !/hidden|clip/.test(root === "visible" ? getComputedStyle(document.body).overflowY : root);
}

/** Where the page ends, from its top. Content may overflow a body of `height: 100%`. */
export function endOfPage() {
  const { body, documentElement: root } = document;
  const style = getComputedStyle(body);
  let end = body.getBoundingClientRect().bottom + Number.parseFloat(style.marginBottom);
  const spills = style.overflowY === "visible" || getComputedStyle(root).overflowY === "visible";
  for (const child of body.children) {
    const { position, overflowY } = getComputedStyle(child);
    const { top, height } = child.getBoundingClientRect();
    if (position === "fixed" || !(spills || position === "absolute")) continue;
    end = Math.max(end, top + (overflowY === "visible" ? child.scrollHeight : height));
  }
  return Math.round(end + scrollY);
}
