// Brings to life the elements of a page that carry data: `data-scene` (see scene.py) and `data-timeline`.
"use strict";

(() => {
  const UNSEEN = -32768;
  const IN_VIEW = 30; // seconds on the timeline of a long recording, which then scrolls
  const labels = JSON.parse(document.body.dataset.labels);
  const colourOf = (label) => Kinelex.colour(Math.max(0, labels.indexOf(label)));
  const gutterFor = (tracks) => Math.max(0, ...tracks.map(({ name }) => 12 + 7 * Math.min(name.length, 24)));
  const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);

  /** The body's pose at a time, or null while it is away. */
  function poseAt({ times, poses, period }, time) {
    let [frame, after] = [0, times.length];
    while (after - frame > 1) {
      const middle = (frame + after) >> 1;
      if (times[middle] <= time + 1e-3) frame = middle;
      else after = middle;
    }
    if (time < times[0] - period || time > times[frame] + Math.max(0.5, 2 * period)) return null;
    const size = poses.length / times.length;
    return Array.from({ length: size / 3 }, (_, joint) => {
      const at = frame * size + 3 * joint;
      return poses[at] === UNSEEN ? null : [...poses.subarray(at, at + 3)];
    });
  }

  function onDrag(element, action) {
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      action(event);
    };
    element.onpointermove = (event) => event.buttons && action(event);
  }

  function newTimeline(canvas, options) {
    const timeline = new Kinelex.Timeline(canvas, { ...options, colourOf });
    canvas.addEventListener("pointermove", ({ offsetX, offsetY }) => {
      const event = timeline.eventAt(offsetX, offsetY);
      canvas.title = event ? `${event.label}: ${event.start} to ${event.end} ${timeline.unit}` : "";
    });
    return timeline;
  }

  function play(element) {
    const scene = JSON.parse(element.dataset.scene);
    const { start, end, pace, unit, extent, tracks, bodies } = scene;
    const [stage, strip, toggle, slider, speed, clock] = ["stage", "strip", "toggle", "slider", "speed", "clock"].map(
      (name) => element.querySelector(`.${name}`),
    );
    for (const body of bodies) {
      Object.assign(body, { times: unpack(body.times, Float32Array), poses: unpack(body.poses, Int16Array) });
    }
    const view = new Kinelex.SkeletonView(stage);
    view.include([extent.map((size) => -size / 2), extent.map((size) => size / 2)]);
    const timeline = strip && newTimeline(strip, { unit, gutter: gutterFor(tracks) });
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const backdrop = scene.backdrop && new Backdrop(element, scene.backdrop, draw);
    const rate = () => (playing && visible ? pace * (speed?.value ?? 1) : 0);
    let time = start;
    let playing = !still;
    let visible = false;
    let before = null;

    function draw() {
      const people = bodies.map((body, index) => ({
        pose: poseAt(body, (backdrop?.timeShown(time) ?? time) - start),
        bones: body.bones,
        caption: body.name,
        colour: element.dataset.colour ?? Kinelex.colour(index),
      }));
      const present = people.filter(({ pose }) => pose);
      backdrop?.follow(time, rate());
      if (backdrop?.shown) view.drawOver(backdrop.video, present.map((person) => backdrop.placed(person)));
      else view.draw(present);
      if (timeline) {
        const span = Math.min(end - start, IN_VIEW * pace);
        timeline.start = start + Math.min(Math.floor((time - start) / span) * span, end - start - span);
        timeline.end = timeline.start + span;
        timeline.draw(tracks, time);
      }
      if (!toggle) return;
      toggle.textContent = playing ? "Pause" : "Play";
      slider.value = (time - start) / (end - start);
      clock.textContent = `${time.toFixed(unit === "s" ? 2 : 0)} ${unit}`;
      element.querySelectorAll(".now").forEach((chip, row) => {
        const event = tracks[row].events.find((each) => each.start <= time && time < each.end);
        chip.hidden = !event;
        chip.textContent = event ? `${tracks[row].name}: ${event.label}` : "";
        chip.style.background = colourOf(event?.label);
      });
    }

    function seek(to) {
      time = Math.min(end, Math.max(start, to));
      if (backdrop?.leads) backdrop.jump(time);
      draw();
    }

    function flip() {
      playing = !playing;
      draw();
    }

    function step(now) {
      if (rate() && !(backdrop?.shown && backdrop.video.seeking)) {
        const elapsed = Math.min(now - (before ?? now), 200) / 1000;
        time = backdrop?.leads ? backdrop.video.currentTime : time + elapsed * rate();
        if (time >= end || (backdrop?.shown && backdrop.video.ended)) seek(start);
        else draw();
      }
      before = now;
      requestAnimationFrame(step);
    }

    onDrag(stage, (event) => {
      if (extent[2] > 0 && !backdrop?.shown) view.yaw += event.movementX / 100;
      draw();
    });
    if (timeline) onDrag(strip, (event) => seek(timeline.timeAt(event.offsetX)));
    if (toggle) {
      toggle.onclick = flip;
      slider.oninput = () => seek(start + slider.value * (end - start));
      addEventListener("keydown", (event) => {
        const jump = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        if (event.target === speed || !(jump || event.key === " ")) return;
        event.preventDefault();
        if (jump) seek(time + jump * pace * (event.shiftKey ? 1 / 30 : 1));
        else flip();
      });
    } else stage.ondblclick = flip;
    new IntersectionObserver((changes) => {
      visible = changes.at(-1).isIntersecting;
      backdrop?.follow(time, rate());
    }).observe(stage);
    new ResizeObserver(draw).observe(stage);
    requestAnimationFrame(step);
  }

  document.querySelectorAll("[data-scene]").forEach(play);
  for (const key of document.querySelectorAll(".key")) key.style.setProperty("--key", colourOf(key.textContent));
  for (const canvas of document.querySelectorAll("[data-timeline]")) {
    const { start, end, tracks } = JSON.parse(canvas.dataset.timeline);
    const timeline = newTimeline(canvas, { start, end, gutter: gutterFor(tracks) });
    timeline.draw(tracks);
    addEventListener("resize", () => timeline.draw(tracks));
  }
})();
