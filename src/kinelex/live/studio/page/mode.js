// What the stage shows: the live view, or the recording under review.

import { $ } from "./dom.js";

const MODES = ["live", "review"];

export const mode = () => document.body.dataset.mode;

export function setMode(next) {
  if (next === mode()) return;
  document.body.dataset.mode = next;
  for (const each of MODES) {
    $(`show-${each}`).ariaPressed = each === next;
    $(each).inert = each !== next;
  }
  dispatchEvent(new Event("modechange"));
}

/** On a narrow screen the stage may be far above the button that was pressed. */
export function showOnStage(next) {
  setMode(next);
  $("stage").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

for (const each of MODES) $(`show-${each}`).onclick = () => setMode(each);
setMode("live");
