// Joins the two halves: each view goes to the endpoint, and its answer becomes the block.

import { keepBlock } from "./block.js";
import { prefetchOnPress } from "./prefetch.js";
import { watchViews } from "./views.js";

const TIMEOUT_MS = 5000;
// Longer than any URL that is tracked, and short enough for the endpoint.
const LONGEST_URL = 3000;
const NO_BLOCK = { block: null };

// As in training/crawl/reader.py: a log-in box in the frame of every page does not count.
const CARD =
  "[autocomplete*=cc-number i],[name*=cardnumber i],[name*=card_number i],[name*=card-number i]";
const FRAME =
  "header,nav,aside,footer,dialog,[role=banner],[role=navigation],[role=complementary],[role=contentinfo],[role=dialog]";

const asksSecret = () =>
  [...document.querySelectorAll("input")].some(
    (field) => field.matches(CARD) || (field.type === "password" && !field.closest(FRAME)),
  );

/** @param {HTMLScriptElement} tag */
function start(tag) {
  const endpoint = new URL("view", tag.src);
  const seen = "seen" in tag.dataset;
  let page = location.pathname + location.search;
  let turn = 0;
  const parsed = new Promise((resolve) => {
    if (document.readyState !== "loading") resolve(0);
    document.addEventListener("readystatechange", resolve, { once: true });
  });
  /** @type {Promise<import("./block.js").Answer | undefined>} */
  let latest = parsed.then(() => undefined); // a report tells what the page asks for

  /**
   * One at a time, so that views arrive in order and the first sets the cookie for the rest.
   * @param {{event: string, page: string, referer: string}} report
   */
  function send(report) {
    const post = () =>
      fetch(endpoint, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({
          ...report,
          page: report.page.slice(0, LONGEST_URL),
          referer: report.referer.slice(0, LONGEST_URL),
          asks_secret: asksSecret(),
          viewport: document
            .querySelector("meta[name=viewport i]")
            ?.getAttribute("content")
            ?.slice(0, 200),
        }),
        keepalive: true,
        signal: AbortSignal.timeout?.(TIMEOUT_MS),
      });
    latest = latest
      .then(post)
      .then((reply) => reply.json())
      .catch(() => undefined);
    return latest;
  }

  const keeper = parsed.then(() =>
    keepBlock(seen, () => send({ event: "hide", page, referer: "" })),
  );

  /**
   * Shows an answer, unless the visitor has moved on meanwhile.
   * @param {import("./block.js").Answer | typeof latest} coming
   */
  async function show(coming) {
    const mine = ++turn;
    const replace = await keeper;
    const answer = await coming;
    if (answer && (mine === turn || answer === NO_BLOCK)) replace(answer);
  }

  prefetchOnPress();
  const watch = () =>
    watchViews(
      seen,
      () => show(NO_BLOCK),
      (view) => {
        page = view.page;
        show(send(view));
      },
    );
  if ("prerendering" in document && document.prerendering) {
    document.addEventListener("prerenderingchange", watch, { once: true });
  } else watch();
}

// Routers run the tag again, and a site may have written one besides the proxy's.
const started = Symbol.for("minpath");
const tag = document.currentScript;
if (tag instanceof HTMLScriptElement && !(started in window)) {
  Object.defineProperty(window, started, {});
  if (window === top || "preview" in tag.dataset) start(tag);
}
