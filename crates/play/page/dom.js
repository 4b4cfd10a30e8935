// Finding elements, and giving them text. Names reach the page only as `textContent`.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputOf = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id */
export const selectOf = (id) => /** @type {HTMLSelectElement} */ (byId(id));

/** @type {(tag: string, textContent: string) => HTMLElement} */
export const element = (tag, textContent) =>
  Object.assign(document.createElement(tag), { textContent });

/** @type {(id: string, text: string) => void} */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}
