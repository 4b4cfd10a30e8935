// The form that asks for a name, and says what went wrong, if anything did.

import { byId, inputOf, setText } from "./dom.js";

/** @param {string} trouble */
export function showDoor(trouble) {
  const options = new URLSearchParams(location.search);
  inputOf("name").value = options.get("PlayerName") ?? "";
  setText("trouble", trouble);
  setText("banner", "");
  byId("door").hidden = false;
  // Someone who was playing a moment ago may still be holding keys.
  if (!trouble) byId("name").focus();
  byId("door").onsubmit = (event) => {
    event.preventDefault();
    options.set("PlayerName", inputOf("name").value);
    if (event.submitter?.id === "watch") options.set("SpectatorOnly", "1");
    else options.delete("SpectatorOnly");
    location.search = options.toString();
  };
}
