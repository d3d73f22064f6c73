// Skeletons and timelines on a canvas, for reports, `kinelex show` and the studio.
// A plain script that defines `Kinelex`. CSS sets a canvas's size; its `color` and `font` are those of the lettering.
"use strict";

const Kinelex = (() => {
  // style.py reads these too, so that figures and pages agree.
  const PALETTE = [
    "#3b7dd8", "#e8833a", "#2fa37a", "#d6506b", "#8c6bd1", "#b8962e",
    "#2ba6c4", "#d06bb5", "#74a338", "#a86a4c", "#5f6fb8", "#7f8c99",
    "#2a5ea6", "#b34f12", "#1c7657", "#a32e4a", "#6848b0", "#7d7217", "#17748a", "#5a6673",
    // From here on, hues go round by the golden angle.
    "#4157c8", "#8e3629", "#32ae66", "#a141c8", "#8e8e29", "#328aae", "#c84179", "#368e29", "#4832ae", "#c87f41",
    "#298e75", "#ae32a8", "#9ac841", "#294f8e", "#ae323c", "#41c85e", "#5c298e", "#ae9532", "#41bcc8", "#8e2968",
    "#5bae32", "#4146c8", "#8e4329", "#32ae76", "#b241c8", "#818e29", "#327aae", "#c84168", "#298e2a", "#5732ae",
    "#c89141", "#298e82", "#ae3299", "#89c841", "#29428e", "#ae3932", "#41c86f", "#69298e", "#aea532", "#41abc8",
    "#8e295b", "#4bae32", "#4e41c8", "#8e5029", "#32ae86", "#c341c8", "#748e29", "#326aae", "#c84157", "#298e37",
    "#6732ae", "#c8a241", "#298d8e", "#ae3289", "#78c841", "#29358e", "#ae4832", "#41c880", "#76298e", "#a8ae32",
    "#419ac8", "#8e294e", "#3bae32", "#5f41c8", "#8e5d29", "#32ae96", "#c841bb", "#678e29", "#325aae", "#c84145",
    "#298e44", "#7732ae", "#c8b341", "#29808e", "#ae3279", "#67c841", "#2b298e", "#ae5832", "#41c892", "#83298e",
    "#98ae32", "#4188c8", "#8e2941", "#32ae39", "#7041c8", "#8e6a29", "#32aea5", "#c841aa", "#5a8e29", "#324aae",
    "#c84e41", "#298e51", "#8732ae", "#c8c441", "#29748e", "#ae3269", "#56c841", "#37298e", "#ae6832", "#41c8a3",
  ];
  // For each value of `up`, the signed axes (from 1) that point right, up and away in the picture.
  const AXES = { y: [1, 2, 3], "-y": [1, -2, -3], z: [1, 3, -2], "-z": [1, -3, 2], x: [-2, 1, 3], "-x": [2, -1, 3] };

  /** The colour of the `index`th label or body. */
  const colour = (index) => PALETTE[index % PALETTE.length];

  /** Text that takes its own direction, and leaves that of the sentence around it alone. */
  const isolated = (text) => `\u2068${text}\u2069`;

  /** Clear a canvas and match its pixels to the screen's. The context then draws in CSS pixels. */
  function surface(canvas) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const style = getComputedStyle(canvas);
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: `12px ${style.fontFamily}`, textBaseline: "middle", lineCap: "round" });
    return { context, width, height, ink: style.color };
  }

  function line(context, from, to) {
    context.beginPath();
    context.moveTo(...from);
    context.lineTo(...to);
    context.stroke();
  }

  /** The corners of the convex hull of points, in order (Andrew's monotone chain). */
  function hull(points) {
    const turn = ([ax, ay], [bx, by], [cx, cy]) => (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
    const side = (sorted) => {
      const corners = [];
      for (const point of sorted) {
        while (corners.length > 1 && turn(corners.at(-2), corners.at(-1), point) <= 0) corners.pop();
        corners.push(point);
      }
      return corners.slice(0, -1);
    };
    const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
    return [...side(sorted), ...side(sorted.reverse())];
  }

  /** A pale shape around points that no bones join, so that they are seen as one body. */
  function silhouette(context, points, margin) {
    context.save();
    Object.assign(context, { globalAlpha: 0.2, lineWidth: 2 * margin, lineJoin: "round" });
    context.beginPath();
    for (const corner of hull(points)) context.lineTo(...corner);
    context.closePath();
    context.fill();
    context.stroke();
    context.restore();
  }

  /** Write `text` from x, without its middle where it is wider than `room`: names tend to differ at their ends. */
  function write(context, text, x, y, room) {
    const letters = [...String(text)];
    const fits = Math.floor((letters.length * room) / context.measureText(text).width);
    const tail = fits < 8 ? 0 : Math.floor((fits - 2) / 2);
    if (fits < letters.length) letters.splice(fits - 2 - tail, letters.length - fits + 2, "…");
    if (fits > 3 || letters.join("") === String(text)) context.fillText(isolated(letters.join("")), x, y, room);
  }

  /**
   * Bodies on a canvas. A pose is a list of [x, y] or [x, y, z], with null for a joint that is not seen.
   * `up` is as in kx.Recording (null for a camera's view from above, with y down), and `yaw` turns a 3D scene about
   * the vertical, in radians.
   */
  class SkeletonView {
    constructor(canvas, { up = "y", yaw = 0 } = {}) {
      Object.assign(this, { canvas, up, yaw });
      this.reset();
    }

    /** Forget the part of space that `include` has framed. */
    reset() {
      this.low = [Infinity, Infinity, Infinity];
      this.high = [-Infinity, -Infinity, -Infinity];
    }

    /** Widen the view until it holds this pose. Call it on a whole recording, or live on each frame. */
    include(pose) {
      for (const point of pose) {
        if (!point) continue;
        this.upright(point).forEach((value, axis) => {
          this.low[axis] = Math.min(this.low[axis], value);
          this.high[axis] = Math.max(this.high[axis], value);
        });
      }
    }

    upright(point) {
      return AXES[this.up ?? "-y"].map((axis) => Math.sign(axis) * (point[Math.abs(axis) - 1] ?? 0));
    }

    /** Draw people, each { pose, bones: [[joint, joint], ...] as indices, colour?, caption? }. */
    draw(people) {
      const paper = surface(this.canvas);
      const { width, height } = paper;
      const cos = Math.cos(this.yaw);
      const sin = Math.sin(this.yaw);
      const middle = this.low.map((low, axis) => (low + this.high[axis]) / 2);
      const [wide, tall, deep] = this.low.map((low, axis) => this.high[axis] - low);
      const scale = Math.min((0.86 * width) / (Math.abs(cos) * wide + Math.abs(sin) * deep), (0.8 * height) / tall);
      const place = (point) => {
        const [x, y, z] = this.upright(point).map((value, axis) => (value - middle[axis]) * (isFinite(scale) ? scale : 0));
        return [width / 2 + cos * x + sin * z, 0.53 * height - y];
      };
      this.drawPeople(paper, people, place);
    }

    /** Draw people whose x and y are fractions of the picture of a video, which is fitted in behind the canvas. */
    drawOver(video, people) {
      const paper = surface(this.canvas);
      const scale = Math.min(paper.width / video.videoWidth, paper.height / video.videoHeight);
      const wide = scale * video.videoWidth;
      const tall = scale * video.videoHeight;
      const place = ([x, y]) => [paper.width / 2 + (x - 0.5) * wide, paper.height / 2 + (y - 0.5) * tall];
      this.drawPeople(paper, people, place);
    }

    drawPeople({ context, width, height, ink }, people, place) {
      people.forEach((person, index) => {
        const points = person.pose.map((point) => point && place(point));
        const seen = points.filter(Boolean);
        const reach = Math.max(0, ...seen.map(([x, y]) => Math.hypot(x - seen[0][0], y - seen[0][1])));
        const stroke = Math.max(1.5, Math.min(width, height, 4 * reach) / (points.length > 40 ? 200 : 85));
        context.strokeStyle = context.fillStyle = person.colour ?? colour(index);
        const isBoneless = person.bones.length === 0;
        const radius = Math.max(0.95 * stroke, isBoneless && points.length <= 40 ? 2.5 : 0);
        if (isBoneless) silhouette(context, seen, 2 * radius);
        context.lineWidth = stroke;
        context.globalAlpha = 0.75;
        for (const [a, b] of person.bones) if (points[a] && points[b]) line(context, points[a], points[b]);
        context.globalAlpha = 1;
        for (const point of seen) {
          context.beginPath();
          context.arc(...point, radius, 0, 2 * Math.PI);
          context.fill();
        }
        if (person.caption && seen.length) {
          const margin = Math.min(context.measureText(person.caption).width, width / 2) / 2;
          const middle = seen.reduce((sum, point) => sum + point[0], 0) / seen.length;
          const x = Math.min(width - margin, Math.max(margin, middle));
          Object.assign(context, { fillStyle: ink, textAlign: "center" });
          write(context, person.caption, x, Math.max(10, Math.min(...seen.map((point) => point[1])) - 16), width / 2);
        }
      });
    }
  }

  /**
   * Rows of events over time. `start` and `end` are the seconds in view, and `colourOf` gives a label's colour.
   * A `row` that is lower than usual has no names. The `hatched` spans, each [start, end], are set off from the rest.
   */
  class Timeline {
    static ROW = 28;
    static AXIS = 20;

    constructor(canvas, options = {}) {
      const usual = { start: 0, end: 1, gutter: 0, colourOf: () => colour(0), unit: "s", row: Timeline.ROW, hatched: [] };
      Object.assign(this, usual, options, { canvas, tracks: [] });
    }

    /** The x, in CSS pixels from the canvas's left edge, of a time. */
    xAt(time) {
      return this.gutter + ((time - this.start) / (this.end - this.start)) * (this.canvas.clientWidth - this.gutter);
    }

    /** The time at an x, which is out of view for one beyond the rows. */
    timeAt(x) {
      const share = (x - this.gutter) / (this.canvas.clientWidth - this.gutter);
      return this.start + share * (this.end - this.start);
    }

    /** The event drawn at a point of the canvas, if any. */
    eventAt(x, y) {
      const time = this.timeAt(x);
      return this.tracks[Math.floor(y / this.row)]?.events.find(({ start, end }) => start <= time && time < end);
    }

    /**
     * Draw tracks, each { name, events: [{ label, start, end, faint?, marked? }] }, and a line at `cursor` seconds.
     * The names go in the gutter, and the canvas takes the height that the tracks need.
     */
    draw(tracks, cursor = null) {
      this.tracks = tracks;
      const bottom = tracks.length * this.row;
      this.canvas.style.height = `${bottom + Timeline.AXIS}px`;
      const { context, width, ink } = surface(this.canvas);
      this.drawAxis(context, width, bottom, ink);
      this.drawHatching(context, width, bottom, ink);
      const margin = Math.floor(this.row / 9);
      tracks.forEach(({ name, events }, row) => {
        const lane = { top: row * this.row + margin, height: this.row - 2 * margin, width };
        Object.assign(context, { fillStyle: ink, globalAlpha: 0.06 });
        context.fillRect(this.gutter, lane.top, width, lane.height);
        context.globalAlpha = 0.8;
        if (name && this.gutter) write(context, name, 0, lane.top + lane.height / 2, this.gutter - 8);
        for (const event of events) {
          if (event.end > this.start && event.start < this.end) this.drawEvent(context, event, lane, ink);
        }
      });
      if (cursor === null || cursor < this.start || cursor > this.end) return;
      Object.assign(context, { strokeStyle: ink, lineWidth: 1.5, globalAlpha: 1 });
      line(context, [this.xAt(cursor), 0], [this.xAt(cursor), bottom]);
    }

    drawEvent(context, event, { top, height, width }, ink) {
      const named = this.row >= Timeline.ROW;
      const left = Math.max(this.gutter, this.xAt(event.start));
      const length = Math.max(1, Math.min(width, this.xAt(event.end)) - left - 1);
      Object.assign(context, { fillStyle: this.colourOf(event.label), globalAlpha: event.faint ? 0.45 : 1 });
      context.beginPath();
      context.roundRect(left, top, length, height, named ? 3 : 0);
      context.fill();
      Object.assign(context, { fillStyle: event.faint ? ink : "#fff", strokeStyle: ink, globalAlpha: 1 });
      context.lineWidth = named ? 2 : 1;
      if (event.marked) context.stroke();
      if (named && length > 24) write(context, event.label, left + 4, top + height / 2 + 0.5, length - 7);
    }

    drawHatching(context, width, bottom, ink) {
      for (const [start, end] of this.hatched) {
        const left = Math.max(this.gutter, this.xAt(start));
        const right = Math.min(width, this.xAt(end));
        if (left >= right) continue;
        context.save();
        context.beginPath();
        context.rect(left, 0, right - left, bottom);
        context.clip();
        Object.assign(context, { strokeStyle: ink, lineWidth: 1, globalAlpha: 0.25 });
        for (let x = left; x < right + bottom; x += 7) line(context, [x, 0], [x - bottom, bottom]);
        context.restore();
      }
    }

    drawAxis(context, width, bottom, ink) {
      const least = ((this.end - this.start) * 80) / (width - this.gutter);
      if (!(least > 0 && isFinite(least))) return;
      const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
      Object.assign(context, { strokeStyle: ink, fillStyle: ink, lineWidth: 1 });
      for (let tick = Math.ceil(this.start / step); tick * step < this.end; tick++) {
        const x = this.xAt(tick * step);
        context.globalAlpha = 0.15;
        line(context, [x, 0], [x, bottom + 14]);
        context.globalAlpha = 0.65;
        const text = `${+(tick * step).toPrecision(10)} ${this.unit}`;
        if (x + 4 + context.measureText(text).width < width) context.fillText(text, x + 4, bottom + 10);
      }
    }
  }

  return { colour, isolated, surface, SkeletonView, Timeline };
})();
