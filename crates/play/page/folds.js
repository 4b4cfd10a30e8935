// The buttons that fold the panels away.

import { byId } from "./dom.js";

/** As in layout.css. Such a screen has room for one panel, and starts with none. */
const SMALL = matchMedia("(width < 860px) or (height < 520px)");

export function offerFolding() {
  const buttons = [...byId("folds").querySelectorAll("button")];
  /** @type {(button: HTMLElement, isOpen: boolean) => void} */
  const set = (button, isOpen) => {
    button.ariaExpanded = String(isOpen);
    byId(button.getAttribute("aria-controls") ?? "").hidden = !isOpen;
  };
  const reset = () => buttons.forEach((button) => set(button, !SMALL.matches));
  for (const button of buttons) {
    button.addEventListener("click", () => {
      const opens = button.ariaExpanded !== "true";
      if (SMALL.matches) reset();
      set(button, opens);
    });
  }
  SMALL.addEventListener("change", reset);
  reset();
}
