// The recording under review: opening it, and saving its labels. Each edit is saved at once, but for a proposal's.

import { command, inTurn, request } from "../commands.js";
import { $, element, fill, write } from "../dom.js";
import { mode, setMode } from "../mode.js";
import { notify } from "../notices.js";
import { state, watch } from "../state.js";
import { counted } from "../words.js";
import { Annotation } from "./annotation.js";
import { Editor } from "./editor.js";

const FIRST_TRACKING = " A video is tracked when it is first used. The terminal shows how far that is.";
const editor = new Editor(() => (take.proposed ? drafts.set(take.file, editor.annotation) : save()));
const drafts = new Map(); // the corrected proposals that have not been accepted, by file
let wanted; // the file that is open, or on its way
let take = null; // what the server said of it
let tracking = new AbortController(); // of the wait for that file's video
let busy = 0; // requests on their way, after which the labels may be others

const entryOf = (file) => [...state.takes, ...state.unlabelled].find((entry) => entry.file === file);

export const openFile = () => wanted;

/** Show a recording, at the first example of `label` if that is given. */
export async function open(file, { label, play = false } = {}) {
  wanted = file;
  $("show-review").disabled = !file;
  dispatchEvent(new Event("takechange"));
  show(null, `Opening ${file}…${entryOf(file)?.video ? FIRST_TRACKING : ""}`);
  tracking.abort(); // a browser has only a few connections
  const { signal } = (tracking = new AbortController());
  if (!file) return setMode("live");
  try {
    // Out of turn, so that other commands do not wait for it.
    if (entryOf(file)?.video) await request("api/track", { file }, signal);
    const loaded = await ask("take", () => ({ file }));
    if (wanted !== file) return;
    show(loaded);
    const { annotation, player } = editor;
    const first = (loaded.proposed ? annotation.byScore() : annotation.events).find(
      (each) => !label || each.label === label,
    );
    const playing = play && !matchMedia("(prefers-reduced-motion)").matches;
    if (first) editor.select(first);
    player.seek(!first ? loaded.start : playing ? first.start : (first.start + first.end) / 2);
    if (playing) player.play();
  } catch (error) {
    if (!signal.aborted) show(null, error.message, true);
  }
}

/** `values` is a function, since they may depend on the answers to earlier requests. */
async function ask(name, values, onAnswer = (answer) => answer) {
  busy++;
  try {
    return await inTurn(async () => onAnswer(await request(`api/${name}`, values())));
  } finally {
    busy--;
  }
}

function show(loaded, status = "", failed = false) {
  take = loaded;
  const source = entryOf(wanted)?.source;
  $("editor").hidden = !take;
  $("opening").hidden = Boolean(take);
  $("retry").hidden = !failed;
  write($("opening-text"), status);
  write($("take-name"), wanted ?? "");
  const draft = drafts.get(take?.file);
  if (draft) take.proposed = true; // even if the model that proposed it has been replaced
  const annotation = take && (draft ?? new Annotation(take.events, take));
  editor.load(take, annotation, Boolean(source));
  showDeletion();
  if (!take) return;
  const notes = [...take.notes, ...(source ? [`Labelled in ${source}. Make changes there.`] : [])];
  fill(
    $("take-notes"),
    notes.map((text) => element("li", {}, text.replace(`${take.file}: `, ""))),
  );
  $("proposal").hidden = !take.proposed;
  const found = annotation.events.length
    ? `${counted(annotation.events.length, "label")} proposed.`
    : "Nothing was found.";
  write($("proposal-text"), `${found} Correct what is wrong. Nothing is saved until you accept.`);
}

function showDeletion() {
  $("delete-take").hidden = !state.takes.some(({ file, source }) => file === wanted && !source);
}

/** Say whether it worked. If not, the labels are shown as they are on disk. */
async function save() {
  const edited = take;
  const events = structuredClone(editor.annotation.events);
  try {
    const values = () => ({ file: edited.file, events, version: edited.version });
    await ask("label", values, ({ version }) => (edited.version = version));
    return true;
  } catch (error) {
    notify(error.message);
    if (take === edited && !edited.proposed) await reload({ force: true });
    return false;
  }
}

/** Load the open recording again if its labels have changed, and stay at the same place in it. */
async function reload({ force = false } = {}) {
  const shown = take;
  const loaded = await ask("take", () => ({ file: shown.file })).catch(() => null);
  if (!loaded || busy || take !== shown || (loaded.version === shown.version && !force)) return;
  const { time } = editor.player;
  show(loaded);
  editor.player.seek(time);
}

/** Save a proposal, and go on to the least certain of the rest. */
async function accept() {
  const { file } = take;
  if (busy || !(await save())) return;
  drafts.delete(file);
  const next = state.unlabelled.find(
    (entry) => entry.file !== file && (entry.labels.length || entry.certainty !== null),
  );
  if (wanted === file) open(next?.file ?? file, { play: Boolean(next) });
}

/** Start from no labels, which are then saved as they are made. */
function discard() {
  const { time } = editor.player;
  drafts.delete(take.file);
  show({ ...take, events: [], proposed: false });
  editor.player.seek(time);
}

$("accept").onclick = accept;
$("discard").onclick = discard;
$("retry").onclick = () => open(wanted);
$("delete-take").onclick = () => command("delete", { file: wanted });
addEventListener("modechange", () => mode() === "live" && editor.player.pause());
addEventListener("beforeunload", (leaving) => drafts.size && leaving.preventDefault());

watch(["takes", "unlabelled"], () => {
  for (const file of drafts.keys()) if (!state.unlabelled.some((entry) => entry.file === file)) drafts.delete(file);
  if (!wanted) return;
  const entry = entryOf(wanted);
  showDeletion();
  if (!entry) open(undefined);
  else if (take && !busy && entry.version !== take.version) reload();
});
