// Joins the page's controls to the session. What a control holds is read when it is used, and not when its turn comes.

import { $, all, connect, download, drawShared, question, say, showError, takeFiles } from "./controls.js";
import { changed, rows, withEdit } from "./edits.js";
import { length, parse } from "./lengths.js";
import { ofLayout } from "./parts.js";
import { Picker } from "./picker.js";
import * as report from "./report.js";
import { RoomView } from "./room.js";
import { FLOORS, FURNITURE } from "./samples.js";
import { call, get, json, send } from "./server.js";
import { Session } from "./session.js";
import { Viewer } from "./viewer.js";

const COLOURS = {
  Chalk: "#f2efe6", Sand: "#d8c7a8", Sage: "#7a9e8e", Denim: "#5f7fa3", Navy: "#27394f", Brick: "#b8624a", Ochre: "#d9a441", Slate: "#6b6e70",
};
const USUAL = { room_height: [1.8, 6], camera_height: [0.4, 2.6], wall_distance: [0.5, 25] };
const UNDERFOOT = ["floor", "rug"];
const PICTURES = { plan: "shown-plan.svg", room: "shown-photo.jpg" }, SHOWN_SIZE = 1400;

const session = new Session(
  { fetch: fetchState, shown, busy: (words) => say("busy", words), error: showError },
  { undone: { known: {}, edits: [], selected: -1 }, blank: { points: [] }, settings: { view: "layout", tool: "measure", units: "metres" } },
);
const act = (work, options) => session.actOnShown(work, options);
const metres = (text) => parse(text, session.state.units);
// The eye stays in front of the room, so it always sees the walls' faces.
const room = new RoomView($("room"), { mostTurn: 1, tilt: 0.3 });
const floors = new Picker($("floors"), FLOORS, (chosen) => act(() => tile(chosen, "floor")));
const furniture = new Picker($("furniture"), FURNITURE, () => {});
const viewer = new Viewer($("stage"), $("frame"), $("marks"), {
  click,
  stroke,
  radius: () => $("brush-size").value * viewer.screenPixel,
  change: (index, fields, gesture) => act(() => changeEdit(index, fields, gesture), { gesture, isQuiet: true }),
  moveSelected: (pixel) => act(() => session.state.edits[session.state.selected]?.cutout && changeEdit(session.state.selected, { pixel })),
  zoom: () => act(() => session.show(), { gesture: viewer }),
});

// Showing a state.

async function fetchState(next, before) {
  const isNew = next.id !== before.id || next.known !== before.known;
  const [layout, keys] = isNew ? await Promise.all([json("layout.json", next), json("keys.json", next)]) : [next.layout, next.keys];
  const { camera, image, scale } = layout, view = !camera && ["plan", "room", "depth"].includes(next.view) ? "layout" : next.view;
  const isClose = view === "photo" && next.id === before.id && viewer.zoom > 1 && Math.max(image.width, image.height) > SHOWN_SIZE;
  const name = isClose ? "edited.jpg" : (PICTURES[view] ?? `shown-${view}.jpg`);
  const canMeasure = next.tool === "measure" && next.points.length === 2 && scale !== "unknown";
  const [picture, measured] = await Promise.all([
    get(name, next, { units: next.units }).then((response) => response.blob()),
    canMeasure ? json("measure.json", next, { points: next.points.flat().join() }) : null,
  ]);
  return { layout, keys, view, picture, measured };
}

async function shown(before) {
  const { state } = session, { picture } = state;
  URL.revokeObjectURL($("picture").src);
  $("picture").src = URL.createObjectURL(picture);
  await $("picture").decode();
  $("frame").style.setProperty("--aspect", $("picture").naturalWidth / $("picture").naturalHeight);
  if (state.id !== before.id) $("before").src = `results/${state.id}/shown-photo.jpg`;
  if (state.known !== before.known || state.units !== before.units) drawKnown(state);
  draw(state);
  viewer.show(state);
  if (state.view === "room") room.show(ofLayout(state.layout, await createImageBitmap(picture)), (state.layout.camera.yaw_deg * Math.PI) / 180);
}

function draw(state) {
  const { layout, view, tool, measured, points, edits, units } = state;
  drawShared(state);
  for (const button of all("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
  for (const card of all("[data-for]")) card.hidden = card.dataset.for !== tool || !layout.camera;
  for (const each of all("[data-tool], [data-view=plan], [data-view=room], [data-view=depth], [data-file$=svg], [data-file$=glb]")) {
    each.disabled = !layout.camera;
  }
  $("frame").hidden = $("zoom").hidden = view === "room";
  $("marks").toggleAttribute("hidden", view === "plan");
  $("before").hidden = $("comparing").hidden = view !== "photo" || !edits.length;
  $("edited").hidden = !edits.length;
  $("known-form").hidden = !layout.camera;
  $("estimate").hidden = !Object.keys(state.known).length;
  $("true-form").hidden = points.length < 2;
  $("clear").hidden = !points.length;
  $("title").textContent = layout.image.path;
  $("summary").textContent = report.summary(layout, units);
  $("reasons").replaceChildren(...report.notices(layout).map((text) => report.element("li", text)));
  $("quote").replaceChildren(...report.quote(layout, units));
  $("key").replaceChildren(...(view === "room" ? report.roomKey(room) : report.key(view, state.keys, units)));
  const prompt = ["Click two points on the photo.", "Now click the other end.", "The scale is unknown."][points.length];
  $("measured").textContent = measured ? `That is ${report.inWords(measured.metres, measured.range_m, units)}.` : prompt;

  // An open colour picker would close if its row were drawn again.
  const focused = document.activeElement;
  if (session.isRecolouring && focused.type === "color") return;
  $("edits").replaceChildren(...rows(state, ROW_ACTIONS));
  if (!focused.isConnected) $(focused.id)?.focus();
}

// Only the length that is in use shows.
function drawKnown({ known, units }) {
  const [name, value] = Object.entries(known)[0] ?? [];
  $("true-length").value = name === "distance" ? length(Number(value.split(",").at(-1)), units) : "";
  $("known-length").value = name && name !== "distance" ? length(value, units) : "";
  if (name && name !== "distance") $("known-name").value = name;
}

// Opening a photo, and setting its scale.

function open(file, name) {
  const { edits, known } = session.state;
  if (edits.length + Object.keys(known).length && !confirm("Open another photo? The changes to this one will be lost.")) return;
  session.act(() => load(file, name), { words: "Finding the room…" });
}

async function load(file, name) {
  const old = session.state.id;
  const { id } = await send(`results?${new URLSearchParams({ name })}`, file).catch((error) => {
    throw new Error(`${name} cannot be used: ${error.message}`);
  });
  for (const each of [room, floors, furniture]) each.reset();
  await session.start(id);
  if (old) await call(`results/${old}`, { method: "DELETE" });
}

// A length that makes no ordinary room is most often in other units, so it is questioned first.
async function setScale(name, value, given) {
  const known = { [name]: value }, layout = await json("layout.json", { ...session.state, known });
  if (layout.scale === "unknown") throw new Error(layout.reasons[layout.warnings.findIndex((code) => code.startsWith("no_"))]);
  const checks = [["camera_height", layout.camera.height_m, "the camera", "up"], ["room_height", layout.room.height_m, "the room", "high"]];
  if (name === "wall_distance") checks.push([name, given, "the wall", "away"]);
  const odd = checks.findLast(([kind, size]) => size && (size < USUAL[kind][0] || size > USUAL[kind][1]));
  if (!odd) return session.change({ known });
  question(`That makes ${odd[2]} ${length(odd[1], session.state.units)} ${odd[3]}.`, () => act(() => session.change({ known })));
}

// Editing.

const editedView = () => (session.state.view === "room" ? "room" : "photo");

function addEdit(change) {
  const edits = withEdit(session.state.edits, change);
  return session.change({ edits, selected: edits.length - 1, view: editedView() });
}

function changeEdit(index, fields, gesture) {
  return session.change({ edits: changed(session.state.edits, index, fields), selected: index, view: editedView() }, gesture);
}

async function tile({ picture, width }, surface) {
  await addEdit({ texture: (await send("pictures", picture)).id, width, surface });
}

function click(pixel) {
  if (!session.state.layout?.camera) return;
  const colour = $("colour").value, floor = floors.chosen, piece = furniture.chosen;
  act(async () => {
    const { tool, points, layout } = session.state, at = await json("at.json", session.state, { points: pixel.join() });
    const isWall = at.class === "wall" && at.wall;
    if (tool === "measure") return session.show({ points: points.length === 1 ? [...points, pixel] : [pixel] });
    if (tool === "furnish") {
      if (!UNDERFOOT.includes(at.class)) throw new Error("Furniture stands on the floor. Click where the floor shows.");
      return addEdit({ cutout: (await send("pictures", piece.picture)).id, pixel, width: piece.width });
    }
    if (tool === "floor") return (isWall || UNDERFOOT.includes(at.class)) && tile(floor, isWall ? at.wall : "floor");
    if (at.class === "ceiling") return addEdit({ colour, walls: ["ceiling"] });
    if (!isWall) throw new Error("Click a wall, the ceiling or the woodwork. To paint anything else, use Touch up.");
    const walls = at.finish === "trim" ? layout.walls.map((wall) => wall.id) : [at.wall];
    return addEdit(at.finish === "paint" ? { colour, walls } : { colour, walls, finishes: at.finish });
  });
}

function stroke(points) {
  const drawn = { points, radius: viewer.on.radius(), add: $("brush-add").checked };
  act(() => {
    const { edits, selected } = session.state;
    const index = edits[selected] && !edits[selected].cutout ? selected : edits.findLastIndex((each) => !each.cutout);
    if (index < 0) throw new Error("Paint a wall or lay a floor first. Then touch it up.");
    return changeEdit(index, { strokes: [...(edits[index].strokes ?? []), drawn] });
  });
}

// A row's number means something only in the list that it was drawn from.
function actOnRow(work, options) {
  const count = session.state.edits.length;
  act(() => session.state.edits.length === count && work(), options);
}

const ROW_ACTIONS = {
  select: (selected) => actOnRow(() => session.show({ selected })),
  width: (index, text) => actOnRow(() => changeEdit(index, { width: metres(text) })),
  angle: (index, text) => actOnRow(() => changeEdit(index, { angle: parseFloat(text.replace(",", ".")) })),
  remove: (index) => actOnRow(() => session.change({ edits: session.state.edits.toSpliced(index, 1), selected: -1 })),
  colour(index, colour) {
    const gesture = $(`edit-${index}-colour`);
    actOnRow(async () => {
      session.isRecolouring = true;
      await changeEdit(index, { colour }, gesture).finally(() => (session.isRecolouring = false));
    }, { gesture });
  },
};

// The controls.

connect(session, room);
for (const button of all("[data-tool]")) {
  const { tool } = button.dataset;
  button.onclick = () => session.act(() => session.show({ tool, view: tool === "measure" && session.state.view === "layout" ? "layout" : "photo" }));
}
for (const button of all("[data-file]")) {
  const { file } = button.dataset;
  button.onclick = () => act(async () => download(await get(file, session.state, { units: session.state.units }), file.replace("shown-", "")));
}
for (const [name, colour] of Object.entries(COLOURS)) {
  const swatch = Object.assign(report.element("button"), { title: name, onclick: () => ($("colour").value = colour) });
  swatch.style.background = colour;
  $("swatches").append(swatch);
}

$("true-form").onsubmit = (event) => {
  event.preventDefault();
  const text = $("true-length").value;
  act(() => setScale("distance", [...session.state.points.flat(), metres(text)].join(), metres(text)));
};
$("known-form").onsubmit = (event) => {
  event.preventDefault();
  const name = $("known-name").value, text = $("known-length").value;
  act(() => setScale(name, metres(text), metres(text)));
};
$("paint-all").onclick = () => {
  const colour = $("colour").value;
  act(() => addEdit({ colour, walls: session.state.layout.walls.map((wall) => wall.id) }));
};
$("estimate").onclick = () => act(() => session.change({ known: {} }));
$("clear").onclick = () => act(() => session.show({ points: [] }));
$("compare").oninput = () => $("before").style.setProperty("--shown", `${$("compare").value}%`);
$("zoom-in").onclick = () => viewer.zoomBy(1.5);
$("zoom-out").onclick = () => viewer.zoomBy(1 / 1.5);

session.act(async () => {
  let problem = null;
  if (await session.restore()?.catch((error) => void (problem = error))) return;
  await load(await (await call("example.jpg")).blob(), "An example");
  if (problem) throw problem;
}, { words: "Finding the room…" });

// A picture that is dropped on the Floor or the Furnish tool is for that tool. Anywhere else it is a new photo.
takeFiles(([file], target) => {
  const { tool, for: card } = target.closest?.("[data-tool], [data-for]")?.dataset ?? {};
  const picker = { floor: floors, furnish: furniture }[tool ?? card];
  if (picker) picker.add(file);
  else open(file, file.name);
});
