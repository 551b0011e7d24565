// Tells when the page has changed, in its shadow roots too, so that nothing has to poll.

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
const MOST_CHANGED = 100; // elements that wait for a search; beyond that the whole page is searched

/** @type {WeakMap<Element, ShadowRoot> | undefined} the roots that were attached since we began */
let roots;
/** @type {((host: Element) => void) | undefined} */
let onAttach;

/** No event or observer tells of a new shadow root, which is where many consent banners are. */
function hearOfShadowRoots() {
  const attach = Element.prototype.attachShadow;
  roots = new WeakMap();
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    roots?.set(this, root);
    onAttach?.(this);
    return root;
  };
}

/**
 * @param {Element} block whose own shadow root is not watched
 * @param {() => void} onChange
 * @param {AbortSignal} signal
 * @returns {() => Element[]} the elements that are fixed or sticky. Only what changed is searched.
 */
export function watchPage(block, onChange, signal) {
  const page = document.documentElement;
  let changed = new Set([/** @type {Element} */ (page)]);
  /** @type {Set<Element>} */
  const pinned = new Set();

  /** @param {Node} node */
  function note(node) {
    if (node instanceof Element) changed.add(node);
    if (changed.size > MOST_CHANGED) changed = new Set([page]);
    onChange();
  }

  const mutations = new MutationObserver((records) => {
    for (const { attributeName, target, addedNodes } of records) {
      (attributeName ? [target] : addedNodes).forEach(note);
    }
    onChange();
  });

  /** @param {Element} element */
  function search(element) {
    if (element === block) return;
    if (/fixed|sticky/.test(getComputedStyle(element).position)) pinned.add(element);
    else pinned.delete(element);
    const root = element.shadowRoot ?? roots?.get(element);
    if (root) mutations.observe(root, EVERYTHING);
    for (const child of [...element.children, ...(root?.children ?? [])]) search(child);
  }

  // A picture or a style sheet that arrives may change the layout, and no element.
  const loads = new PerformanceObserver(onChange);
  const sizes = new ResizeObserver(onChange);
  loads.observe({ type: "resource" });
  sizes.observe(page);
  mutations.observe(document, EVERYTHING);
  if (!roots) hearOfShadowRoots();
  onAttach = note;
  signal.addEventListener("abort", () => {
    for (const observer of [mutations, loads, sizes]) observer.disconnect();
    onAttach = undefined;
  });
  return () => {
    (changed.has(page) ? [page] : [...changed]).forEach(search);
    changed.clear();
    for (const element of pinned) if (!element.isConnected) pinned.delete(element);
    return [...pinned];
  };
}
