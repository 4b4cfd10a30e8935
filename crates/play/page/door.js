// The form that asks for a name, and says what went wrong, if anything did. The page's URL keeps the answer.

import { byId, inputOf, setText } from "./dom.js";

/** @param {string} name */
const isBlank = (name) => /^[\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]*$/u.test(name);

/** Who wants to come in. The name is empty if there is none to read. */
export function visitOfUrl() {
  const options = new URLSearchParams(location.search);
  const name = options.get("PlayerName") ?? "";
  const watches = !/^(0|false)$/i.test(options.get("SpectatorOnly") ?? "0");
  return { name: isBlank(name) ? "" : name, watches };
}

/** @param {() => void} enter is called once the URL says who enters */
export function onEntering(enter) {
  byId("door").addEventListener("submit", (event) => {
    event.preventDefault();
    const [url, name] = [new URL(location.href), inputOf("name").value.trim()];
    const watches = event.submitter?.id === "watch";
    if (isBlank(name) && !watches) {
      setText("trouble", "Type a name to play under.");
      return byId("name").focus();
    }
    for (const option of ["PlayerName", "SpectatorOnly"]) url.searchParams.delete(option);
    if (!isBlank(name)) url.searchParams.set("PlayerName", name);
    if (watches) url.searchParams.set("SpectatorOnly", "1");
    history.replaceState(null, "", url);
    enter();
  });
}

/** @param {string} trouble */
export function showDoor(trouble) {
  inputOf("name").value = visitOfUrl().name;
  setText("trouble", trouble);
  [byId("door").hidden, byId("hud").inert] = [false, true];
  // Someone who was playing a moment ago may still be holding keys.
  if (!trouble) byId("name").focus();
}

export function hideDoor() {
  setText("trouble", "");
  [byId("door").hidden, byId("hud").inert] = [true, false];
}
