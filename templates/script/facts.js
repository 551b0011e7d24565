// What the crawl would find on the page, for one that only a router has drawn.

// As in training/crawl/reader.py: a log-in box in the frame of every page does not count.
const CARD =
  "[autocomplete*=cc-number i],[name*=cardnumber i],[name*=card_number i],[name*=card-number i]";
const FRAME =
  "header,nav,aside,footer,dialog,[role=banner],[role=navigation],[role=complementary],[role=contentinfo],[role=dialog]";
// A router has no status to give. Its page has one of these as the first part of its title or heading.
const NOT_FOUND = /^\s*(error )?(404|(404 )?(page )?not found)(?! ?\w)/i;

export const pageFacts = () => ({
  asks_secret: [...document.querySelectorAll("input")].some(
    (field) => field.matches(CARD) || (field.type === "password" && !field.closest(FRAME)),
  ),
  missing: ["title", "h1"].some((name) =>
    NOT_FOUND.test(document.querySelector(name)?.textContent ?? ""),
  ),
});
