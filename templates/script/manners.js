// When the row at the foot of the screen shows, and where. The visitor and the site come first.

import { labelFitter } from "./labels.js";
import { endOfPage, findRoom, isPane, messagesIn, toEnd } from "./room.js";
import { isAway, watchTyping } from "./visitor.js";

const DOUBLE_TAP_MS = 400;
const READING_PX = 64; // down, and the row slips away
const RETURNING_PX = 16; // up, and it is back
const MOVING_MS = 400; // for which a row that has to move is gone, so that no tap goes astray

export const FLOATING_STYLE = `\
#minpath-row{container-type:inline-size;pointer-events:auto;border-radius:0;box-shadow:0 0 0 1px #8884,0 0 8px #0002}\
#minpath-row.beside{border-radius:.75em .75em 0 0}\
#minpath-row:not(.raised){padding:0 env(safe-area-inset-right) env(safe-area-inset-bottom) env(safe-area-inset-left)}\
:host::backdrop{display:none!important}\
button{all:unset;align-self:center;display:grid;place-content:center;width:2.75em;height:2.75em;margin-inline-start:-.375em;outline:revert;outline-offset:-3px;touch-action:manipulation}\
button:after{content:"\\d7";font:1.4em/1 Arial,sans-serif}\
.off{opacity:0}\
.off,.off *{pointer-events:none!important}\
#minpath-row.away{justify-content:end;pointer-events:none;background:none;box-shadow:none}\
#minpath-row.away>:not(button){display:none}\
#minpath-row.away button{width:auto;margin:0 .25em;padding:0 .9em;border-radius:.75em .75em 0 0;pointer-events:auto;background:var(--minpath-paper);box-shadow:0 0 0 1px #8886,0 1px 6px #0004}\
.away button:after{content:attr(data-name);font:inherit;font-size:.8125em}`;

/**
 * @param {HTMLElement} host
 * @param {HTMLElement} row
 * @param {(host: string, page: string) => void} style sets declarations for the host, and rules
 * @param {() => void} onHide
 * @param {(types: string, listener: (event: Event) => void) => void} on
 * @param {() => Element[]} pinned the page's fixed and sticky elements
 * @returns {() => void} looks at the page again
 */
export function mindManners(host, row, style, onHide, on, pinned) {
  const view = /** @type {VisualViewport} */ (visualViewport);
  const button = row.appendChild(document.createElement("button"));
  const fit = labelFitter(row);
  const isTyping = watchTyping(host, on);
  let shown = ""; // where the links are, while they can be tapped
  let moving = 0; // a timer
  let toggled = -DOUBLE_TAP_MS;
  let reading = false;
  let turned = view.pageTop; // where the visitor last changed direction
  let gaps = [0, 0, 0]; // from the left, the right and the foot of the screen
  let shift = [0, 0];
  let [end, height, spare] = [0, 0, 0]; // `spare` is the room that the page gets after its end

  /** On a page wider than the screen, what is fixed is fixed to more than the visitor sees. */
  function place() {
    if (!host.isConnected) return;
    const box = host.getBoundingClientRect();
    const [left, , foot] = gaps;
    shift = [
      Math.round(shift[0] + view.offsetLeft + left - box.left),
      Math.round(shift[1] + view.offsetTop + view.height - foot - box.bottom),
    ];
    write();
  }

  function write() {
    const [left, right] = gaps;
    // These lengths are the screen's, so a page's CSS zoom is undone.
    const [root, body] = [document.documentElement, document.body].map(
      (element) => +getComputedStyle(element).zoom || 1,
    );
    style(
      `all:initial;color-scheme:inherit;position:fixed;inset:auto auto 0 0;z-index:2147483647;\
pointer-events:none;zoom:${1 / root / body};width:${view.width - left - right}px;\
translate:${shift[0]}px ${shift[1]}px`,
      `@media screen{html:after{content:"";position:absolute;zoom:${1 / root};top:${end}px;width:1px;height:${spare}px}}`,
    );
  }

  function look() {
    const { offsetLeft: left, offsetTop: top, width, scale } = view;
    const screen = { left, right: left + width, bottom: top + view.height };
    const away = row.classList.toggle("away", isAway());
    button.setAttribute("aria-label", row.dataset[away ? "show" : "hide"] ?? "");
    write(); // the screen may have turned
    // What is fixed in a body with a transform or a filter scrolls with it, except in the top layer.
    if (host.offsetParent) {
      host.popover ??= "manual";
      host.togglePopover?.(true);
    }
    fit(); // first, as Chromium counts what moves after a hit test as a layout shift
    height = Math.max(away ? height : 0, row.offsetHeight);
    end = endOfPage();
    // What is higher than two rows or a quarter of the screen is a banner or a menu, and no bar.
    const highest = Math.min(2 * height, view.height / 4);
    const wanted = !(isTyping() || reading || scale > 1.2);
    const room = wanted && findRoom(host, screen, height, highest, messagesIn(pinned()));
    if (room) gaps = [room.left - left, screen.right - room.right, screen.bottom - room.bottom];
    spare = Math.max(spare, height + gaps[2]);
    row.classList.toggle("raised", gaps[2] > 0);
    row.classList.toggle("beside", gaps[0] + gaps[1] > 0);
    place();
    fit(); // the row may have become narrower
    const edges = [...row.querySelectorAll("a")].map((link) => link.offsetLeft + link.offsetWidth);
    const layout = room && !away ? [...gaps, ...edges].map(Math.round).join() : "";
    if (shown && layout && layout !== shown) {
      moving = setTimeout(() => {
        moving = 0;
        if (host.isConnected) look();
      }, MOVING_MS);
    }
    shown = moving ? "" : layout;
    row.classList.toggle("off", (!room || !!moving) && !row.querySelector(":focus-visible"));
  }

  isAway(isAway());
  button.dataset.name = row.querySelector("b")?.textContent;
  button.onclick = (event) => {
    // The handle stands where the button stood, so a double tap hits nothing beneath.
    if (event.detail && event.timeStamp - toggled < DOUBLE_TAP_MS) return;
    toggled = event.timeStamp;
    if (isAway(!isAway())) onHide();
    look();
  };
  on("focusin", look);
  on("scroll", ({ target }) => {
    const pane = target instanceof Element && target;
    if (pane && !isPane(pane)) return;
    const at = pane ? pane.scrollTop : view.pageTop;
    const rest = pane ? toEnd(pane) : end - at - view.height;
    if (rest < 1 || at < READING_PX || at < turned - RETURNING_PX) reading = false;
    else if (at > turned + READING_PX) reading = true;
    turned = reading ? Math.max(turned, at) : Math.min(turned, at);
    place();
  });
  write();
  return look;
}
