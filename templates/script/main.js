// Joins the two halves: each view goes to the endpoint, and its answer becomes the block.

import { keepBlock } from "./block.js";
import { prefetchOnPress } from "./prefetch.js";
import { watchViews } from "./views.js";

const TIMEOUT_MS = 5000;
const LOOPBACK = /(^|\.)localhost$|^127[.\d]+$|^\[::1]/;

/** @param {HTMLScriptElement} tag */
function start(tag) {
  const seen = "seen" in tag.dataset;
  let page = location.pathname + location.search;
  let turn = 0;
  /** @type {Promise<import("./block.js").Answer | undefined>} */
  let latest = Promise.resolve(undefined);

  /**
   * One at a time, so that views arrive in order and the first sets the cookie for the rest.
   * @param {object} report
   */
  function send(report) {
    const viewport = document.querySelector("meta[name=viewport i]")?.getAttribute("content");
    const body = JSON.stringify({ ...report, viewport });
    const post = () =>
      fetch(new URL("view", tag.src), {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body,
        keepalive: true,
        signal: AbortSignal.timeout?.(TIMEOUT_MS),
      });
    latest = latest
      .then(post)
      .then((reply) => reply.json())
      .catch(() => undefined);
    return latest;
  }

  const [replace, shown] = keepBlock(seen, () => send({ event: "hide", page }));
  // With no `site`, blocks are for a local trial. The proxy cannot see a front that adds no header.
  if ("local" in tag.dataset && !LOOPBACK.test(location.hostname)) return replace({ block: null });
  prefetchOnPress();
  const watch = () =>
    watchViews(
      seen,
      () => {
        turn++;
        replace({ block: null });
      },
      async (view) => {
        const mine = ++turn;
        page = view.page;
        const answer = await send({ ...view, shown: shown() });
        // A block that is on the screen stays as it is, since a finger may be on its way to it.
        if (answer && mine === turn && !shown()) replace(answer);
      },
    );
  if (/** @type {{prerendering?: boolean}} */ (document).prerendering) {
    document.addEventListener("prerenderingchange", watch, { once: true });
  } else watch();
}

// Routers run the tag again, and a site may have written one besides the proxy's.
const started = Symbol.for("minpath");
const tag = /** @type {HTMLScriptElement | null} */ (document.currentScript);
if (tag && !(started in window)) {
  Object.assign(window, { [started]: true });
  const begin = () => (window === top || "preview" in tag.dataset) && start(tag);
  if (document.readyState !== "loading") begin();
  else document.addEventListener("readystatechange", begin, { once: true });
}
