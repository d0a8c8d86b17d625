// What is shown follows from `state` alone, and so does every download.

import * as report from "./report.js";
import { RoomView } from "./room.js";
import { CABINET, FLOORS } from "./samples.js";

const $ = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const room = new RoomView($("room"));
const COLOURS = ["#f2efe6", "#d8c7a8", "#7a9e8e", "#5f7fa3", "#27394f", "#b8624a", "#d9a441", "#6b6e70"];
const USUAL = { room_height: [1.8, 6], camera_height: [0.4, 2.6], wall_distance: [0.5, 25] };
const MAX_BYTES = 100 * 2 ** 20;

const state = { id: null, layout: null, keys: null, known: {}, edits: [], points: [], view: "layout", tool: "measure" };
const chosen = { texture: null, cutout: CABINET };
let photos = 0, renders = 0, waiting = 0;

// Talking to the server.

async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("roomnet serve has stopped. Start it again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

function get(name, { id, known, edits } = state, more = {}) {
  return call(`results/${id}/${name}?${new URLSearchParams({ ...known, edits: JSON.stringify(edits), ...more })}`);
}

async function send(path, picture) {
  const body = picture.toBlob ? await new Promise((done) => picture.toBlob(done)) : picture;
  if (body.size > MAX_BYTES) throw new Error("That file is larger than the limit of 100 MB.");
  return (await call(path, { method: "POST", body })).json();
}

async function attempt(work, words = "Working…") {
  $("message").hidden = $("question").hidden = true;
  Object.assign($("busy"), { textContent: words, hidden: false });
  waiting++;
  try {
    await work();
  } catch (error) {
    Object.assign($("message"), { textContent: error.message, hidden: false });
  }
  $("busy").hidden = --waiting === 0;
}

// Showing a state. It becomes the current one only once all of it has arrived.

async function show(changes) {
  const next = { ...state, ...changes }, turn = ++renders;
  const json = async (...request) => (await get(...request)).json();
  const layout = await json("layout.json", next);
  if (!layout.camera && ["plan", "room", "depth"].includes(next.view)) next.view = "layout";
  const name = { plan: "plan.svg", room: "shown-photo.jpg" }[next.view] ?? `shown-${next.view}.jpg`;
  const canMeasure = next.points.length === 2 && layout.scale !== "unknown";
  const [keys, blob, measured] = await Promise.all([
    json("keys.json", next),
    get(name, next).then((response) => response.blob()),
    canMeasure ? json("measure.json", next, { points: next.points.flat().join() }) : null,
  ]);
  if (turn !== renders) return;
  Object.assign(state, next, { layout, keys, measured });
  URL.revokeObjectURL($("picture").src);
  $("picture").src = URL.createObjectURL(blob);
  draw();
  if (state.view === "room") room.show(layout, await createImageBitmap(blob));
}

function draw() {
  const { layout, view, tool, measured, points } = state;
  for (const button of all("[data-view]")) button.ariaPressed = button.dataset.view === view;
  for (const button of all("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  for (const card of all("[data-for]")) card.hidden = card.dataset.for !== tool || !layout.camera;
  for (const each of all("[data-tool], [data-view=plan], [data-view=room], [data-view=depth], [data-file$=svg], [data-file$=glb]")) {
    each.disabled = !layout.camera;
  }
  $("room").hidden = $("reset").hidden = view !== "room";
  $("picture").hidden = view === "room";
  $("marks").toggleAttribute("hidden", view === "room" || view === "plan");
  $("edited").hidden = !state.edits.length;
  $("known-form").hidden = !layout.camera;
  $("estimate").hidden = !Object.keys(state.known).length;
  $("true-form").hidden = points.length < 2;
  $("title").textContent = layout.image.path;
  $("summary").textContent = report.summary(layout);
  $("reasons").replaceChildren(...layout.reasons.map((text) => report.element("li", text.replaceAll("`", ""))));
  $("quote").replaceChildren(...report.quote(layout));
  $("key").replaceChildren(...report.key(view, state.keys));
  const prompt = ["Click two points on the photo.", "Now click the other end.", "The scale is unknown."][points.length];
  $("measured").textContent = measured ? `That is ${report.inWords(measured.metres, measured.range_m)}.` : prompt;
  drawMarks();
}

function drawMarks() {
  const { layout, points, measured } = state, { width, height } = layout.image, marks = [];
  const letter = Math.max(width, height) / Math.min(45, innerWidth / 16);
  const add = (tag, attributes, text = "") => {
    const mark = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) mark.setAttribute(name, value);
    mark.textContent = text;
    marks.push(mark);
  };
  const middle = (corners) => [0, 1].map((axis) => corners.reduce((sum, each) => sum + each[axis], 0) / corners.length);
  const label = ([x, y], text) => add("text", { x, y: y - letter / 2, "font-size": letter, "stroke-width": letter / 5 }, text);
  const line = ([x1, y1], [x2, y2], kind) => add("line", { x1, y1, x2, y2, class: kind });
  if (state.view === "layout") for (const wall of layout.walls ?? []) label(middle(wall.polygon), wall.id);
  if (state.tool === "measure") {
    for (const point of points) line(point, point, "end");
    if (points.length === 2) line(...points, "span");
    if (measured) label(middle(points), `${measured.metres.toFixed(2)} m`);
  }
  $("marks").setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  $("marks").replaceChildren(...marks);
}

// What the user does.

function open(file, name) {
  const turn = ++photos;
  return attempt(async () => {
    const { id } = await send(`results?${new URLSearchParams({ name })}`, await file).catch((error) => {
      throw new Error(`${name} cannot be used: ${error.message}`);
    });
    let unused = id;
    if (turn === photos) {
      unused = state.id;
      room.reset();
      $("known-length").value = $("true-length").value = "";
      await show({ id, known: {}, edits: [], points: [] });
    }
    if (unused) await call(`results/${unused}`, { method: "DELETE" });
  }, "Finding the room…");
}

function metres(input) {
  const [, number, unit] = input.value.trim().match(/^(\d+[.,]?\d*|[.,]\d+)\s*(m|cm|mm)?$/i) ?? [];
  if (!number) throw new Error(`“${input.value}” is not a length. Type metres, such as 2.4 or 2,4.`);
  return Number(number.replace(",", ".")) / { m: 1, cm: 100, mm: 1000 }[unit?.toLowerCase() ?? "m"];
}

// A length that makes no ordinary room is most often in other units, so it is questioned first.
async function setScale(name, value, length) {
  const known = { [name]: value }, ask = (doubt) => {
    $("question").firstChild.textContent = `${doubt} Is that right?`;
    $("question").hidden = false;
    $("question").scrollIntoView({ block: "nearest" });
    $("insist").onclick = () => attempt(() => show({ known }));
  };
  if (length > 50) throw new Error(`${length} metres is too long for a room. If you mean centimetres, type ${length} cm.`);
  const { scale, room: sizes, camera, reasons } = await (await get("layout.json", { ...state, known })).json();
  if (scale === "unknown") throw new Error(reasons.at(-1));
  const checks = [["camera_height", camera.height_m, "the camera", "up"], ["room_height", sizes.height_m, "the room", "high"]];
  if (name === "wall_distance") checks.push([name, length, "the wall", "away"]);
  const odd = checks.filter(([kind, size]) => size && (size < USUAL[kind][0] || size > USUAL[kind][1])).at(-1);
  if (odd) ask(`That makes ${odd[2]} ${odd[1].toFixed(2)} m ${odd[3]}.`);
  else await show({ known });
}

function wallAt([x, y]) {
  const isInside = ({ polygon }) => polygon.every(([x1, y1], i) => {
    const [x2, y2] = polygon[(i + 1) % polygon.length];
    return (x2 - x1) * (y - y1) >= (y2 - y1) * (x - x1);
  });
  const wall = state.layout.walls.find(isInside);
  if (!wall && state.tool === "paint") throw new Error("That is not a wall.");
  return wall?.id;
}

// A new finish takes the place of the old one on its surfaces, and furniture goes on top of every finish.
function edit(change) {
  const surfaces = (each) => each.walls ?? (each.surface ? [each.surface] : []);
  const isNew = (surface) => surfaces(change).includes(surface);
  const kept = state.edits
    .map((each) => (each.walls ? { ...each, walls: each.walls.filter((wall) => !isNew(wall)) } : each))
    .filter((each) => each.cutout || surfaces(each).some((surface) => !isNew(surface)));
  const edits = [...kept, change].sort((a, b) => !!a.cutout - !!b.cutout);
  return show({ edits, view: state.view === "room" ? "room" : "photo", undo: { edits: state.edits, undo: state.undo } });
}

async function tile(surface) {
  const { id } = await send("pictures", chosen.texture ?? FLOORS[0].picture);
  await edit({ texture: id, width: metres($("texture-width")), surface });
}

const CLICKS = {
  measure: (point) => show({ points: state.points.length === 1 ? [...state.points, point] : [point] }),
  paint: (point) => edit({ colour: $("colour").value, walls: [wallAt(point)] }),
  floor: (point) => tile(wallAt(point) ?? "floor"),
  furnish: async (pixel) => edit({ cutout: (await send("pictures", chosen.cutout)).id, pixel, width: metres($("cutout-width")) }),
};

// Each action starts from the state that the one before it left.
let queue = Promise.resolve();
const act = (work) => (event) => {
  if (event.type === "submit") event.preventDefault();
  queue = queue.then(() => state.id && attempt(() => work(event)));
};

$("marks").onclick = (event) => {
  if (!state.layout?.camera) return;
  const box = $("marks").getBoundingClientRect(), { width, height } = state.layout.image;
  const point = [((event.clientX - box.left) / box.width) * width - 0.5, ((event.clientY - box.top) / box.height) * height - 0.5];
  act(() => CLICKS[state.tool](point.map((each) => Math.round(each * 10) / 10)))(event);
};
for (const button of all("[data-view]")) button.onclick = act(() => show({ view: button.dataset.view }));
for (const button of all("[data-tool]")) {
  const { tool } = button.dataset;
  button.onclick = act(() => show({ tool, view: tool === "measure" && state.view === "layout" ? "layout" : "photo" }));
}
for (const button of all("[data-file]")) {
  button.onclick = act(async () => {
    const href = URL.createObjectURL(await (await get(button.dataset.file)).blob());
    Object.assign(document.createElement("a"), { href, download: button.dataset.file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
$("true-form").onsubmit = act(() => {
  const length = metres($("true-length"));
  return setScale("distance", [...state.points.flat(), length].join(), length);
});
$("known-form").onsubmit = act(() => {
  const length = metres($("known-length"));
  return setScale($("known-name").value, length, length);
});
$("known-name").onchange = () => {
  $("known-unit").textContent = { room_height: "m high", camera_height: "m up", wall_distance: "m away" }[$("known-name").value];
};
$("estimate").onclick = act(() => show({ known: {} }));
$("undo").onclick = act(() => show(state.undo));
$("reset").onclick = () => room.reset();
$("paint-all").onclick = act(() => edit({ colour: $("colour").value, walls: state.layout.walls.map((wall) => wall.id) }));

for (const colour of COLOURS) {
  const swatch = Object.assign(report.element("button"), { title: colour, onclick: () => ($("colour").value = colour) });
  swatch.style.background = colour;
  $("swatches").append(swatch);
}
for (const { name, width, picture } of FLOORS) {
  const sample = Object.assign(report.element("button"), { title: name });
  sample.style.backgroundImage = `url(${picture.toDataURL("image/jpeg")})`;
  sample.onclick = act(() => {
    [chosen.texture, $("texture-width").value] = [picture, width];
    return tile("floor");
  });
  $("floors").append(sample);
}

function onFile(input, use) {
  input.onchange = (event) => {
    const [file] = input.files;
    input.value = "";
    if (file) use(file, event);
  };
}
onFile($("photo"), (file) => open(file, file.name));
onFile($("cutout"), (file) => (chosen.cutout = file));
onFile($("texture"), (file, event) => {
  chosen.texture = file;
  act(() => tile("floor"))(event);
});
$("texture-width").onchange = act(() => chosen.texture && tile("floor"));

document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = document.onpaste = (event) => {
  const [file] = (event.dataTransfer ?? event.clipboardData).files;
  document.body.classList.remove("dragging");
  if (file || event.type === "drop") event.preventDefault();
  if (file) open(file, file.name);
};

open(call("example.jpg").then((response) => response.blob()), "An example");
