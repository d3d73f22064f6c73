// One take: its replay, and its repetitions to drag, relabel and remove. Each change is saved at once.

import { $, colourOf, command, element, fill, notify } from "./common.js";

const STEP = 0.05; // seconds that an arrow key moves an edge
const SHORTEST = 0.1;
const TOUCHING = 0.002; // seconds by which rounding may make neighbours overlap
const player = new Kinelex.SkeletonView($("player"));
let take = null; // { file, version, start, end, times, poses, departure, bones, up, events }
let wanted; // the file that is open, or on its way
let source; // the other program's file that has its labels, if any
let saving = 0; // changes that are on their way
let selected = null;
let undoable = []; // the events after each saved change, for undo
let cursor = 0;
let playingSince = null;

export const openFile = () => wanted;

/** Show a take. One whose labels are in another program's file can be played but not changed. */
export async function open(file, labelledIn) {
  wanted = file;
  source = labelledIn;
  const loaded = file && (await command("take", { file }));
  if (wanted === file) show(loaded || null);
}

/** Load the open take again if another tab or program has changed its labels, which are at `version` by now. */
export async function refresh(version) {
  const shown = take;
  if (saving || (shown && (shown.file !== wanted || shown.version === version))) return;
  const file = wanted;
  const loaded = await command("take", { file });
  if (!loaded || saving || wanted !== file || take !== shown || loaded.version === shown?.version) return;
  show(loaded);
  if (shown) notify(`The labels of ${file} were changed elsewhere, and have been reloaded.`);
}

function show(loaded) {
  take = loaded;
  $("editor").hidden = !take;
  if (!take) return;
  selected = take.events[0];
  undoable = [structuredClone(take.events)];
  cursor = selected ? (selected.start + selected.end) / 2 : take.start;
  $("track").style.minWidth = `${Math.min(20 * (take.end - take.start), 10000)}px`;
  $("take-name").textContent = take.file;
  $("imported").textContent = `Labelled in ${source}. Make changes there.`;
  $("imported").hidden = !source;
  $("tools").hidden = $("delete-take").hidden = $("segments").inert = Boolean(source);
  player.up = take.up;
  player.reset();
  take.poses.forEach((pose) => player.include(pose));
  play(false);
  showSegments();
}

async function save() {
  take.events.sort((a, b) => a.start - b.start);
  const edited = take;
  const events = structuredClone(take.events);
  undoable.push(structuredClone(events));
  showSegments();
  saving++;
  const values = () => ({ file: edited.file, events, version: edited.version });
  const saved = await command("label", values, ({ version }) => (edited.version = version));
  saving--;
  if (!saved && wanted === edited.file) open(wanted, source);
}

const share = (time) => (time - take.start) / (take.end - take.start);
const timeAt = (x) => take.start + ((x - $("track").getBoundingClientRect().left) / $("track").clientWidth) * (take.end - take.start);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Move one edge of an event, or both, as far as the take's ends allow, and the neighbours that it does not overlap yet. */
function move(event, edge, seconds) {
  const before = take.events.findLast(({ end }) => end <= event.start + TOUCHING)?.end ?? take.start;
  const after = take.events.find(({ start }) => start >= event.end - TOUCHING)?.start ?? take.end;
  const earliest = edge === "end" ? event.start + SHORTEST - event.end : before - event.start;
  const latest = edge === "start" ? event.end - SHORTEST - event.start : after - event.end;
  for (const side of edge ? [edge] : ["start", "end"]) event[side] += clamp(seconds, earliest, latest);
  cursor = event[edge ?? "start"];
  placeSegments();
}

function add(time) {
  const around = take.events.find(({ start, end }) => start + SHORTEST < time && time < end - SHORTEST);
  const next = take.events.find(({ end }) => end > time);
  const added = around
    ? { ...around, start: time }
    : { label: selected?.label ?? ($("label").value || "action"), start: time, end: Math.min(time + 1, next?.start ?? take.end) };
  if (added.end - added.start < SHORTEST) return;
  if (around) around.end = time; // inside a repetition, adding splits it in two
  take.events.push((selected = added));
  save();
}

function remove() {
  const index = take.events.indexOf(selected);
  take.events.splice(index, 1);
  selected = take.events[index] ?? take.events.at(-1);
  save();
}

function undo() {
  take.events = undoable.splice(-2)[0];
  selected = take.events[0];
  save();
}

function showSegments() {
  fill($("segments"), take.events.map(segment));
  placeSegments();
}

function segment(event) {
  const edges = [element("span"), element("span")];
  [edges[0].dataset.edge, edges[1].dataset.edge] = ["start", "end"];
  const node = element("div", { className: "segment", tabIndex: 0, role: "group", colour: colourOf(event.label) }, event.label, ...edges);
  node.onfocus = () => {
    if (selected !== event) cursor = event.start;
    selected = event;
    placeSegments();
  };
  node.onpointerdown = (down) => {
    const edge = down.target.dataset.edge;
    const grip = timeAt(down.clientX) - event[edge ?? "start"];
    const before = event.start + event.end;
    node.setPointerCapture(down.pointerId);
    node.onpointermove = ({ clientX }) => move(event, edge, timeAt(clientX) - grip - event[edge ?? "start"]);
    node.onlostpointercapture = ({ clientX }) => {
      node.onpointermove = null;
      if (event.start + event.end !== before) return save();
      cursor = timeAt(clientX);
      draw();
    };
  };
  node.onkeydown = (press) => {
    const step = { ArrowLeft: -STEP, ArrowDown: -STEP, ArrowRight: STEP, ArrowUp: STEP }[press.key];
    if (step) {
      move(event, /Up|Down/.test(press.key) ? "start" : press.shiftKey ? "end" : undefined, step);
      save();
    } else if (press.key === "Delete" || press.key === "Backspace") remove();
    else if (press.key === "Enter") $("segment-label").select();
    else return;
    press.preventDefault();
  };
  return node;
}

function placeSegments() {
  take.events.forEach((event, index) => {
    const node = $("segments").children[index];
    Object.assign(node.style, { left: `${100 * share(event.start)}%`, right: `${100 * (1 - share(event.end))}%` });
    node.ariaLabel = node.title = `${event.label}, ${event.start.toFixed(2)} to ${event.end.toFixed(2)} s`;
    node.ariaCurrent = event === selected;
  });
  $("segment-label").value = selected?.label ?? "";
  $("segment-label").disabled = $("delete-segment").disabled = !selected;
  $("undo").disabled = undoable.length < 2;
  draw();
}

function draw() {
  const pose = take.poses[Math.max(0, take.times.findLastIndex((time) => time <= cursor))];
  const event = take.events.find(({ start, end }) => start <= cursor && cursor < end);
  player.yaw = $("mirror").checked ? Math.PI : 0;
  player.draw([{ pose, bones: take.bones, colour: colourOf(event?.label) }]);
  const { context, width, height, ink } = Kinelex.surface($("motion"));
  context.moveTo(0, height);
  take.times.forEach((time, index) => context.lineTo(share(time) * width, height * (0.97 - 0.65 * take.departure[index])));
  context.lineTo(width, height);
  Object.assign(context, { fillStyle: ink, globalAlpha: 0.25 }).fill();
  Object.assign(context, { globalAlpha: 1 }).fillRect(share(cursor) * width - 1, 0, 2, height);
}

function play(on) {
  $("play").textContent = on ? "Pause" : "Play";
  const since = (playingSince = on ? performance.now() - 1000 * (cursor - take.start) : null);
  const advance = () => {
    if (!take || playingSince !== since) return;
    cursor = take.start + (((performance.now() - since) / 1000) % (take.end - take.start));
    draw();
    requestAnimationFrame(advance);
  };
  if (on) advance();
}

$("motion").onpointerdown = $("motion").onpointermove = ({ buttons, clientX }) => {
  if (!buttons) return;
  cursor = clamp(timeAt(clientX), take.start, take.end);
  play(false);
  draw();
};
$("track").ondblclick = ({ clientX }) => $("segments").inert || add(timeAt(clientX));
$("segment-label").onchange = ({ target }) => {
  selected.label = target.value.trim() || selected.label;
  save();
};
$("segment-label").onkeydown = ({ key, target }) => {
  if (key !== "Enter") return;
  target.blur(); // saves, which makes the segments anew
  $("segments").children[take.events.indexOf(selected)].focus();
};
$("play").onclick = () => play(playingSince === null);
$("add-segment").onclick = () => add(cursor);
$("delete-segment").onclick = remove;
$("undo").onclick = undo;
$("delete-take").onclick = () => command("delete", { file: take.file });
addEventListener("resize", () => take && draw());
