// Keeps one block on the page, the current one, whatever a router does to the body.
// It parses no HTML and adds no <style>, so it needs nothing from a Content-Security-Policy.

import { isInReach, keepPlace, showRow } from "./row.js";

/**
 * @typedef {string | [string, Record<string, string>, Tree[]]} Tree text, or an element
 * @typedef {{block: Tree | null, placement?: string}} Answer what the endpoint says of a view
 */

// Routers bring back clones of old blocks. A heading that happens to have the id is the site's.
const BLOCKS = "nav#minpath,body>#minpath,#minpath[data-minpath]";
// A site that removes the block as fast as it comes back gets its way.
const MOST_RETURNS = 20;
const SHOW_COMMENT = 128; // as in NodeFilter
const AIMING_MS = 400; // from seeing a link to tapping it, at the least

/**
 * Call it once the document is parsed.
 * @param {boolean} inline whether the proxy may have put a block into this document
 * @param {() => void} onHide called when the visitor puts the block away
 * @returns {[(answer: Answer) => void, () => string[] | undefined]} one function that replaces the
 *   block, and one that gives its links
 */
export function keepBlock(inline, onHide) {
  /** @type {Element | null} */
  let block = null;
  /** @type {CSSStyleSheet[]} */
  let sheets = [];
  /** @type {string | undefined} */
  let placement;
  /** @type {string[] | undefined} */
  let links;
  let returns = 0;
  let life = new AbortController();
  // On a short page a row may be on the screen long before this script. It stays as it is meanwhile.
  let stands = performance.getEntriesByType("paint")[0]?.startTime < performance.now() - AIMING_MS;

  /** @param {Element | null} next */
  function take(next) {
    life.abort();
    life = new AbortController();
    if (block !== next) block?.remove();
    block = next;
    stands &&= isInReach(block);
    links = next ? [...next.querySelectorAll("a")].map((a) => a.pathname + a.search) : undefined;
    returns = 0;
    const old = sheets;
    sheets = block && !stands ? dress(block, onHide, life.signal) : [];
    if (old.length || sheets.length) {
      const others = document.adoptedStyleSheets.filter((sheet) => !old.includes(sheet));
      document.adoptedStyleSheets = [...others, ...sheets];
    }
    restore();
  }

  function restore() {
    if (stands && !isInReach(block)) take(block);
    for (const other of document.querySelectorAll("#minpath")) {
      if (other !== block && other.matches(BLOCKS)) other.remove();
    }
    if (block && !document.querySelector("#minpath") && returns++ < MOST_RETURNS) {
      place(block, placement);
    }
  }

  take(document.querySelector(inline ? "#minpath" : BLOCKS));
  new MutationObserver(restore).observe(document, { childList: true, subtree: true });
  addEventListener("scroll", restore);
  /** @param {Answer} answer */
  function replace(answer) {
    placement = answer.placement;
    take(answer.block ? /** @type {Element} */ (build(answer.block)) : null);
  }
  return [replace, () => links];
}

/**
 * @param {Element} block
 * @param {() => void} onHide
 * @param {AbortSignal} signal aborted when the block is replaced
 * @returns {CSSStyleSheet[]} what the document needs for it
 */
function dress(block, onHide, signal) {
  block.setAttribute("data-minpath", "");
  if (!document.adoptedStyleSheets) return []; // an older browser leaves the row in the page
  const row = /** @type {HTMLElement | null} */ (block.querySelector("#minpath-row"));
  if (performance.getEntriesByType("paint")[0] && isInReach(block)) keepPlace(block, signal);
  const sheets = takeStyles(block);
  // An operator's own template has no row, and stays in the page.
  return row ? showRow(/** @type {HTMLElement} */ (block), row, sheets, onHide, signal) : sheets;
}

/** @param {Element} block @param {string | undefined} placement */
function place(block, placement) {
  const body = document.body;
  if (placement === "top") body?.prepend(block);
  else if (placement !== "marker") body?.append(block);
  else if (body) {
    const comments = document.createTreeWalker(body, SHOW_COMMENT);
    while (comments.nextNode()) {
      const comment = /** @type {Comment} */ (comments.currentNode);
      if (comment.data.trim() === "minpath") return comment.after(block);
    }
  }
}

/**
 * Turns the block's styles into constructed sheets.
 * @param {Element} block
 */
function takeStyles(block) {
  const sheets = [];
  // Where its rules are linked, the built-in block has a copy of them in a <template>.
  for (const holder of block.querySelectorAll("[data-rules],style:not(noscript *)")) {
    const { content = holder, media } = /** @type {HTMLTemplateElement & HTMLStyleElement} */ (
      holder
    );
    holder.remove();
    const sheet = new CSSStyleSheet({ media });
    sheet.replaceSync(content.textContent);
    sheets.push(sheet);
  }
  return sheets;
}

/** @param {Tree} tree @returns {Element | string} */
function build(tree, namespace = document.documentElement.namespaceURI) {
  if (typeof tree === "string") return tree;
  const [name, attributes, children] = tree;
  const own = name === "svg" ? "http://www.w3.org/2000/svg" : namespace;
  const element = /** @type {HTMLElement} */ (document.createElementNS(own, name));
  const rebased = !document.baseURI.startsWith(`${location.origin}/`);
  for (const [key, value] of Object.entries(attributes)) {
    const elsewhere = rebased && key === "href" && /^\/(?!\/)/.test(value);
    if (key === "style") element.style.cssText = value;
    else element.setAttribute(key, elsewhere ? location.origin + value : value);
  }
  element.append(...children.map((child) => build(child, own)));
  return element;
}
