// The 3D room: each piece of the layout, with the picture projected onto it from the photo's camera.

const VERTEX = `
  attribute vec3 point; uniform mat4 view, photo; varying vec3 place;
  void main() { place = (photo * vec4(point, 1)).xyz; gl_Position = view * vec4(point, 1); }`;
const FRAGMENT = `
  precision highp float; uniform sampler2D picture; varying vec3 place;
  void main() { gl_FragColor = texture2D(picture, place.xy / place.z); }`;
// The eye stays in front of the room, so it always sees the walls' faces.
const MOST_TURN = 1.0, TILTS = [-0.15, 1.3], ZOOMS = [0.45, 2.2];
const START = { turn: 0, tilt: 0.3, zoom: 1 };
const KEYS = {
  ArrowLeft: [-0.1, 0, 1], ArrowRight: [0.1, 0, 1], ArrowUp: [0, -0.1, 1], ArrowDown: [0, 0.1, 1], "+": [0, 0, 0.9], "-": [0, 0, 1.1],
};

const dot = (a, b) => a.reduce((sum, each, i) => sum + each * b[i], 0);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const byColumns = (rows) => [0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column]));

export class RoomView {
  constructor(canvas) {
    this.canvas = canvas;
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
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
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
    this.turn = clamp(this.turn - right, -MOST_TURN, MOST_TURN);
    this.tilt = clamp(this.tilt + down, ...TILTS);
    this.zoom = clamp(this.zoom * farther, ...ZOOMS);
    this.draw();
  }

  reset() {
    Object.assign(this, START);
    this.draw();
  }

  show(layout, picture) {
    const gl = this.gl, { K, world_to_camera: pose, yaw_deg } = layout.camera;
    if (!gl) return;
    const fan = ({ polygon }) => polygon.slice(2).flatMap((corner, i) => [polygon[0], polygon[i + 1], corner]);
    const below = [...(layout.floor?.pieces ?? []), ...layout.walls.map((wall) => wall.plane)].flatMap(fan);
    const points = [...below, ...(layout.ceiling?.pieces ?? []).flatMap(fan)];
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(points.flat()), gl.STATIC_DRAW);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGB, gl.RGB, gl.UNSIGNED_BYTE, picture);

    const projection = K.map((row) => [0, 1, 2, 3].map((column) => dot(row, pose.map((each) => each[column]))));
    const sizes = [layout.image.width, layout.image.height];
    const toPicture = sizes.map((size, axis) => projection[axis].map((each, i) => (each + projection[2][i] / 2) / size));
    gl.uniformMatrix4fv(gl.getUniformLocation(this.program, "photo"), false, byColumns([...toPicture, projection[2], [0, 0, 0, 1]]));

    const along = (axis) => points.map((point) => point[axis]);
    this.centre = [0, 1, 2].map((axis) => (Math.min(...along(axis)) + Math.max(...along(axis))) / 2);
    this.radius = Math.max(...points.map((point) => Math.hypot(...point.map((each, i) => each - this.centre[i]))));
    Object.assign(this, { heading: (yaw_deg * Math.PI) / 180, count: points.length });
    this.draw();
  }

  draw() {
    const { gl, canvas } = this;
    if (!this.count || !canvas.clientWidth) return;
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
    // Seen from outside, the ceiling and the near walls would hide the room. The polygons run clockwise from inside.
    gl.enable(gl.CULL_FACE);
    gl.cullFace(gl.FRONT);
    gl.drawArrays(gl.TRIANGLES, 0, this.count);
  }
}
