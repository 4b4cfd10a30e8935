// A list that is one stop for Tab. The arrow keys move within it.

const STEPS = {
  ArrowUp: -1,
  ArrowLeft: -1,
  ArrowDown: 1,
  ArrowRight: 1,
  PageUp: -10,
  PageDown: 10,
};

/** Its items are the children with a `tabindex`. @param {HTMLElement} list */
const itemsOf = (list) =>
  /** @type {HTMLElement[]} */ ([...list.querySelectorAll(":scope > [tabindex]")]);

/** @param {HTMLElement} list */
export function rove(list) {
  // It takes the focus from an item that goes, so that no other gets it unasked.
  list.tabIndex = -1;
  list.addEventListener("focusin", () => settle(list));
  list.addEventListener("keydown", (event) => {
    const items = itemsOf(list);
    /** @type {Record<string, number>} */
    const steps = { ...STEPS, Home: -Infinity, End: Infinity };
    if (!(event.key in steps) || event.altKey) return;
    event.preventDefault();
    const wanted = items.findIndex((it) => it === event.target) + steps[event.key];
    items[Math.max(0, Math.min(wanted, items.length - 1))]?.focus();
  });
}

/** Gives the stop to the item with the focus, or else the current one or the first. @param {HTMLElement} list */
export function settle(list) {
  const items = itemsOf(list);
  const stop =
    items.find((it) => it === document.activeElement) ??
    items.find((it) => it.ariaCurrent === "true") ??
    items[0];
  for (const item of items) item.tabIndex = item === stop ? 0 : -1;
}
