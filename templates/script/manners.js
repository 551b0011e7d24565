// When the row at the foot of the screen shows, and where. The visitor and the site come first.

import { endOfPage, findRoom, isPane, toEnd } from "./room.js";

const AWAY = "minpath-away";
const DOUBLE_TAP_MS = 400;
const READING_PX = 64; // down, and the row slips away
const RETURNING_PX = 16; // up, and it is back
const HIGHEST = 2; // rows above the foot; what is taller is a banner or a menu, and no bar

// The two container rules: one line to a link for large text, and the heading beside the links on a
// wide screen.
export const FLOATING_STYLE = `
#minpath-row{container-type:inline-size;pointer-events:auto;border-radius:0;box-shadow:0 0 0 1px #8884,0 0 8px #0002}
#minpath-row.beside{border-radius:.75em .75em 0 0}
#minpath-row:not(.raised){padding:0 env(safe-area-inset-right) env(safe-area-inset-bottom) env(safe-area-inset-left)}
:host::backdrop{display:none!important}
button{all:unset;display:grid;place-content:center;width:2.75em;height:2.75em;margin-inline-start:-.375em;cursor:pointer;outline:revert;outline-offset:-3px;touch-action:manipulation}
button:after{content:"\\d7";font:1.4em/1 Arial,sans-serif}
.off{opacity:0;translate:0 1em}
.off,.off *{pointer-events:none!important}
#minpath-row.away{justify-content:end;pointer-events:none;background:none;box-shadow:none}
#minpath-row.away>:not(button){display:none}
.away button{margin:0 .25em .25em;border-radius:50%;pointer-events:auto;background:var(--minpath-paper);box-shadow:0 0 0 1px #8886,0 1px 6px #0004}
.away button:after{content:"\\bb";margin-top:-.15em}
@container(max-width:17em){
#minpath-row div{min-height:max(44px,1.55em)}
#minpath-row a{flex-shrink:0}
button{width:max(44px,1.6em);height:max(44px,1.55em)}}
@container(min-width:34em){#minpath-row b{width:auto;align-self:center;padding:0 .3em 0 1.1em}}
@media(prefers-reduced-motion:no-preference){.read,#minpath-row:not(.off){transition:opacity .15s,translate .15s}}`;

let away = false; // for a browser that refuses storage

/** Whether the visitor has put the row away in this tab. @param {boolean} [now] */
function isAway(now) {
  away = now ?? away;
  try {
    if (now) sessionStorage.setItem(AWAY, "1");
    else if (now === false) sessionStorage.removeItem(AWAY);
    away = !!sessionStorage.getItem(AWAY);
  } catch {}
  return away;
}

/** Whether the visitor is typing, or going through the page with a keyboard. @param {Element} host */
function isBusy(host) {
  let focused = document.activeElement;
  if (focused === host) return false;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  // A router may give the focus to a heading, which is no stop for the Tab key.
  return !!focused?.matches(":read-write,select,:focus-visible:not([tabindex='-1'],body)");
}

/**
 * @param {HTMLElement} host
 * @param {HTMLElement} row
 * @param {(host: string, page: string) => void} style sets declarations for the host, and rules
 * @param {() => void} onHide
 * @param {(types: string, listener: (event: Event) => void) => void} on
 * @returns {() => void} looks at the page again
 */
export function mindManners(host, row, style, onHide, on) {
  const view = /** @type {VisualViewport} */ (visualViewport);
  const button = row.appendChild(document.createElement("button"));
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
      `all:initial;color-scheme:inherit;position:fixed;inset:auto auto 0 0;z-index:2147483647;
pointer-events:none;zoom:${1 / root / body};width:${view.width - left - right}px;
translate:${shift[0]}px ${shift[1]}px`,
      `@media screen{html:after{content:"";position:absolute;zoom:${1 / root};top:${end}px;width:1px;height:${spare}px}}`,
    );
  }

  function look() {
    const { offsetLeft: left, offsetTop: top, width, scale } = view;
    const screen = { left, right: left + width, bottom: top + view.height };
    // A keyboard changes the shape of what is seen, and zooming does not.
    const keyboard = view.height / width < (0.75 * innerHeight) / innerWidth;
    row.classList.toggle("away", isAway());
    button.setAttribute("aria-label", row.dataset[away ? "show" : "hide"] ?? "");
    write(); // the screen may have turned
    // What is fixed in a body with a transform or a filter scrolls with it, except in the top layer.
    if (host.offsetParent) {
      host.popover = "manual";
      host.togglePopover?.(true);
    }
    height = Math.max(away ? height : 0, row.offsetHeight);
    end = endOfPage();
    const wanted = !(reading || keyboard || scale > 1.2 || isBusy(host));
    const room = wanted && findRoom(host, screen, height, HIGHEST * height);
    if (room) gaps = [room.left - left, screen.right - room.right, screen.bottom - room.bottom];
    spare = Math.max(spare, height + gaps[2]);
    row.classList.toggle("raised", gaps[2] > 0);
    row.classList.toggle("beside", gaps[0] + gaps[1] > 0);
    row.classList.toggle("read", reading);
    row.classList.toggle("off", !room && !row.querySelector(":focus-visible"));
    place();
  }

  button.onclick = (event) => {
    // The handle stands where the button stood, so a double tap hits nothing beneath.
    if (event.detail && event.timeStamp - toggled < DOUBLE_TAP_MS) return;
    toggled = event.timeStamp;
    if (isAway(!away)) onHide();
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
