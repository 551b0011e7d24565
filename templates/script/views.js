// Notices each page that the visitor is shown. The proxy can only guess what a request was, and a
// page may turn out to be no step. Either way the record is undone, and the truth is reported.

import { pageFacts } from "./facts.js";

/**
 * @typedef {object} View
 * @property {"view" | "reload" | "back" | "undo"} event "back" is also for a page that the proxy may
 *   have seen. "undo" takes back the latest record of the page.
 * @property {string} page
 * @property {string} [referer]
 * @property {boolean} [corrects] it replaces a record that was undone, and is no further view
 * @property {number} [status] of a page that failed to load
 */

const SETTLE_MS = 50; // most routers redirect and draw within this, and then nothing is undone
const OPENING_MS = 5000; // for which a page that nobody has touched may still redirect or be drawn
const NAME = "minpath-page:";

/** @param {URL | Location} url */
const pageOf = (url) => url.pathname + url.search;

/**
 * Search boxes and tabs change the query by `replaceState`. The page keeps the name that it had.
 * @param {string} address @param {string} [name] a new one; empty to forget it
 */
function named(address, name) {
  try {
    if (name) sessionStorage[NAME + address] = name;
    else if (name === "") delete sessionStorage[NAME + address];
    return sessionStorage[NAME + address] ?? address;
  } catch {
    return address;
  }
}

/**
 * Call it once the document is parsed.
 * @param {boolean} seen whether the proxy recorded the request for this document
 * @param {() => void} onLeave called as soon as the block is no longer for the page that shows
 * @param {(view: View) => void} report
 */
export function watchViews(seen, onLeave, report) {
  const { origin } = location;
  const load = /** @type {PerformanceNavigationTiming | undefined} */ (
    performance.getEntriesByType("navigation")[0]
  );
  // A router may have moved on before this script arrived.
  const loaded = pageOf(load?.name.startsWith(origin) ? new URL(load.name) : location);
  const failed = load && load.responseStatus >= 400 ? load.responseStatus : undefined;
  let address = loaded;
  /** @type {Required<Omit<View, "status" | "corrects">>} */
  let view;
  let recorded = ""; // the page under which the proxy has this view
  let due = 0; // a timer
  let opening = 0; // until when
  let facts = pageFacts();
  const isOpening = () => performance.now() < opening;
  const undo = () => recorded && report({ event: "undo", page: recorded });

  function flush() {
    if (!due) return;
    due = 0;
    undo();
    const status = view.page === loaded ? failed : undefined;
    report({ ...view, ...facts, status, corrects: !!recorded });
    recorded = view.page;
  }

  function reportSoon() {
    clearTimeout(due);
    due = setTimeout(flush, SETTLE_MS);
  }

  /** @param {View["event"]} event @param {string} referer */
  function arrive(event, referer) {
    flush();
    view = { event, referer, page: named(address, event === "view" ? "" : undefined) };
    recorded = "";
    opening = performance.now() + OPENING_MS;
    reportSoon();
  }

  /** @param {string | null} how "push", "replace" or "traverse" */
  function moved(how) {
    const before = address;
    address = pageOf(location);
    if (address === before) return;
    if (how === "replace" && recorded && before.split("?")[0] === location.pathname) {
      named(before, "");
      named(address, view.page);
      return;
    }
    onLeave();
    if (how === "replace" && (due || isOpening())) {
      view.page = address; // a redirect
      reportSoon();
    } else arrive(how === "push" ? "view" : "back", how === "traverse" ? "" : origin + view.page);
  }

  const { referrer } = document;
  const referer = referrer.startsWith(origin)
    ? origin + named(referrer.slice(origin.length))
    : referrer;
  // A service worker may have answered from its own cache.
  const again = load?.type === "back_forward" || (seen && load?.workerStart);
  arrive(
    again ? "back" : load?.type === "reload" ? "reload" : "view",
    load?.type === "back_forward" || load?.type === "reload" ? "" : referer,
  );
  // Back may have taken the page from the browser's cache, with no request.
  if (seen && (!again || load?.transferSize)) recorded = loaded;
  const misread = again || named(loaded) !== loaded || referer !== referrer;
  if (seen && !misread && (failed || !facts.missing)) due = 0;
  flush();
  const { activation, currentEntry } = window.navigation ?? {};
  moved(activation && activation.entry.key !== currentEntry?.key ? "push" : "replace");

  watchHistory(moved);
  new MutationObserver(() => {
    const before = facts;
    facts = pageFacts();
    if (facts.missing === before.missing && facts.asks_secret === before.asks_secret) return;
    if (facts.missing || facts.asks_secret) onLeave();
    if (isOpening()) reportSoon();
  }).observe(document, { subtree: true, childList: true, characterData: true });
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, () => (opening = 0), true);
  }
  addEventListener("pageswap", ({ activation }) => {
    const replaced = activation?.navigationType === "replace";
    if (replaced && isOpening() && activation.entry.url !== location.href) undo();
  });
  addEventListener("pagehide", flush);
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    moved("traverse");
    if (!due) arrive("back", "");
  });
}

/** @param {(how: string | null) => void} moved */
function watchHistory(moved) {
  // The test is on a property, because an element with the id "navigation" takes the name too.
  if (window.navigation?.currentEntry) {
    navigation.addEventListener("currententrychange", (event) => moved(event.navigationType));
    return;
  }
  addEventListener("popstate", () => moved("traverse"));
  for (const how of /** @type {const} */ (["push", "replace"])) {
    const change = history[`${how}State`];
    history[`${how}State`] = function (...given) {
      change.apply(this, given);
      moved(how);
    };
  }
}
