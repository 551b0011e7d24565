// The row's colours are the page's, made darker or lighter only as far as WCAG AA needs.

/** @typedef {number[]} Colour red, green, blue and perhaps alpha, each from 0 to 1 */

const AA = 4.6; // 4.5, and a margin for rounding
const FAINT = 1.5; // text with less contrast than this must stand on some other background
const TINT = 0.11; // of the ink, in a chip
const MOST_LINKS = 30; // that are asked for their colour

/** @param {Colour} from @param {Colour} to @param {number} share */
const mix = (from, to, share) => [0, 1, 2].map((n) => from[n] + (to[n] - from[n]) * share);

/** @param {Colour} colour */
const rgb = (colour) => `rgb(${colour.slice(0, 3).map((part) => part * 255)})`;

/** Relative luminance plus 0.05, so that the ratio of two is their contrast. @param {Colour} colour */
function light(colour) {
  const [r, g, b] = colour.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
}

/** @param {Colour} one @param {Colour} other */
const readable = (one, other, least = AA) =>
  Math.max(light(one) / light(other), light(other) / light(one)) >= least;

/** @param {Colour} colour */
const isColourful = ([r, g, b]) => Math.max(r, g, b) - Math.min(r, g, b) > 0.2;

/** Black or white, whichever stands out more. @param {Colour} colour @returns {Colour} */
const opposite = (colour) => [0, 1, 2].map(() => (light(colour) > 0.229 ? 0 : 1));

/**
 * @param {HTMLElement} probe an element of ours, on which the browser works colours out
 * @returns {string[]} declarations for the row: its colours, and its font
 */
export function pageLook(probe) {
  const own = getComputedStyle(probe);

  /** @param {string} text a colour in any notation @returns {Colour} */
  function parse(text) {
    // A browser that cannot mix colours keeps the first of the two, and gives it as rgb().
    probe.style.outlineColor = text;
    probe.style.outlineColor = `color-mix(in srgb,${text},${text})`;
    const parts = own.outlineColor.match(/-?[\d.]+(e-\d+)?/g) ?? [];
    const full = own.outlineColor.startsWith("rgb") ? 255 : 1;
    return [0, 1, 2, 3].map((n) => Math.max(0, Math.min(1, +(parts[n] ?? 1) / (n < 3 ? full : 1))));
  }

  /** @param {Colour} under @param {string} text */
  function paint(under, text) {
    const over = parse(text || "#0000");
    return mix(under, over, over[3]);
  }

  const main = document.querySelector("main,[role=main]") ?? document.body;
  const text = main.querySelector("p") ?? main;
  /** @param {Element} element */
  const colourOf = (element) => parse(getComputedStyle(element).color);
  const plain = colourOf(main);
  // Links in the text have the site's colour for links. Among others, the grey ones are menus'.
  const inText = main.querySelector("p a[href]");
  const links = inText ? [inText] : [...main.querySelectorAll("a[href]")].slice(0, MOST_LINKS);
  const colours = links.map(colourOf);
  const linked = colours.find(isColourful) ?? colours[0] ?? colourOf(text);
  // The paper is what lies behind most of the page, and not behind a card or a notice on it.
  const layers = [];
  for (let /** @type {Element | null} */ box = text; box; box = box.parentElement) {
    if (box.contains(main) || box.scrollHeight > main.scrollHeight * 0.7) {
      layers.push(getComputedStyle(box).backgroundColor);
    }
  }
  let paper = layers.reduceRight(paint, parse("Canvas"));
  if (!readable(plain, paper, FAINT)) paper = mix(plain, opposite(plain), 0.9); // it is a picture
  let wanted = readable(linked, paper, FAINT) ? linked : plain;
  paper = paint(paper, own.getPropertyValue("--minpath-background"));
  wanted = paint(wanted, own.getPropertyValue("--minpath-color"));
  const extreme = opposite(paper);
  let chip = mix(paper, wanted, TINT);
  if (!readable(chip, extreme)) chip = mix(paper, extreme, -TINT);
  /** @param {Colour} colour */
  function legible(colour) {
    let ink = colour;
    for (let share = 0.05; share < 1.01 && !(readable(ink, chip) && readable(ink, paper)); ) {
      ink = mix(colour, extreme, share);
      share += 0.05;
    }
    return rgb(ink);
  }
  return [
    `color:${legible(wanted)};--minpath-quiet:${legible(mix(wanted, paper, 0.7))};\
--minpath-paper:${rgb(paper)};--minpath-chip:${rgb(chip)}`,
    `font-family:var(--minpath-font,${getComputedStyle(text).fontFamily})`,
  ];
}
