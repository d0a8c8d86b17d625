// A whole room's plan, whose corners, doors and windows move by pointer or by the arrow keys. Lengths are in metres.

import { length } from "./lengths.js";
import { clamp } from "./numbers.js";

const STEP = 0.02, NARROWEST = 0.1;
const ARROWS = { ArrowLeft: [-STEP, 0], ArrowRight: [STEP, 0], ArrowUp: [0, -STEP], ArrowDown: [0, STEP] };

const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
const along = (from, direction, share) => [from[0] + share * direction[0], from[1] + share * direction[1]];
const cross = (a, b) => a[0] * b[1] - a[1] * b[0];
const unit = (a) => a.map((each) => each / Math.hypot(...a));

// As the server takes them.
export function openingsOf({ walls }) {
  return walls.flatMap(({ id, openings }) => openings.map((each) => [id, each.kind, each.start_m, each.end_m, each.bottom_m, each.top_m]));
}

export class PlanView {
  // `on.change` gets a function from a room to its new corners or openings.
  constructor(svg, on) {
    Object.assign(this, { svg, on });
  }

  show(room, units) {
    Object.assign(this, { room, units });
    const [xs, zs] = [0, 1].map((axis) => [0, ...room.corners.map((corner) => corner[axis])]);
    const low = [Math.min(...xs), Math.min(...zs)], size = minus([Math.max(...xs), Math.max(...zs)], low);
    const margin = 0.12 * Math.max(...size);
    this.svg.setAttribute("viewBox", [...low.map((each) => each - margin), ...size.map((each) => each + 2 * margin)].join(" "));
    this.draw();
  }

  draw(change = {}) {
    const { svg, room } = this, { corners = room.corners, openings = openingsOf(room) } = change;
    const pixel = 1 / (svg.getScreenCTM()?.a || 100), focused = document.activeElement.id;
    const shapes = room.closed ? [shape("polygon", { points: corners.join(" ") })] : [], handles = [];
    const wallOf = (id) => [corners[id - 1], corners[id % corners.length]];
    for (const { id, seen } of room.walls) {
      const [start, end] = wallOf(id), [x, z] = unit(minus(end, start)), metres = Math.hypot(...minus(end, start));
      const at = along(along(start, [x, z], metres / 2), [z, -x], 20 * pixel), angle = (((Math.atan2(z, x) * 180) / Math.PI + 450) % 180) - 90;
      const label = shape("text", { transform: `translate(${at}) rotate(${angle}) scale(${pixel})` });
      label.textContent = metres > 120 * pixel ? `${id}: ${length(metres, this.units)}` : id;
      shapes.push(shape("polyline", { points: [start, end].join(" "), class: seen ? "wall" : "wall unseen" }), label);
    }
    for (const [index, [id, kind, from, to]] of openings.entries()) {
      const [start, end] = wallOf(id), ends = [from, to].map((each) => along(start, unit(minus(end, start)), each));
      const name = `The ${kind} in wall ${id}`, slid = (sides) => (now, step) => ({ openings: slide(now, index, sides, step) });
      handles.push(this.handle("polyline", { points: ends.join(" "), class: kind }, name, slid([2, 3])));
      for (const [side, [cx, cy]] of ends.entries()) {
        handles.push(this.handle("circle", { cx, cy, r: 6 * pixel }, `${name}: its ${side ? "end" : "start"}`, slid([2 + side])));
      }
    }
    for (const [index, [cx, cy]] of corners.entries()) {
      const moved = (now, step) => ({ corners: moveCorner(now, index, step, this.on.keepsAngles()) });
      handles.push(this.handle("circle", { cx, cy, r: 9 * pixel }, `Corner ${index + 1}`, moved));
    }
    handles.forEach((each, number) => (each.id = `handle-${number}`));
    svg.replaceChildren(...shapes, shape("circle", { r: 4 * pixel, class: "camera" }), ...handles);
    if (focused.startsWith("handle-")) document.getElementById(focused)?.focus();
  }

  // `moved` gives the change for a room and a step (x, z).
  handle(tag, attributes, name, moved) {
    const { svg, room } = this, made = shape(tag, { ...attributes, tabindex: 0, role: "button", "aria-label": name });
    const place = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const step = (from, to) => [to.x - from.x, to.y - from.y];
    made.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      this.on.change((now) => moved(now, ARROWS[event.key].map((each) => each * (event.shiftKey ? 10 : 1))));
    };
    made.onpointerdown = (down) => {
      let change = null;
      svg.setPointerCapture(down.pointerId);
      svg.onpointermove = (event) => {
        change = (now) => moved(now, step(place(down), place(event)));
        this.draw(change(room));
      };
      svg.onlostpointercapture = () => {
        svg.onpointermove = svg.onlostpointercapture = null;
        if (change) this.on.change(change);
      };
    };
    return made;
  }
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

// To keep the angles, each neighbour slides along its other wall.
function moveCorner({ corners, closed }, index, step, keepsAngles) {
  const moved = corners.with(index, along(corners[index], step, 1));
  const at = (way) => (closed ? (index + way + corners.length) % corners.length : index + way);
  for (const way of keepsAngles ? [-1, 1] : []) {
    const neighbour = corners[at(way)], beyond = corners[at(2 * way)];
    if (!neighbour) continue;
    const wall = unit(minus(neighbour, corners[index])), other = beyond ? unit(minus(beyond, neighbour)) : [-wall[1], wall[0]];
    if (Math.abs(cross(wall, other)) > 0.3) moved[at(way)] = along(neighbour, other, cross(wall, step) / cross(wall, other));
  }
  return moved;
}

// `sides` are the places of its start, its end or both in an opening's list.
function slide(room, index, sides, step) {
  const openings = openingsOf(room), [id, , start, end] = openings[index], { corners } = room;
  const [x, z] = unit(minus(corners[id % corners.length], corners[id - 1]));
  const least = sides.includes(2) ? -start : start + NARROWEST - end;
  const most = sides.includes(3) ? room.walls[id - 1].length_m - end : end - NARROWEST - start;
  for (const side of sides) openings[index][side] += clamp(x * step[0] + z * step[1], least, most);
  return openings;
}
