// The lists of takes, of recordings without labels, and of the trash. Choosing one opens it for review.

import { command } from "./commands.js";
import { $, element, fill, write } from "./dom.js";
import { colourOf, isIgnored } from "./labels.js";
import { setMode, showOnStage } from "./mode.js";
import * as review from "./review/review.js";
import { state, watch } from "./state.js";
import { counted, percent, tally } from "./words.js";

const FILTER_FROM = 8; // recordings, from which the filter is offered
let openWhenAsked; // the file that was open when proposals were asked for

const isOwnTake = ({ file }) => file.startsWith("takes/");

/** List only the takes of one action, and open the first at its first example. */
export function showExamples(label) {
  $("filter").value = label;
  showLists();
  choose(ordered(state.takes).find(({ labels }) => labels.includes(label)).file, label);
}

function choose(file, label) {
  showOnStage("review");
  review.open(file, { label, play: true });
}

/** The studio's own takes come first, the newest on top. */
function ordered(takes) {
  const { own = [], others = [] } = Object.groupBy(takes, (take) => (isOwnTake(take) ? "own" : "others"));
  return [...own.reverse(), ...others];
}

function row({ file, labels }, heading, aside = "") {
  const button = element(
    "button",
    { className: "take", value: file, title: `${file}\n${heading}`, onclick: () => choose(file) },
    element("span", { className: "dot", colour: colourOf(labels.find((label) => !isIgnored(label))) }),
    element("span", { className: "name" }, heading),
    element("small", { className: "aside" }, aside),
    element("small", { className: "file" }, file),
  );
  return element("li", {}, button);
}

const takeRow = (take) => row(take, tally(take.labels) || "background");

function unlabelledRow(entry) {
  const { labels, certainty, fault } = entry;
  const heading = labels.length ? `${tally(labels)}?` : certainty === null ? "No labels" : "Nothing found";
  return row(entry, fault ? "Cannot be read" : heading, labels.length && certainty !== null ? percent(certainty) : "");
}

function trashRow({ bin, files, labels }) {
  const where = files.length === 1 ? files[0] : counted(files.length, "recording");
  const restore = element("button", { className: "small", onclick: () => command("restore", { bin }) }, "Restore");
  const name = element("span", { className: "name", title: where }, `${tally(labels) || "background"} `);
  name.append(element("small", {}, where));
  return element("li", {}, name, restore);
}

function showLists() {
  const wanted = $("filter").value.trim().toLowerCase();
  const matches = ({ file, labels }) => [file, ...labels].some((text) => text.toLowerCase().includes(wanted));
  $("filter").hidden = !wanted && state.takes.length + state.unlabelled.length < FILTER_FROM;
  state.takes.forEach(({ labels }) => labels.forEach(colourOf));
  fill($("takes"), ordered(state.takes).filter(matches).map(takeRow));
  $("takes").dataset.empty = wanted ? "No take matches." : "No takes yet.";
  fill($("unlabelled"), state.unlabelled.filter(matches).map(unlabelledRow));
  $("left-out").hidden = !state.unlabelled.length;
  write($("left-out-count"), `${counted(state.unlabelled.length, "recording")} without labels`);
  fill($("trashed"), state.trash.map(trashRow).reverse());
  $("trash").hidden = !state.trash.length;
  markOpen();
}

function markOpen() {
  for (const button of document.querySelectorAll(".take")) button.ariaCurrent = button.value === review.openFile();
}

function showProposing() {
  const { proposing, unlabelled, model } = state;
  write($("propose"), proposing ? `Proposing… ${proposing} to go` : "Propose labels");
  $("propose").hidden = !proposing && unlabelled.every(({ certainty }) => certainty !== null);
  $("propose").disabled = Boolean(proposing) || !model.ready;
  $("propose").title = model.ready ? "" : "Train a model first";
}

/** The user's own recordings are what they came to see, unless a tracker is sending. */
function openFirst() {
  const [first] = [...ordered(state.takes), ...state.unlabelled.filter(({ labels }) => labels.length)];
  if (!first || first.video) return; // tracking takes minutes, so it waits until it is asked for
  review.open(first.file);
  if (!state.tracker && !isOwnTake(first)) setMode("review");
}

function openRecorded(previous) {
  if (!state.recorded || state.recorded === previous) return;
  if (!state.recording) setMode("review");
  review.open(state.recorded);
}

/** Not if the user has turned to other work meanwhile. */
function openLeastCertain() {
  const [first] = state.unlabelled;
  if (first && first.certainty !== null && !state.recording && review.openFile() === openWhenAsked) choose(first.file);
}

function propose() {
  openWhenAsked = review.openFile();
  command("propose");
}

$("filter").oninput = showLists;
$("propose").onclick = propose;
addEventListener("takechange", markOpen);
watch(["takes", "unlabelled", "trash"], showLists);
watch(["unlabelled", "proposing", "model"], showProposing);

watch(["takes"], (before) => before.takes || openFirst());
watch(["recorded"], (before) => before.takes && openRecorded(before.recorded));
watch(["proposing"], (before) => before.proposing && !state.proposing && openLeastCertain());
