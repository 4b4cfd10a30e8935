// Putting text, colours and pixels on the page.

const PALETTE = [
  "#a78bfa",
  "#f472b6",
  "#94a3b8",
  "#4cc9f0",
  "#fb923c",
  "#a3e635",
  "#fde047",
  "#2dd4bf",
  "#f87171",
  "#818cf8",
];

export const FAINT = "#8593b2";
export const LINE = "#202a40";

/** @param {number} index of a class */
export const colourOf = (index) => PALETTE[index % PALETTE.length];

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Leaves unchanged text alone, so that it can be selected.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives `parent` one child for each item. Children are reused, which keeps clicks and focus whole.
 * @template T
 * @param {Element} parent
 * @param {string} tag
 * @param {T[]} items
 * @param {(child: HTMLElement, item: T) => void} fill
 */
export function setChildren(parent, tag, items, fill) {
  while (parent.childElementCount > items.length) parent.lastElementChild?.remove();
  items.forEach((item, at) => {
    const child = parent.children[at] ?? parent.appendChild(document.createElement(tag));
    fill(/** @type {HTMLElement} */ (child), item);
  });
}

/**
 * @param {string} id
 * @param {{label: string, colour: string}[]} entries
 */
export function setLegend(id, entries) {
  setChildren(byId(id), "li", entries, (item, { label, colour }) => {
    setText(item, label);
    item.style.setProperty("--swatch", colour);
  });
}

/**
 * Clears a canvas, with a pixel for each of the screen's.
 * @param {string} id
 */
export function blankCanvas(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

/** The least of 1, 2, 5, 10, 20 and so on that reaches `value`. @param {number} value */
export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

export const count = new Intl.NumberFormat("en").format;

/** @param {number} ms */
export const duration = (ms) => (ms < 1 ? `${Math.round(ms * 1000)} µs` : `${threeDigits(ms)} ms`);

/** @param {number} bytes a second */
export function rate(bytes) {
  if (bytes < 1e3) return `${Math.round(bytes)} B/s`;
  return bytes < 1e6 ? `${threeDigits(bytes / 1e3)} kB/s` : `${threeDigits(bytes / 1e6)} MB/s`;
}
