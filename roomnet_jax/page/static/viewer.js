// The photo on the page: its zoom, the marks on it, and pointing at it by mouse, touch or keyboard.

import { length } from "./lengths.js";
import { clamp } from "./numbers.js";
import { wallName } from "./report.js";

const ZOOMS = [1, 8], LETTER = 15, STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const middle = (corners) => [0, 1].map((axis) => corners.reduce((sum, each) => sum + each[axis], 0) / corners.length);

// How many pixels a metre is, for something that stands on the floor at this pixel.
function pixelsPerMetre({ K, world_to_camera: pose, height_m: height }, [x, y]) {
  const ray = [(x - K[0][2]) / K[0][0], (y - K[1][2]) / K[1][1], 1];
  const drop = -ray.reduce((sum, each, i) => sum + each * pose[i][1], 0);
  return (K[0][0] * drop) / height;
}

export class Viewer {
  // `on` has what to do on a click, a stroke, a move or a resize of an object, and a zoom.
  constructor(stage, frame, marks, on) {
    Object.assign(this, { stage, frame, marks, on, zoom: 1, cursor: null, drag: null, stroke: [] });
    marks.onpointerdown = (event) => this.press(event);
    marks.onpointermove = (event) => this.move(event);
    marks.onpointerup = marks.onpointercancel = (event) => this.release(event);
    marks.onclick = (event) => this.wasDragged || on.click(this.pixel(event));
    marks.onkeydown = (event) => this.key(event);
    marks.addEventListener("focus", () => this.draw());
    marks.addEventListener("blur", () => this.draw());
    stage.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 300));
    };
    new ResizeObserver(() => this.draw()).observe(frame);
  }

  get size() {
    return [this.state.layout.image.width, this.state.layout.image.height];
  }

  get screenPixel() {
    return this.size[0] / (this.frame.clientWidth || 1);
  }

  show(state) {
    if (state.id !== this.state?.id) Object.assign(this, { zoom: 1, cursor: null });
    this.state = state;
    this.frame.style.setProperty("--zoom", this.zoom);
    this.marks.style.touchAction = state.tool === "brush" || state.tool === "furnish" ? "pinch-zoom" : "auto";
    this.draw();
  }

  zoomBy(factor) {
    const { stage } = this, grown = clamp(this.zoom * factor, ...ZOOMS) / this.zoom;
    const [x, y] = [stage.scrollLeft + stage.clientWidth / 2, stage.scrollTop + stage.clientHeight / 2];
    this.frame.style.setProperty("--zoom", (this.zoom *= grown));
    stage.scrollTo(x * grown - stage.clientWidth / 2, y * grown - stage.clientHeight / 2);
    this.on.zoom();
  }

  pixel({ clientX, clientY }) {
    const box = this.marks.getBoundingClientRect(), shares = [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
    return shares.map((share, axis) => Math.round((clamp(share, 0, 1) * this.size[axis] - 0.5) * 10) / 10);
  }

  press(event) {
    const { handle, index } = event.target.dataset;
    this.drag = handle ? { handle, index: Number(index) } : this.state?.tool === "brush" ? {} : null;
    this.wasDragged = !!this.drag;
    if (!this.drag) return;
    this.marks.setPointerCapture(event.pointerId);
    this.stroke = handle ? [] : [this.pixel(event)];
  }

  move(event) {
    if (!this.drag) return;
    const pixel = this.pixel(event), { handle, index } = this.drag;
    if (handle === "foot") return this.on.change(index, { pixel }, this.drag);
    if (handle === "side") {
      const foot = this.state.edits[index].pixel, metre = pixelsPerMetre(this.state.layout.camera, foot);
      return this.on.change(index, { width: clamp((2 * Math.abs(pixel[0] - foot[0])) / metre, 0.05, 20) }, this.drag);
    }
    const [x, y] = this.stroke.at(-1);
    if (Math.hypot(pixel[0] - x, pixel[1] - y) > 4 * this.screenPixel) this.stroke.push(pixel);
    this.draw();
  }

  release(event) {
    if (this.stroke.length && event.type === "pointerup") this.on.stroke(this.stroke);
    Object.assign(this, { drag: null, stroke: [] });
    this.draw();
  }

  key(event) {
    const arrow = ARROWS[event.key];
    if (!this.state || !(arrow || event.key === "Enter" || event.key === " ")) return;
    event.preventDefault();
    const from = this.cursor ?? this.size.map((side) => side / 2), step = (event.shiftKey ? 0.1 : 1) * STEP * this.size[0];
    this.cursor = from.map((each, axis) => Math.round(clamp(each + (arrow?.[axis] ?? 0) * step, 0, this.size[axis] - 1)));
    this.draw();
    if (arrow) return;
    if (event.shiftKey) this.on.moveSelected(this.cursor);
    else if (this.state.tool === "brush") this.on.stroke([this.cursor]);
    else this.on.click(this.cursor);
  }

  draw() {
    if (!this.state) return;
    const { layout, points, measured, view, tool, edits, units } = this.state, letter = LETTER * this.screenPixel, marks = [];
    const add = (tag, attributes, text = "") => {
      const mark = document.createElementNS("http://www.w3.org/2000/svg", tag);
      for (const [name, value] of Object.entries(attributes)) mark.setAttribute(name, value);
      mark.textContent = text;
      marks.push(mark);
    };
    const label = ([x, y], text) => add("text", { x, y: y - letter / 2, "font-size": letter, "stroke-width": letter / 5 }, text);
    const line = ([x1, y1], [x2, y2], kind) => add("line", { x1, y1, x2, y2, class: kind });

    if (view === "layout") for (const wall of layout.walls ?? []) label(middle(wall.polygon), wallName(wall.id));
    if (tool === "measure") {
      for (const point of points) line(point, point, "end");
      if (points.length === 2) line(...points, "span");
      if (measured) label(middle(points), length(measured.metres, units));
    }
    for (const [index, { cutout, pixel, width }] of edits.entries()) {
      if (!cutout || tool !== "furnish" || view !== "photo") continue;
      const [x, cy] = pixel, side = x + (width / 2) * pixelsPerMetre(layout.camera, pixel);
      add("circle", { cx: side, cy, r: 0.6 * letter, "data-handle": "side", "data-index": index });
      add("circle", { cx: x, cy, r: 0.9 * letter, "data-handle": "foot", "data-index": index });
    }
    if (this.stroke.length) add("polyline", { points: this.stroke.join(" "), "stroke-width": 2 * this.on.radius() });
    if (this.marks.matches(":focus-visible")) {
      const [x, y] = this.cursor ?? this.size.map((side) => side / 2);
      line([x - letter, y], [x + letter, y], "cursor");
      line([x, y - letter], [x, y + letter], "cursor");
    }
    this.marks.setAttribute("viewBox", `-0.5 -0.5 ${this.size.join(" ")}`);
    this.marks.replaceChildren(...marks);
  }
}
