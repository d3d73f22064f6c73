// Where the frames come from: the camera in this page, the simulated performer, or another tracker.

import { SKELETONS } from "../camera/tracker.js";
import { command } from "./commands.js";
import { $, write } from "./dom.js";
import { notify } from "./notices.js";
import { prepare } from "./record.js";
import { kindOf, state, watch } from "./state.js";
import { startWebcam } from "./webcam.js";

const DEFAULT_PORT = "8765";
const form = $("choose-source");
let webcam = null;
let starting = false;

async function useCamera(submit) {
  submit.preventDefault();
  starting = true;
  show();
  try {
    webcam = await startWebcam($("picture"), form.target.value, (text) => write($("camera-status"), text));
    starting = false;
    show();
    if (!state.connected) webcam.stop();
    await webcam.ended;
  } catch (error) {
    notify(error.message ?? `The tracker failed: ${error}`);
  }
  webcam = null;
  starting = false;
  show();
}

function show() {
  const { connected, tracker, repertoire } = state;
  const sending = repertoire ? "Simulated performer" : webcam ? "Camera" : `Tracker: ${tracker?.name}`;
  write($("source"), !connected ? "The studio has stopped" : tracker ? sending : "No tracker");
  $("source").classList.toggle("on", Boolean(tracker));
  $("stopped").hidden = connected;
  form.hidden = Boolean(!connected || tracker || repertoire || webcam || starting);
  $("camera-status").hidden = !(connected && (starting || (webcam && !tracker)));
  $("stop-camera").hidden = !webcam;
  $("performer").hidden = !repertoire;
  if (repertoire && !$("repertoire").length) $("repertoire").append(...repertoire.map((name) => new Option(name)));
}

form.onsubmit = useCamera;
$("stop-camera").onclick = () => webcam.stop();
$("simulate").onclick = () => command("simulate");
$("dismiss").onclick = () => command("dismiss");
$("perform").onclick = () => command("perform", { action: $("repertoire").value, kind: kindOf($("repertoire").value) });
$("repertoire").onchange = () => prepare($("repertoire").value);
write($("feed-command"), location.port === DEFAULT_PORT ? "kinelex feed" : `kinelex feed --to ws://${location.host}`);

watch(["connected"], () => state.connected || webcam?.stop()); // it must not film for nobody
watch(["connected", "tracker", "repertoire"], show);
watch(["skeleton", "together"], () => {
  $("group-hint").hidden = !state.together;
  if (state.together) form.target.value = "hands";
  form.target.value =
    Object.keys(SKELETONS).find((target) => SKELETONS[target] === state.skeleton) ?? form.target.value;
});
