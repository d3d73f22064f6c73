// The countdown and the take under way, seen and heard from across the room.

import { command } from "./commands.js";
import { $, write } from "./dom.js";
import { watchView } from "./state.js";

const SILENCE = 3000; // ms without a view, after which a studio that was recording counts as stuck
let cue = "";
let silenceTimer;
let audio;

function show(take) {
  const counting = take?.elapsed < 0;
  $("recording").hidden = !take;
  $("count-in").hidden = !counting;
  clearTimeout(silenceTimer);
  if (take) {
    const phase = counting ? "Get ready:" : take.flowing ? "● Recording" : "Waiting for the tracker:";
    say(`${phase} ${take.label ?? "background"}`, !counting && !take.flowing);
    write($("count-in"), `${Math.ceil(-take.elapsed)}`);
    $("recording-progress").value = Math.max(0, take.elapsed / take.seconds);
    silenceTimer = setTimeout(() => say("The studio is not answering", true), SILENCE);
  }
  const next = !take ? "" : counting ? $("count-in").textContent : "go";
  if (next !== cue) beep(counting ? 520 : 880, counting ? 0.08 : 0.3);
  cue = next;
}

function say(text, waiting) {
  write($("recording-text"), text);
  $("recording").classList.toggle("waiting", waiting);
}

function beep(pitch, seconds) {
  audio ??= new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: pitch });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + seconds);
}

$("stop").onclick = () => command("stop");
watchView((view) => show(view.take));
