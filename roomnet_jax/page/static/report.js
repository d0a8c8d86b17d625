// The words, tables and keys that describe a result. Text always goes in as text.

import { area, length } from "./lengths.js";

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// The files count the floor and the ceiling first.
export const wallName = (id) => `Wall ${id - 2}`;

function spread(range, units, write) {
  if (!range || range[0] === range[1]) return "";
  const [low, high] = range.map((each) => write(each, units));
  return `${low.replace(/ (m|m²|ft²)$/, "")} to ${high}`;
}

export function sizeCell(value, range, units, write, start = "") {
  return element("td", start + write(value, units), element("small", spread(range, units, write)));
}

export function inWords(value, range, units) {
  const ends = spread(range, units, length);
  return ends ? `${length(value, units)} (${ends})` : length(value, units);
}

const SCALES = {
  picture: "Sizes are estimated from the picture. One length that you know makes them truer:",
  unknown: "The scale is unknown. Give a length that the photo shows:",
};

export function summary(layout, units) {
  if (!layout.camera) return "There is nothing to measure.";
  const { room, camera } = layout, facts = [];
  if (room.height_m) facts.push(`The room is ${inWords(room.height_m, room.height_range_m, units)} high.`);
  if (room.width_m) facts.push(`It is ${inWords(room.width_m, room.width_range_m, units)} wide.`);
  else if (layout.scale !== "unknown") facts.push("Its width is unknown, since the photo does not show both side walls.");
  if (camera.height_m) facts.push(`The camera was ${inWords(camera.height_m, camera.height_range_m, units)} up.`);
  return [...facts, SCALES[layout.scale] ?? "Sizes rest on the length that you gave."].join(" ");
}

// A room that is no box matters only to programs that read the files.
export function notices({ warnings, reasons }) {
  return reasons.filter((_, i) => warnings[i] !== "not_a_box");
}

export function quote(layout, units) {
  if (!layout.walls || layout.scale === "unknown") return [];
  const cell = (value, range, write, start) => sizeCell(value, range, units, write, start);
  const rows = [element("tr", ...["In view", "Width", "Area", "To paint"].map((name) => element("th", name)))];
  for (const wall of layout.walls) {
    const start = wall.left_end === "corner" && wall.right_end === "corner" ? "" : "≥ ";
    const sizes = [
      cell(wall.width_m, wall.width_range_m, length, start),
      cell(wall.area_m2, wall.area_range_m2, area, start),
      cell(wall.net_area_m2, wall.net_area_range_m2, area, start),
    ];
    rows.push(element("tr", element("td", wallName(wall.id)), ...sizes));
    for (const { kind, width_m, height_m, whole } of wall.openings) {
      const text = `${whole ? "" : "≥ "}${length(width_m, units)} × ${length(height_m, units)}`;
      rows.push(element("tr", element("td", element("small", kind)), Object.assign(element("td", element("small", text)), { colSpan: 3 })));
    }
  }
  for (const [name, level] of [["Floor", layout.floor], ["Ceiling", layout.ceiling]]) {
    if (!level) continue;
    rows.push(element("tr", element("td", name), element("td"), cell(level.area_in_view_m2, level.area_in_view_range_m2, area, "≥ "), element("td")));
  }
  const doubt = layout.confidence < 0.5 ? " This layout is doubted, so do not rely on these sizes." : "";
  return [element("caption", `≥ marks what goes on out of view.${doubt}`), ...rows];
}

export function roomKey({ gl }) {
  return [gl ? "Drag or use the arrow keys to turn it. Scroll, pinch or press + to come nearer." : "The 3D room needs WebGL, which is off in this browser."];
}

export function key(view, keys, units) {
  const [near, far] = keys.depth_m?.map((metres) => length(metres, units)) ?? ["near", "far"];
  const colours = {
    layout: { floor: "#e69f00", ceiling: "#56b4e9", walls: "#cc79a7" },
    classes: keys.classes,
    depth: { [near]: "#fde725", between: "#21918c", [far]: "#440154" },
    normals: { "faces up": "#80ff80", down: "#800080", right: "#ff8080", left: "#008080", you: "#8080ff" },
  }[view];
  return Object.entries(colours ?? {}).map(([name, colour]) => {
    const patch = element("i");
    patch.style.background = colour;
    return element("span", patch, name);
  });
}
