// The live view: skeletons, the countdown, warnings, scores and the latest events.

import { $, colourOf, write } from "./common.js";

const skeletons = new Kinelex.SkeletonView($("skeleton"));
const history = new Kinelex.Timeline($("history"), { colourOf, start: -30, end: 0 }); // seconds from now
let recentPoses = [];
let cue = "";
let audio;

export function showView(view, state) {
  drawPeople(view.people, state.tracker);
  const underWay = view.people.flatMap(({ current }) => (current ? [{ ...current, faint: true }] : []));
  const fromNow = (event) => ({ ...event, start: event.start - view.time, end: event.end - view.time });
  history.draw([{ events: [...state.events, ...underWay].map(fromNow) }]);
  $("scores").querySelectorAll("progress").forEach((bar, index) => (bar.value = view.scores[index] ?? 0));
  $("out-of-view").hidden = !view.warning;
  write("out-of-view", view.warning ?? "");
  showTake(view.take);
}

export function flash({ label }) {
  $("flash").textContent = label;
  $("flash").style.setProperty("--colour", colourOf(label));
  $("flash").animate({ opacity: [1, 1, 0] }, 2500);
}

function drawPeople(people, tracker) {
  // The view holds the last few seconds of movement, so that it neither jumps nor stays wide after one glitch.
  recentPoses = tracker ? [...recentPoses.slice(-240), ...people.map(({ pose }) => pose)] : [];
  Object.assign(skeletons, { up: tracker?.up, yaw: $("mirror").checked ? Math.PI : 0 });
  skeletons.reset();
  recentPoses.forEach((pose) => skeletons.include(pose));
  skeletons.draw(
    (tracker ? people : []).map(({ pose, person, current }) => ({
      pose,
      bones: tracker.bones,
      colour: current ? colourOf(current.label) : "#c9d6ea",
      caption: person !== null ? `person ${person}` : "",
    })),
  );
}

/** The take under way, if any. It is said to be recording only while frames are coming. */
export function showTake(take) {
  const counting = take?.elapsed < 0;
  $("recording").hidden = !take;
  $("count-in").hidden = !counting;
  if (take) {
    const phase = counting ? "Get ready:" : take.flowing ? "● Recording" : "Waiting for the tracker:";
    write("recording-text", `${phase} ${take.label ?? "background"}`);
    $("recording").classList.toggle("waiting", !counting && !take.flowing);
    write("count-in", `${Math.ceil(-take.elapsed)}`);
    $("recording-progress").value = Math.max(0, take.elapsed / take.seconds);
  }
  const next = !take ? "" : counting ? $("count-in").textContent : "go";
  if (next !== cue) beep(counting ? 520 : 880, counting ? 0.08 : 0.3);
  cue = next;
}

/** The performer stands away from the screen, so the countdown, the start and the end can be heard. */
function beep(pitch, seconds) {
  audio ??= new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: pitch });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + seconds);
}
