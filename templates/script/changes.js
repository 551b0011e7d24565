// Tells when the page has changed, in its shadow roots too, so that nothing has to poll.

const EVERYTHING = { subtree: true, childList: true, attributes: true, characterData: true };
const MOST_CHANGED = 100; // elements that wait for a search; beyond that the whole page is searched

/** @type {((root: ShadowRoot) => void) | undefined} */
let onAttach;

/** No event or observer tells of a new shadow root, which is where many consent banners are. */
function hearOfShadowRoots() {
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attach.call(this, options);
    onAttach?.(root);
    return root;
  };
}

/**
 * @param {Element} block whose own shadow root is not watched
 * @param {() => void} onChange
 * @param {AbortSignal} signal
 * @returns {() => Element[]} the elements that are or were fixed or sticky. Only what changed is
 *   searched again.
 */
export function watchPage(block, onChange, signal) {
  const page = document.documentElement;
  let changed = new Set([/** @type {Element} */ (page)]);
  /** @type {Set<Element>} */
  const pinned = new Set();

  const mutations = new MutationObserver((records) => {
    for (const { attributeName, target, addedNodes } of records) {
      for (const node of attributeName ? [target] : addedNodes) {
        if (node instanceof Element) changed.add(node);
      }
    }
    if (changed.size > MOST_CHANGED) changed = new Set([page]);
    onChange();
  });

  /** @param {Element} element */
  function search(element) {
    if (element === block) return;
    if (/fixed|sticky/.test(getComputedStyle(element).position)) pinned.add(element);
    const root = element.shadowRoot;
    if (root) mutations.observe(root, EVERYTHING);
    for (const child of [...element.children, ...(root?.children ?? [])]) search(child);
  }

  const sizes = new ResizeObserver(onChange); // a picture that arrives changes no element
  sizes.observe(page);
  mutations.observe(document, EVERYTHING);
  if (!onAttach) hearOfShadowRoots();
  onAttach = (root) => signal.aborted || mutations.observe(root, EVERYTHING);
  signal.addEventListener("abort", () => {
    mutations.disconnect();
    sizes.disconnect();
  });
  return () => {
    changed.forEach(search);
    changed.clear();
    for (const element of pinned) if (!element.isConnected) pinned.delete(element);
    return [...pinned];
  };
}
