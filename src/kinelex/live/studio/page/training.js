// The Train button, and what came of it: a held-out score, the actions that are confused, and what to record next.

import { command } from "./commands.js";
import { $, element, fill, write } from "./dom.js";
import { colourOf, isIgnored } from "./labels.js";
import { setMode } from "./mode.js";
import { prepare } from "./record.js";
import { state, watch } from "./state.js";
import { percent } from "./words.js";

const PHASES = { training: "Training…", testing: "Testing…" };
const GOOD = 0.9;
const POOR = 0.7;

function showButton() {
  const { phase, stale, ready, text } = state.model;
  const teaches = state.takes.some(({ labels }) => labels.some((label) => !isIgnored(label)));
  write($("train"), PHASES[phase] ?? (ready ? "Train again" : "Train"));
  $("train").disabled = Boolean(phase) || !teaches;
  $("train").classList.toggle("primary", stale || !ready);
  $("train").classList.toggle("busy", Boolean(phase));
  write($("model"), text);
  $("model").classList.toggle("warning", stale);
  $("report").classList.toggle("outdated", stale || Boolean(phase));
}

function showReport() {
  const { report } = state;
  $("report").hidden = !report;
  if (!report) return;
  const share = report.right / report.tested;
  $("score").hidden = !report.tested;
  $("score").className = share >= GOOD ? "good" : share >= POOR ? "warning" : "danger";
  write($("score-value"), percent(share));
  write($("score-count"), `${report.right} of ${report.tested} held-out examples named rightly`);
  write($("score-how"), report.how);
  fill($("confused"), [...report.confused.map(confusion), ...report.warnings.map(warning)]);
  fill($("next"), report.next.slice(0, 2).map(step));
  fill(
    $("training-notes"),
    report.notes.map((text) => element("li", {}, text)),
  );
  $("training-notes").parentElement.hidden = !report.notes.length;
}

function confusion({ labels, swapped, tested }) {
  const [one, other] = labels.map((label) => element("b", { className: "chip", colour: colourOf(label) }, label));
  return element("li", {}, one, " and ", other, ` are confused: ${swapped} of ${tested}`);
}

const warning = (text) => element("li", { className: "warning" }, text);

const step = ({ text, record }) =>
  element("li", {}, element("button", { className: "step", onclick: () => prepare(record) }, text));

$("train").onclick = () => command("train");
watch(["model", "takes"], showButton);
watch(["report"], showReport);
watch(["model"], (before) => {
  if (before.model?.phase === "training" && state.model.phase === "testing" && state.tracker) setMode("live");
});
