// The page's wiring. The server holds all state, and sends it whenever it changes.

import { $, colourOf, command, element, fill, notify, write } from "./common.js";
import * as editor from "./editor.js";
import { flash, showTake, showView } from "./stage.js";

let state = null;

function connect() {
  const socket = new WebSocket(new URL("view", location.href.replace(/^http/, "ws")));
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "state") showState(message);
    else showView(message, state);
  };
  socket.onclose = () => {
    Object.assign($("source"), { textContent: "The studio has stopped", className: "pill" });
    showTake(undefined);
    setTimeout(connect, 1000);
  };
}

function showState(next) {
  const previous = state;
  const changed = (key) => JSON.stringify(next[key]) !== JSON.stringify(previous?.[key]);
  state = next;
  showControls();
  if (changed("takes") || changed("trash")) showTakes(previous?.takes ?? []);
  if (changed("counts")) showCounts();
  if (changed("events")) showEvents();
  if (previous && state.events[0]?.id > (previous.events[0]?.id ?? 0)) flash(state.events[0]);
  if (changed("notice") && state.notice) notify(state.notice.text);
}

function showControls() {
  const { tracker, repertoire, model, recording } = state;
  write("folder", state.folder.split(/[\\/]/).pop());
  $("folder").title = state.folder;
  write("source", repertoire ? "Simulated performer" : tracker ? `Tracker: ${tracker.name}` : "No tracker");
  write("feed-command", location.port === "8765" ? "kinelex feed" : `kinelex feed --to ws://${location.host}`);
  write("complaint", state.complaint ? `A tracker was refused. ${state.complaint}` : "");
  write("model", model.text);
  write("train", model.training ? "Training…" : "Train");
  $("source").classList.toggle("on", Boolean(tracker));
  $("model").classList.toggle("stale", model.stale);
  $("no-tracker").hidden = Boolean(tracker || repertoire);
  $("performer").hidden = !repertoire;
  if (repertoire && !$("repertoire").length) $("repertoire").append(...repertoire.map((name) => new Option(name)));
  $("record").disabled = $("record-background").disabled = !tracker || recording;
  $("train").disabled = model.training || !state.takes.some(({ labels }) => labels.length);
}

const dot = (label) => element("span", { className: "dot", colour: colourOf(label) });
const name = (text) => element("span", { className: "name", title: text }, text);
const action = (text, title, onclick) => element("button", { className: "small", title, onclick }, text);
const takeName = ({ labels }) => [...new Set(labels)].join(", ") || "background";

function showTakes(before) {
  const labels = new Set(state.takes.flatMap((take) => take.labels));
  labels.forEach(colourOf);
  fill($("labels"), [...labels].map((label) => new Option(label)));
  const takeRow = (take) => {
    const button = element(
      "button",
      { className: "take", value: take.file, title: take.file, onclick: () => select(take.file) },
      dot(take.labels[0]),
      name(takeName(take)),
      element("small", {}, take.labels.length ? `× ${take.labels.length}` : ""),
    );
    return element("li", {}, button);
  };
  const trashRow = (take) =>
    element("li", {}, name(takeName(take)), action("Restore", take.file, () => command("restore", { bin: take.bin })));
  fill($("takes"), state.takes.map(takeRow).reverse());
  fill($("trashed"), state.trash.map(trashRow).reverse());
  $("trash").hidden = !state.trash.length;
  const added = state.takes.findLast(({ file }) => !before.some((take) => take.file === file));
  select((added ?? state.takes.find(({ file }) => file === editor.openFile()))?.file);
}

function select(file) {
  for (const button of $("takes").querySelectorAll("button")) button.ariaCurrent = button.value === file;
  const take = state.takes.find((each) => each.file === file);
  if (file !== editor.openFile()) editor.open(file, take?.source);
  else if (take) editor.refresh(take.version);
}

function showCounts() {
  const row = ([label, count]) =>
    element("li", { colour: colourOf(label) }, name(label), element("progress", { value: 0, ariaLabel: `Score of ${label}` }), element("output", {}, count));
  fill($("scores"), state.counts.map(row));
}

function showEvents() {
  const row = ({ id, label, score, saved }) =>
    element(
      "li",
      {},
      dot(label),
      name(label),
      element("small", {}, score.toFixed(2)),
      saved
        ? element("small", {}, "saved as background")
        : action("False trigger?", "Save this movement as background", () => command("reject", { id })),
    );
  fill($("events"), state.events.map(row));
}

function record(label) {
  document.activeElement.blur(); // so that the keys work while the take runs
  command("record", {
    label,
    countdown: $("countdown").valueAsNumber,
    seconds: $("length").valueAsNumber,
    action: $("repertoire").value || null,
  });
}

$("record-form").onsubmit = (submit) => {
  submit.preventDefault();
  record($("label").value);
};
$("record-background").onclick = () => record(null);
for (const id of ["stop", "train", "reset", "simulate", "dismiss"]) $(id).onclick = () => command(id);
$("perform").onclick = () => command("perform", { action: $("repertoire").value });
$("repertoire").onchange = () => ($("label").value = $("repertoire").value);
$("show-keys").onclick = () => $("keys").showModal();

const shortcuts = new Map([...document.querySelectorAll("[data-key]")].map((button) => [button.dataset.key, button]));
shortcuts.forEach((button, key) => (button.ariaKeyShortcuts = key.trim() || "Space"));

addEventListener("keydown", (press) => {
  const { target } = press;
  const key = press.key?.length === 1 ? press.key.toLowerCase() : press.key;
  if (press.ctrlKey || press.metaKey || press.altKey || $("keys").open) return;
  if (key === "Escape") target.blur();
  else if (target.matches(key === " " ? "input, select, button, summary" : "input:not([type=checkbox]), select")) return;
  if (key === "l") $("label").select();
  else if (key === "f") $("events").querySelector("li:first-child button")?.click();
  else if (shortcuts.get(key)?.checkVisibility()) shortcuts.get(key).click();
  else return;
  press.preventDefault();
});

connect();
