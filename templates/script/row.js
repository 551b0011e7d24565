// The built-in block, in a shadow root: no rule of the site's reaches it, and none of its own leaks.

import { watchPage } from "./changes.js";
import { pageLook } from "./colours.js";
import { FITTED_STYLE, fontSize } from "./labels.js";
import { FLOATING_STYLE, mindManners } from "./manners.js";

const SOON_MS = 100;
const RESTLESS_MS = 400; // between looks at a page that never stops changing
const CHANGES =
  "scroll resize click change focusout transitionend animationend visibilitychange pageshow storage";

// These add to block/style.css.
const ROW_STYLE = `\
#minpath-row{background:var(--minpath-paper)}\
:host:before,:host:after{content:none!important}\
@media(forced-colors:active){#minpath-row a,#minpath-row button{border:1px solid}}\
@media print{:host{display:none!important}}`;

/** Does something soon, but not more often than this. @param {() => void} action @param {number} gap */
function throttled(action, gap) {
  let due = -gap;
  return () => {
    const now = performance.now();
    if (due > now) return;
    due = Math.max(now + SOON_MS, due + gap);
    setTimeout(action, due - now);
  };
}

/** Whether a finger could tap a row that has yet to float. @param {Element | null} host */
export function isInReach(host) {
  const box = host?.querySelector("[data-hide] a")?.getBoundingClientRect();
  return !!box && !!host?.contains(document.elementFromPoint(box.left + 9, box.top + 9));
}

/**
 * A row that starts to float from a place on the screen leaves a gap, or a footer would move.
 * Call it while the row still has its rules.
 * @param {Element} host @param {AbortSignal} signal
 */
export function keepPlace(host, signal) {
  const { height } = host.getBoundingClientRect();
  const gap = document.createElement("span");
  gap.style.cssText = `display:block;clear:both;grid-column:1/-1;height:${height}px`;
  host.after(gap);
  signal.addEventListener("abort", () => gap.remove());
}

/**
 * @param {HTMLElement} host
 * @param {HTMLElement} row
 * @param {CSSStyleSheet[]} sheets the block's own
 * @param {() => void} onHide
 * @param {AbortSignal} signal aborted when the block is replaced
 * @returns {CSSStyleSheet[]} what the document needs for it
 */
export function showRow(host, row, sheets, onHide, signal) {
  const floats = "hide" in row.dataset;
  const [base, frame, page] = [0, 1, 2].map(() => new CSSStyleSheet());
  const root = host.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [...sheets, base, frame];
  root.append(row);
  base.replaceSync(floats ? ROW_STYLE + FLOATING_STYLE + FITTED_STYLE : ROW_STYLE);
  let written = "";

  /** Only `!important` outranks the site's rules for the host. @param {string} own */
  function style(own, forPage = "") {
    frame.replaceSync(`@media screen{:host{${`${own};`.replaceAll(";", "!important;")}}}`);
    if (forPage !== written) page.replaceSync(forPage); // it restyles the whole page
    written = forPage;
  }

  /** @param {string} types @param {(event: Event) => void} listener */
  function on(types, listener) {
    for (const type of types.split(" ")) {
      for (const source of [window, visualViewport]) {
        source?.addEventListener(type, listener, { capture: true, passive: true, signal });
      }
    }
  }

  // Drawn anew, a row that leaves the page for the screen does not count as a layout shift.
  style("display:none");
  host.getBoundingClientRect();
  style("all:revert;clear:both;grid-column:1/-1;width:100%");
  const pinned = watchPage(host, throttled(update, RESTLESS_MS), signal);
  const mind = floats && mindManners(host, row, style, onHide, on, pinned);

  function update() {
    if (signal.aborted || !host.isConnected || document.hidden) return;
    const [colours, font] = pageLook(row);
    // A row that stands in the page keeps its type, or the page would move.
    row.style.cssText = mind ? `${colours};${font};font-size:${textSize(host)}px` : colours;
    if (mind) mind();
  }

  const soon = throttled(update, SOON_MS);
  on(CHANGES, soon);
  matchMedia("(prefers-color-scheme:dark)").addEventListener("change", soon, { signal });
  document.fonts.addEventListener("loadingdone", soon, { signal });
  queueMicrotask(update); // by then the block is in the page
  return [page];
}

/**
 * The visitor's own size of text, which a page may set aside, on a page that the phone may shrink.
 * @param {Element} host has the initial size
 */
function textSize(host) {
  const [own, ...pages] = [host, document.documentElement, document.body].map(fontSize);
  const page = Math.min(...pages, 2 * own);
  return (page >= 1.5 * own ? page : own) / Math.min(1, visualViewport?.scale ?? 1);
}
