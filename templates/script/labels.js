// Fits the links into one row, so that each label can be read whole.

// "slim" is for a screen that is low for its text, and "narrow" for one that is narrow for it.
export const FITTED_STYLE = `\
#minpath-row div{flex-wrap:nowrap;min-height:2.75em;scrollbar-width:none;-webkit-text-size-adjust:100%}\
#minpath-row a{min-width:var(--least);min-height:0;text-wrap:balance}\
#minpath-row .small a{font-size:.75em;padding:0 .25em}\
#minpath-row .smaller a{font-size:.6875em;padding:0 .25em}\
#minpath-row .smaller small{font-size:1em}\
#minpath-row small{color:var(--minpath-quiet)}\
.more+span{display:grid;place-content:center}\
.more+span:after{content:"\\203a";width:.7em;font:1.4em/1 Arial,sans-serif}\
.more.end+span:after{content:"\\2039"}\
.slim,.narrow{--tall:min(max(44px,1.55em),24svh)}\
#minpath-row:is(.slim,.narrow) div{min-height:var(--tall)}\
:is(.slim,.narrow) button{width:max(44px,1.6em);height:var(--tall)}\
:is(.slim,.narrow) b{display:none}\
#minpath-row.slim :is(small,i){display:inline;font-style:normal}\
@container(min-width:34em){#minpath-row b{display:block;width:auto;align-self:center;padding:0 .3em 0 1.1em}}`;

// Tried in order. Text is made a little smaller if all the links then show. With "more" they scroll.
const FITS = ["", "small", "smaller", "smaller three", "more", "more small", "more smaller"];
const SLIM_EM = 15; // four times the height of the usual row
const NARROW_EM = 17;
const FINGER_EM = 2.6;
const LINE_HEIGHT = 1.15;

/** @param {Element} element */
export const fontSize = (element) => Number.parseFloat(getComputedStyle(element).fontSize);

/**
 * Gives a link the least width at which its label takes so many lines.
 * @param {HTMLElement} link @param {number} lines @param {number} widest
 * @returns {boolean} false if it takes more, or a word must be broken
 */
function fitLabel(link, lines, widest) {
  const em = fontSize(link);
  const label = new Range();
  label.selectNodeContents(link);
  /** @param {number} width */
  function fits(width) {
    link.style.cssText = `flex:none;align-self:start;width:${width}px`;
    return link.clientHeight < (lines + 0.5) * LINE_HEIGHT * em;
  }
  let width = widest;
  for (let step = widest / 2; step > 1; step /= 2) {
    if (width - step > FINGER_EM * em && fits(width - step)) width -= step;
  }
  const inLines = fits(width);
  const longestWord = label.getBoundingClientRect().width;
  link.style.cssText = `--least:${Math.min(widest, Math.max(width, longestWord)) + 1}px`;
  if (longestWord > widest) link.style.overflowWrap = "anywhere";
  return inLines && longestWord <= widest;
}

/** Makes links that scroll sideways easy to reach. @param {HTMLElement} list */
function helpScrolling(list) {
  const atEnd = () => Math.abs(list.scrollLeft) + list.clientWidth > list.scrollWidth - 2;
  list.onscroll = () => list.classList.toggle("end", atEnd());
  const arrow = document.createElement("span");
  list.after(arrow);
  arrow.onclick = () => {
    const page = getComputedStyle(list).direction === "rtl" ? -0.8 : 0.8;
    list.scrollLeft = atEnd() ? 0 : list.scrollLeft + page * list.clientWidth;
  };
  // Browsers leave a focused link where it is if any of it shows.
  list.addEventListener("focusin", () =>
    list.querySelector(":focus-visible")?.scrollIntoView({ block: "nearest" }),
  );
}

/**
 * @param {HTMLElement} row
 * @returns {() => void} fits the labels again, if the row's font or the screen has changed
 */
export function labelFitter(row) {
  const list = /** @type {HTMLElement} */ (row.querySelector("div"));
  const links = [...list.querySelectorAll("a")];
  let fitted = "";
  helpScrolling(list);
  return () => {
    const em = fontSize(row);
    const slim = row.classList.toggle("slim", innerHeight < SLIM_EM * em);
    const narrow = row.classList.toggle("narrow", row.offsetWidth < NARROW_EM * em);
    const shape = [getComputedStyle(row).font, document.fonts.status, row.offsetWidth, slim].join();
    if (shape === fitted || !list.offsetWidth) return;
    fitted = shape;
    for (const fit of FITS) {
      list.className = fit;
      const widest = list.offsetWidth - 0.75 * em; // less a link's padding
      // Three lines of the smaller text are as high as the row, unless the text is large.
      const lines = slim ? 1 : /three/.test(fit) && !narrow ? 3 : 2;
      const whole = links.map((link) => fitLabel(link, lines, widest)).every(Boolean);
      if (whole && (/more/.test(fit) || list.scrollWidth <= list.clientWidth)) break;
    }
    if (list.scrollWidth <= list.clientWidth) list.classList.remove("more");
  };
}
