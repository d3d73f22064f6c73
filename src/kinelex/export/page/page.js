// An example to copy from: the camera's poses go into streams, and their events are counted. No picture leaves the page.

import { load } from "../detector.js";
import { startCamera } from "./camera/camera.js";
import { inPicture } from "./camera/poses.js";
import { MEDIAPIPE } from "./mediapipe.js";
import { openStream, trackerFor } from "./trackers.js";

const LISTED_EVENTS = 12;
const IDLE = "#dfe5ec";

const $ = (id) => document.getElementById(id);
const element = (tag, textContent = "") => Object.assign(document.createElement(tag), { textContent });
const say = (text) => ($("status").textContent = text);
const complain = (error) => say(error.message ?? `The tracker failed: ${error}`);

const view = new Kinelex.SkeletonView($("skeleton"));
const cards = new Map(); // by label

async function main() {
  const detector = await load();
  detector.labels.forEach(addCard);
  const tracker = trackerFor(detector);
  const isOwn = tracker.skeleton === detector.skeleton.name;
  say(`Tracks with ${tracker.skeleton}.${isOwn ? "" : " The model learnt from another skeleton, so it may do less well."}`);
  $("start").onclick = () => watch(detector, tracker).catch(complain);
  $("start").hidden = false;
}

/** Run the detector on the camera until that is stopped. */
async function watch(detector, tracker) {
  const streams = []; // one for the body, the group, or each hand

  function onFrames(bodies) {
    const [{ time }] = bodies;
    const figures = tracker.framesOf(bodies).flatMap(({ positions }, index) => {
      const stream = (streams[index] ??= openStream(detector, tracker));
      stream.push(positions, time).forEach(count);
      return figuresOf(stream, detector.bodies > 1 ? positions : [positions]);
    });
    view.drawOver($("picture"), figures);
    showScores(streams.map((stream) => stream.scores));
  }

  $("start").hidden = true;
  say("Starting the camera and the tracker…");
  try {
    const camera = await startCamera($("picture"), { target: tracker.target, filesOf: (name) => MEDIAPIPE[name], onFrames });
    $("stop").onclick = camera.stop;
    $("stop").hidden = false;
    say("Watching.");
    await camera.ended;
    say("Stopped.");
  } finally {
    for (const stream of streams) {
      stream.flush().forEach(count);
      stream.close();
    }
    view.drawOver($("picture"), []);
    showScores([]);
    $("stop").hidden = true;
    $("start").hidden = false;
  }
}

/** Poses as they are drawn, in the colour of the action under way. */
function figuresOf({ current, skeleton }, poses) {
  const colour = current ? cards.get(current.label).colour : IDLE;
  return poses.map((pose) => ({ pose: inPicture(pose, $("picture")), bones: skeleton.bones, colour }));
}

function addCard(label, index) {
  const card = { colour: Kinelex.colour(index), count: element("output", "0"), score: element("progress") };
  card.score.value = 0;
  card.score.ariaLabel = `Score of ${label}`;
  card.score.style.accentColor = card.colour;
  $("counts").appendChild(element("li")).append(element("bdi", label), card.count, card.score);
  cards.set(label, card);
}

function showScores(ofStreams) {
  cards.forEach(({ score }, label) => (score.value = Math.max(0, ...ofStreams.map((scores) => scores[label]))));
}

function count({ label, start, end, extent }) {
  cards.get(label).count.value++;
  const row = element("li");
  row.append(element("bdi", label), `, ${(end - start).toFixed(1)} s`);
  if (extent !== null) row.append(`, ${Math.round(100 * extent)}% as far as taught`);
  $("events").prepend(row);
  $("events").children[LISTED_EVENTS]?.remove();
}

main().catch(complain);
