// The words, tables and keys that describe a result. Text always goes in as text.

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

export function size(value, range, unit = "m") {
  const digits = unit === "m" ? 2 : 1, isExact = !range || range[0] === range[1];
  return [`${value.toFixed(digits)} ${unit}`, isExact ? "" : `${range[0].toFixed(digits)} to ${range[1].toFixed(digits)}`];
}

export function inWords(...measure) {
  const [value, range] = size(...measure);
  return range ? `${value} (${range})` : value;
}

const SCALES = {
  picture: "Metres are estimated from the picture. One length that you know makes them truer:",
  unknown: "The scale is unknown. Give a length that the photo shows:",
};

export function summary(layout) {
  if (!layout.camera) return "There is nothing to measure.";
  const { room, camera } = layout, facts = [`Confidence ${layout.confidence.toFixed(2)}`];
  if (room.height_m) facts.push(`room height ${inWords(room.height_m, room.height_range_m)}`);
  if (room.width_m) facts.push(`width ${inWords(room.width_m, room.width_range_m)}`);
  if (camera.height_m) facts.push(`camera ${inWords(camera.height_m, camera.height_range_m)} up`);
  return `${facts.join(", ")}. ${SCALES[layout.scale] ?? "Metres rest on the length that you gave."}`;
}

export function quote(layout) {
  if (!layout.walls || layout.scale === "unknown") return [];
  const cell = (...measure) => {
    const [value, range] = size(...measure);
    return element("td", value, element("small", range));
  };
  const rows = [element("tr", ...["In view", "Width", "Area", "To paint"].map((name) => element("th", name)))];
  for (const wall of layout.walls) {
    const areas = [cell(wall.area_m2, wall.area_range_m2, "m²"), cell(wall.net_area_m2, wall.net_area_range_m2, "m²")];
    rows.push(element("tr", element("td", `Wall ${wall.id}`), cell(wall.width_m, wall.width_range_m), ...areas));
    for (const { kind, width_m, height_m, whole } of wall.openings) {
      const text = `${whole ? "" : "at least "}${width_m.toFixed(2)} × ${height_m.toFixed(2)} m`;
      rows.push(element("tr", element("td", element("small", kind)), Object.assign(element("td", element("small", text)), { colSpan: 3 })));
    }
  }
  for (const [name, level] of [["Floor", layout.floor], ["Ceiling", layout.ceiling]]) {
    if (!level) continue;
    rows.push(element("tr", element("td", name), element("td"), cell(level.area_in_view_m2, level.area_in_view_range_m2, "m²"), element("td")));
  }
  return rows;
}

export function key(view, keys) {
  const [near, far] = keys.depth_m?.map((metres) => `${metres.toFixed(1)} m`) ?? ["near", "far"];
  const colours = {
    layout: { floor: "#e69f00", ceiling: "#56b4e9", "walls, by number": "#cc79a7" },
    classes: keys.classes,
    depth: { [near]: "#fde725", between: "#21918c", [far]: "#440154" },
    normals: { "faces up": "#80ff80", down: "#800080", right: "#ff8080", left: "#008080", you: "#8080ff" },
  }[view];
  if (view === "room") return ["Drag to turn it, and scroll to come nearer."];
  return Object.entries(colours ?? {}).map(([name, colour]) => {
    const patch = element("i");
    patch.style.background = colour;
    return element("span", patch, name);
  });
}
