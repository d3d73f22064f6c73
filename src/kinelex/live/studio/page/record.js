// The form that records a take.

import { command } from "./commands.js";
import { $, fill, write } from "./dom.js";
import { showOnStage } from "./mode.js";
import { kindOf, state, watch } from "./state.js";

const HINTS = {
  gesture: "Do it about five times, with a short rest between.",
  state: "Be in it when the countdown ends, and stay in it.",
};
const form = $("record-form");

/** Fill in the form for an action, or point to background for null. */
export function prepare(label) {
  if (label !== null) {
    $("label").value = label;
    followLabel();
  }
  $(label === null ? "record-background" : "record").focus();
}

async function record(label) {
  document.activeElement.blur(); // so that the keys work while the take runs
  const timing = { countdown: $("countdown").valueAsNumber, seconds: $("length").valueAsNumber };
  if (await command("record", { label, kind: form.kind.value, ...timing })) showOnStage("live");
}

function followLabel() {
  form.kind.value = kindOf($("label").value.trim()) ?? form.kind.value;
  showHint();
}

const showHint = () => write($("record-hint"), HINTS[form.kind.value]);

form.onsubmit = (submit) => {
  submit.preventDefault();
  record($("label").value);
};
$("record-background").onclick = () => record(null);
$("label").oninput = followLabel;
$("kind").onchange = showHint;
showHint();

watch(["chosen", "learnt"], followLabel);
watch(["tracker", "recording"], () => {
  $("record").disabled = $("record-background").disabled = !state.tracker || state.recording;
});
watch(["takes", "repertoire"], () => {
  const labels = new Set([...state.takes.flatMap((take) => take.labels), ...(state.repertoire ?? [])]);
  fill(
    $("labels"),
    [...labels].map((label) => new Option(label)),
  );
});
