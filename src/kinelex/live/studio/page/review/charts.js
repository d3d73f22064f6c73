// What is painted on the track: the time axis, the curve of the movement, and the overview of the whole.

import { colourOf } from "../labels.js";
import { clock } from "../words.js";

const AXIS = 20; // px, as in review.css
const UNLABELLED = "not labelled, so it teaches nothing";
const TICK_SPACING = 70; // px at least
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

/** The axis and the curve in view. `events` are painted too, for when there are too many to be elements. */
export function drawTrack(canvas, take, viewport, { events, unlabelled }) {
  const surface = Kinelex.surface(canvas);
  drawAxis(surface, viewport);
  drawMotion(surface, take, viewport);
  drawEvents(surface, events, (time) => viewport.share(time), AXIS + 4, 0.55);
  unlabelled.forEach((span) => drawUnlabelled(surface, span, viewport));
}

/** All the events, and a frame around the part in view. */
export function drawOverview(canvas, events, viewport) {
  const surface = Kinelex.surface(canvas);
  const { context, width, height, ink } = surface;
  const share = (time) => (time - viewport.start) / (viewport.end - viewport.start);
  drawEvents(surface, events, share, 4, 0.8);
  Object.assign(context, { strokeStyle: ink, globalAlpha: 1, lineWidth: 1.5 });
  const left = share(viewport.from) * width;
  context.strokeRect(left + 1, 1, Math.max(4, share(viewport.to) * width - left - 2), height - 2);
}

function drawAxis({ context, width, height, ink }, viewport) {
  const step = STEPS.find((each) => (each / viewport.length) * width >= TICK_SPACING) ?? viewport.length;
  context.fillStyle = ink;
  for (let tick = Math.ceil(viewport.from / step); tick * step < viewport.to; tick++) {
    const x = viewport.share(tick * step) * width;
    const text = clock(tick * step, step < 1 ? 1 : 0);
    context.globalAlpha = 0.12;
    context.fillRect(x, 0, 1, height);
    context.globalAlpha = 0.65;
    if (x + 5 + context.measureText(text).width < width) context.fillText(text, x + 5, AXIS / 2 + 1);
  }
}

/** Each pixel shows the most movement in its span, so that a short one is not lost when zoomed out. */
function drawMotion({ context, width, height, ink }, { motion, start, end }, viewport) {
  const indexAt = (x) => ((viewport.timeAt(x / width) - start) / (end - start)) * (motion.length - 1);
  context.beginPath();
  context.moveTo(0, height);
  for (let x = 0; x <= width; x++) {
    const index = Math.max(0, Math.min(indexAt(x), motion.length - 1));
    const below = Math.floor(index);
    let value = motion[below] + (index - below) * (motion[Math.ceil(index)] - motion[below]);
    for (let next = below + 1; next < Math.min(indexAt(x + 1), motion.length); next++)
      value = Math.max(value, motion[next]);
    context.lineTo(x, height - 2 - (value / 100) * (height - AXIS - 26));
  }
  context.lineTo(width, height);
  Object.assign(context, { fillStyle: ink, globalAlpha: 0.22 }).fill();
}

function drawUnlabelled({ context, width, height, ink }, [start, end], viewport) {
  const left = Math.max(0, viewport.share(start)) * width;
  const room = Math.min(1, viewport.share(end)) * width - left;
  if (room <= 0) return;
  Object.assign(context, { fillStyle: "#000", globalAlpha: 0.45 }).fillRect(left, AXIS, room, height);
  Object.assign(context, { fillStyle: ink, globalAlpha: 0.6 });
  if (context.measureText(UNLABELLED).width < room - 12) context.fillText(UNLABELLED, left + 6, AXIS + 13);
}

function drawEvents({ context, width, height }, events, share, top, opacity) {
  context.globalAlpha = opacity;
  for (const { label, start, end } of events) {
    context.fillStyle = colourOf(label);
    context.fillRect(share(start) * width, top, Math.max(1, (share(end) - share(start)) * width), height - top - 4);
  }
}
