// What the crawl would find on the page, for one that only a router has drawn.

import NOT_FOUND from "./not_found.json";

// As in training/crawl/reader.py: a log-in box in the frame of every page does not count.
const CARD = "[autocomplete*=cc-number i],[name*=card i][name*=number i]";
const FRAME =
  "header,nav,aside,footer,dialog,[role=banner],[role=navigation],[role=complementary],[role=contentinfo],[role=dialog]";

export const pageFacts = () => ({
  asks_secret: [...document.querySelectorAll("input")].some(
    (field) => field.matches(CARD) || (field.type === "password" && !field.closest(FRAME)),
  ),
  // A router has no status to give.
  missing: ["title", "h1"].some((name) =>
    RegExp(NOT_FOUND, "i").test(document.querySelector(name)?.textContent.trim() ?? ""),
  ),
});
