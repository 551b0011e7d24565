// Fits the links into one row: each label in two lines at most, and no word cut.

export const FITTED_STYLE = `
#minpath-row div{flex-wrap:nowrap;min-height:2.75em;scrollbar-width:none;-webkit-text-size-adjust:100%}
#minpath-row a{min-width:var(--least);min-height:0}
#minpath-row .small a{font-size:.75em;padding:0 .25em}
#minpath-row .smaller a{font-size:.6875em;padding:0 .25em}
.more{padding-inline-end:1em;mask:linear-gradient(var(--end,90deg),#000 calc(100% - 1.5em),#0000)}
.more:dir(rtl){--end:270deg}`;

/** @param {Element} element */
export const fontSize = (element) => Number.parseFloat(getComputedStyle(element).fontSize);

/** Gives a link the least width at which its label takes two lines. @param {HTMLElement} link */
function fitLabel(link) {
  const em = fontSize(link);
  const label = new Range();
  label.selectNodeContents(link);
  // By halves, and down to the width of a finger.
  let width = 19.4;
  for (let step = 8; step > 0.1; step /= 2) {
    link.style.cssText = `flex:none;width:${width - step}em`;
    if (label.getBoundingClientRect().height < 3.2 * em) width -= step;
  }
  const longestWord = label.getBoundingClientRect().width;
  link.style.cssText = `--least:${Math.max(width * em, longestWord) + 1}px`;
}

/**
 * @param {HTMLElement} row
 * @returns {() => void} fits the labels again, if the row's font or width has changed
 */
export function labelFitter(row) {
  const list = row.querySelector("div") ?? row;
  let fitted = "";
  return () => {
    const shape = [getComputedStyle(row).font, document.fonts.status, list.offsetWidth].join();
    if (shape === fitted) return;
    fitted = shape;
    // Text is made a little smaller if all the links then show.
    for (list.className of ["", "small", "smaller", "more"]) {
      list.querySelectorAll("a").forEach(fitLabel);
      if (list.scrollWidth <= list.clientWidth) break;
    }
  };
}
