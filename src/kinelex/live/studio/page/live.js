// The live view: skeletons, over the camera's picture if there is one, and the events of the last half minute.

import { inPicture } from "../camera/poses.js";
import { $, write } from "./dom.js";
import { IDLE, colourOf } from "./labels.js";
import { state, watchView } from "./state.js";

const FRAMED_POSES = 240; // so that the view neither jumps nor stays wide after one glitch
const skeletons = new Kinelex.SkeletonView($("skeleton"));
const history = new Kinelex.Timeline($("history"), { colourOf, start: -30, end: 0 }); // seconds from now
const picture = $("picture");
let figures = [];
let recentPoses = [];

function showPeople(people) {
  const { tracker } = state;
  figures = (tracker ? people : []).map(({ pose, person, current }) => ({
    pose,
    bones: tracker.bones,
    colour: current ? colourOf(current.label) : IDLE,
    caption: typeof person === "number" ? `person ${person}` : person,
  }));
  recentPoses = tracker ? [...recentPoses.slice(-FRAMED_POSES), ...people.map(({ pose }) => pose)] : [];
  draw();
}

function draw() {
  const hasPicture = Boolean(picture.srcObject && picture.videoWidth);
  for (const layer of [picture, $("skeleton")]) layer.classList.toggle("flipped", hasPicture && $("mirror").checked);
  if (hasPicture) {
    const placed = figures.map(({ pose, bones, colour }) => ({ pose: inPicture(pose, picture), bones, colour }));
    return skeletons.drawOver(picture, placed);
  }
  Object.assign(skeletons, { up: state.tracker?.up, yaw: $("mirror").checked ? Math.PI : 0 });
  skeletons.reset();
  recentPoses.forEach((pose) => skeletons.include(pose));
  skeletons.draw(figures);
}

/** Events on an earlier clock are left out, since a tracker that restarts counts the same seconds again. */
function drawHistory({ people, time, clock }) {
  const over = (state.events ?? []).filter((event) => event.clock === clock);
  const underWay = people.flatMap(({ current }) => (current ? [{ ...current, faint: true }] : []));
  const fromNow = (event) => ({ ...event, start: event.start - time, end: event.end - time });
  history.draw([{ events: [...over, ...underWay].map(fromNow) }]);
  $("history").ariaLabel = `Events of the last 30 seconds: ${over.filter(({ end }) => end > time - 30).length}`;
}

picture.onloadeddata = picture.onemptied = $("mirror").onchange = draw;
watchView((view) => {
  showPeople(view.people);
  drawHistory(view);
  $("out-of-view").hidden = !view.warning;
  write($("out-of-view"), view.warning ?? "");
});
