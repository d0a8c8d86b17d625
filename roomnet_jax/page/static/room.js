// The 3D room, which turns and zooms.

import { clamp, dot } from "./numbers.js";

const VERTEX = `
  attribute vec3 point, inPicture; uniform mat4 view; varying vec3 place;
  void main() { place = inPicture; gl_Position = view * vec4(point, 1); }`;
const FRAGMENT = `
  precision highp float; uniform sampler2D picture; varying vec3 place;
  void main() { gl_FragColor = texture2D(picture, place.xy / place.z); }`;
const TILTS = [-0.15, 1.3], ZOOMS = [0.45, 2.2];
const KEYS = {
  ArrowLeft: [-0.1, 0, 1], ArrowRight: [0.1, 0, 1], ArrowUp: [0, -0.1, 1], ArrowDown: [0, 0.1, 1], "+": [0, 0, 0.9], "-": [0, 0, 1.1],
};

const byColumns = (rows) => [0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column]));

export class RoomView {
  // The eye starts `tilt` above the level, and turns by up to `mostTurn` each way.
  constructor(canvas, { mostTurn, tilt }) {
    Object.assign(this, { canvas, mostTurn, start: { turn: 0, tilt, zoom: 1 }, parts: [] });
    const gl = (this.gl = canvas.getContext("webgl", { preserveDrawingBuffer: true }));
    this.reset();
    if (!gl) return;
    this.program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    for (const [i, name] of ["point", "inPicture"].entries()) {
      const attribute = gl.getAttribLocation(this.program, name);
      gl.enableVertexAttribArray(attribute);
      gl.vertexAttribPointer(attribute, 3, gl.FLOAT, false, 24, 12 * i);
    }
    gl.enable(gl.DEPTH_TEST);

    const pointers = new Map();
    canvas.onpointerdown = (event) => { canvas.setPointerCapture(event.pointerId); pointers.set(event.pointerId, event); };
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => {
      const last = pointers.get(event.pointerId), other = [...pointers.values()].find((each) => each !== last);
      if (!last) return;
      pointers.set(event.pointerId, event);
      const gap = ({ clientX, clientY }) => 1 + Math.hypot(clientX - other.clientX, clientY - other.clientY);
      if (other) this.move(0, 0, gap(last) / gap(event));
      else this.move((event.clientX - last.clientX) / 200, (event.clientY - last.clientY) / 200, 1);
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.move(0, 0, Math.exp(event.deltaY / 800));
    };
    canvas.onkeydown = (event) => {
      if (!KEYS[event.key] || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.move(...KEYS[event.key]);
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  move(right, down, farther) {
    this.turn = clamp(this.turn - right, -this.mostTurn, this.mostTurn);
    this.tilt = clamp(this.tilt + down, ...TILTS);
    this.zoom = clamp(this.zoom * farther, ...ZOOMS);
    this.draw();
  }

  reset() {
    Object.assign(this, this.start);
    this.draw();
  }

  // parts.js says what a part is.
  show(parts, heading) {
    const gl = this.gl, points = parts.flatMap((part) => part.points);
    if (!gl) return;
    const vertices = parts.flatMap((part) => part.points.flatMap((point, i) => [...point, ...part.places[i]]));
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(vertices), gl.STATIC_DRAW);
    for (const { texture } of this.parts) gl.deleteTexture(texture);
    this.parts = parts.map((part) => ({ count: part.points.length, texture: textureOf(gl, part.picture) }));

    const along = (axis) => points.map((point) => point[axis]);
    this.centre = [0, 1, 2].map((axis) => (Math.min(...along(axis)) + Math.max(...along(axis))) / 2);
    this.radius = Math.max(...points.map((point) => Math.hypot(...point.map((each, i) => each - this.centre[i]))));
    this.heading = heading;
    this.draw();
  }

  draw() {
    const { gl, canvas } = this;
    if (!this.parts.length || !canvas.clientWidth) return;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((side) => side * devicePixelRatio);
    const turn = this.heading + this.turn, [sin, cos] = [Math.sin(this.tilt), Math.cos(this.tilt)];
    const back = [Math.sin(turn) * cos, sin, Math.cos(turn) * cos], right = [Math.cos(turn), 0, -Math.sin(turn)];
    const up = [-Math.sin(turn) * sin, cos, -Math.cos(turn) * sin];
    const distance = 2.6 * this.radius * this.zoom, eye = this.centre.map((each, i) => each + distance * back[i]);
    const row = (axis, factor) => [...axis.map((each) => each * factor), -dot(axis, eye) * factor];
    const focal = 2.6 * Math.min(canvas.width, canvas.height), depth = row(back, -1);
    const near = depth.map((each, i) => each - (i === 3 ? distance / 25 : 0));
    gl.uniformMatrix4fv(gl.getUniformLocation(this.program, "view"), false, byColumns([row(right, focal / canvas.width), row(up, focal / canvas.height), near, depth]));

    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.clearColor(0.16, 0.18, 0.2, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    // Seen from outside, the ceiling and the near walls would hide the room.
    gl.enable(gl.CULL_FACE);
    let first = 0;
    for (const { count, texture } of this.parts) {
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.drawArrays(gl.TRIANGLES, first, count);
      first += count;
    }
  }
}

function textureOf(gl, picture) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB, gl.RGB, gl.UNSIGNED_BYTE, picture);
  return texture;
}
