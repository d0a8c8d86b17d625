// Joins the controls of the whole room's page to its session.

import { $, all, connect, download, drawShared, question, say, showError, takeFiles } from "./controls.js";
import { area, length, parse } from "./lengths.js";
import { ofGlb } from "./parts.js";
import { openingsOf, PlanView } from "./plan.js";
import { element, roomKey, sizeCell } from "./report.js";
import { RoomView } from "./room.js";
import { call, send } from "./server.js";
import { Session } from "./session.js";

const MOST_PHOTOS = 48;
const NEW_OPENINGS = { door: [0.8, 0, 2], window: [1, 0.9, 2] }; // Each one's width, bottom and top.

const get = (name, { id, changes, units }) => call(`surveys/${id}/${name}?${new URLSearchParams({ changes: JSON.stringify(changes), units })}`);
const session = new Session(
  { fetch: fetchState, shown, busy: (words) => say("busy", words), error: showError },
  { undone: { changes: [] }, settings: { view: "plan", units: "metres" } },
);
const room3d = new RoomView($("room"), { mostTurn: Infinity, tilt: 0.8 });
const plan = new PlanView($("plan"), { change: correct, keepsAngles: () => $("square").checked });
const metres = (text) => parse(text, session.state.units);

async function fetchState(next) {
  const room = await (await get("room.json", next)).json();
  const view = room.corners ? next.view : "plan";
  return { room, view, parts: view === "room" ? await ofGlb(await (await get("room.glb", next)).arrayBuffer()) : null };
}

function shown() {
  const { room, view, units, parts } = session.state, focused = document.activeElement.id;
  drawShared(session.state);
  $("help").hidden = Boolean(room.corners);
  $("found").hidden = false;
  for (const each of all("[data-planned]")) each.hidden = !room.corners;
  $("plan").toggleAttribute("hidden", view !== "plan" || !room.corners);
  $("angles").hidden = view !== "plan" || !room.corners;
  $("key").replaceChildren(...(view === "room" ? roomKey(room3d) : []));
  const leftOut = room.photos.filter((each) => each.left_out).map((each) => `${each.path} is left out. ${each.left_out}`);
  const reasons = room.reasons.filter((_, i) => !["photos_left_out", "corrected"].includes(room.warnings[i]));
  $("reasons").replaceChildren(...[...reasons, ...leftOut].map((text) => element("li", text)));
  if (!room.corners) return;

  $("summary").textContent = room.scale === "picture" ? "Sizes are estimated from the pictures. One length that you know makes them truer:" : "Sizes rest on the length that you gave.";
  $("estimate").hidden = room.scale === "picture";
  for (const [list, more] of [[$("known-name"), [new Option("Ceiling height", "room_height")]], [$("new-wall"), []]]) {
    const { value } = list;
    list.replaceChildren(...room.walls.map(({ id }) => new Option(`Wall ${id}`, id)), ...more);
    list.selectedIndex = Math.max(0, [...list.options].findIndex((each) => each.value === value));
  }
  $("quote").replaceChildren(...quote(room, units));
  $("openings").replaceChildren(...openingsOf(room).map((each, index) => openingRow(room, each, index, units)));
  plan.show(room, units);
  if (parts) room3d.show(parts, 0.4);
  $(focused)?.focus();
}

function quote(room, units) {
  const sizes = [
    ["Floor, and ceiling", "floor_area", "m2"], ["Walls", "wall_area", "m2"], ["Walls to paint", "net_wall_area", "m2"],
    ["Skirting", "skirting", "m"], ["Height", "height", "m"],
  ];
  const cell = (from, name, unit) => sizeCell(from[`${name}_${unit}`], from[`${name}_range_${unit}`], units, unit === "m" ? length : area);
  const totals = sizes.filter(([, name, unit]) => room[`${name}_${unit}`] !== null).map(([words, ...key]) => {
    return element("tr", Object.assign(element("td", words), { colSpan: 3 }), cell(room, ...key));
  });
  const walls = room.walls.map((wall) => {
    const isCut = !room.closed && [1, room.walls.length].includes(wall.id);
    const name = element("td", `Wall ${wall.id}`, element("small", isCut ? "the part in view" : wall.seen ? "" : "not seen"));
    return element("tr", name, cell(wall, "length", "m"), cell(wall, "area", "m2"), cell(wall, "net_area", "m2"));
  });
  return [...totals, element("tr", ...["", "Length", "Area", "To paint"].map((name) => element("th", name))), ...walls];
}

function openingRow(room, [wall, kind, start, end, bottom, top], index, units) {
  const name = `${kind === "door" ? "Door" : "Window"} in wall ${wall}`;
  const replace = (others) => correct((now) => ({ openings: openingsOf(now).toSpliced(index, 1, ...others()) }));
  function field(what, value, resized) {
    const input = Object.assign(element("input"), { id: `opening-${index}-${what}`, className: "length", value: length(value, units), ariaLabel: `${name}: ${what}` });
    input.onchange = () => replace(() => [[wall, kind, ...resized(metres(input.value))]]);
    return input;
  }
  const from = (width) => Math.max(0, Math.min(start, room.walls[wall - 1].length_m - width));
  return element(
    "li",
    element("span", name),
    field("width", end - start, (width) => [from(width), from(width) + width, bottom, top]),
    field("height", top - bottom, (height) => [start, end, ...(kind === "door" ? [bottom, bottom + height] : [top - height, top])]),
    Object.assign(element("button", "×"), { ariaLabel: `${name}: remove`, onclick: () => replace(() => []) }),
  );
}

const add = (change) => session.change({ changes: [...session.state.changes, change] });

// An opening's number means something only in the list that it was drawn from. A change that is refused springs back.
function correct(changeOf) {
  const count = openingsOf(session.state.room).length;
  session.actOnShown(async () => {
    try {
      if (openingsOf(session.state.room).length === count) await add(changeOf(session.state.room));
    } finally {
      shown();
    }
  });
}

// In the middle of the wall's longest free stretch.
function addOpening(kind) {
  const { room } = session.state, wall = room.walls[$("new-wall").selectedIndex], [width, bottom, top] = NEW_OPENINGS[kind];
  const ends = [0, ...wall.openings.flatMap((each) => [each.start_m, each.end_m]), wall.length_m];
  const gaps = wall.openings.concat(null).map((_, i) => ends.slice(2 * i, 2 * i + 2));
  const [low, high] = gaps.toSorted((a, b) => a[1] - a[0] - (b[1] - b[0])).at(-1);
  const opening = [wall.id, kind, (low + high - width) / 2, (low + high + width) / 2, bottom, Math.min(top, room.height_m)];
  correct((now) => ({ openings: [...openingsOf(now), opening] }));
}

async function setScale(name, value) {
  const change = name === "room_height" ? { room_height: value } : { wall_length: [Number(name), value] };
  const room = await (await get("room.json", { ...session.state, changes: [...session.state.changes, change] })).json();
  if (!room.warnings.includes("unusual_size")) return add(change);
  question(`That makes the room ${length(room.height_m, session.state.units)} high.`, () => session.actOnShown(() => add(change)));
}

function open(files) {
  if (files.length > MOST_PHOTOS) return showError(`That is ${files.length} photos, and a room may have ${MOST_PHOTOS}. A dozen is enough.`);
  if (session.state.changes.length && !confirm("Open another room? The changes to this one will be lost.")) return;
  session.act(async () => {
    const ids = [], old = session.state.id;
    for (const file of files) {
      say("busy", files.length > 1 ? `Looking at photo ${ids.length + 1} of ${files.length}…` : "Looking round the room…");
      const shot = await send(`shots?${new URLSearchParams({ name: file.name })}`, file).catch((error) => {
        throw new Error(`${file.name} cannot be used: ${error.message}`);
      });
      ids.push(shot.id);
    }
    say("busy", "Fitting the room…");
    const { id } = await (await call(`surveys?shots=${ids}`, { method: "POST" })).json();
    room3d.reset();
    await session.start(id);
    if (old) await call(`surveys/${old}`, { method: "DELETE" });
  });
}

connect(session, room3d);
for (const button of all("[data-file]")) {
  button.onclick = () => session.actOnShown(async () => download(await get(button.dataset.file, session.state), button.dataset.file));
}
for (const button of all("[data-add]")) button.onclick = () => addOpening(button.dataset.add);
$("estimate").onclick = () => session.actOnShown(() => add({}));
$("known-form").onsubmit = (event) => {
  event.preventDefault();
  const name = $("known-name").value, text = $("known-length").value;
  session.actOnShown(() => setScale(name, metres(text)).then(() => ($("known-length").value = "")));
};
new ResizeObserver(() => plan.room && plan.draw()).observe($("viewport"));
session.act(() => session.restore());
takeFiles(open);
