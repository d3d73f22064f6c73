// The events that the model has found live.

import { command } from "./commands.js";
import { $, element, keepChildren, paint } from "./dom.js";
import { colourOf } from "./labels.js";
import { state, watch } from "./state.js";

function row(id) {
  const { label, score } = state.events.find((event) => event.id === id);
  const reject = {
    className: "small",
    title: "Save this movement as background",
    onclick: () => command("reject", { id }),
  };
  return element(
    "li",
    {},
    element("span", { className: "dot", colour: colourOf(label) }),
    element("span", { className: "name", title: label }, label),
    element("small", {}, score.toFixed(2)),
    element("button", reject, "False trigger?"),
  );
}

function flash({ label }) {
  $("flash").textContent = label;
  paint($("flash"), colourOf(label));
  $("flash").animate({ opacity: [1, 1, 0] }, 2500);
}

watch(["events"], (before) => {
  const rows = keepChildren(
    $("events"),
    state.events.map(({ id }) => id),
    row,
  );
  for (const { id, saved } of state.events) {
    const button = rows.get(id).querySelector("button");
    button.dataset.key = "f";
    if (saved) Object.assign(button, { disabled: true, textContent: "Now background" });
  }
  const [latest] = state.events;
  if (before.events && latest?.id > (before.events[0]?.id ?? 0)) flash(latest);
});

$("reset").onclick = () => command("reset");
