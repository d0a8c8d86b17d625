// The list of edits. Each is what the HTTP calls take: a paint, a texture or a cut-out.

import { length } from "./lengths.js";
import { element, wallName } from "./report.js";

const surfaces = (edit) => [edit.walls ?? edit.surface ?? []].flat();
const finish = (edit) => edit.finishes ?? "paint";

// An older finish goes once a new one covers all of it, and hands on its touch-ups.
export function withEdit(edits, change) {
  const isCovered = (each) => {
    return !each.cutout && finish(each) === finish(change) && surfaces(each).every((one) => surfaces(change).includes(one));
  };
  const strokes = edits.filter(isCovered).flatMap((each) => each.strokes ?? []);
  return [...edits.filter((each) => !isCovered(each)), strokes.length ? { ...change, strokes } : change];
}

export const changed = (edits, index, fields) => edits.map((each, i) => (i === index ? { ...each, ...fields } : each));

function name(edit) {
  if (edit.cutout) return "Furniture";
  if (edit.finishes === "trim") return "Woodwork";
  const [first, ...others] = surfaces(edit);
  if (others.length) return "Every wall";
  return { floor: "Floor", ceiling: "Ceiling" }[first] ?? `${wallName(first)}${edit.finishes ? ", tiles" : ""}`;
}

// `on` has what to do when a row is used: select, colour, width, angle and remove.
export function rows({ edits, selected, units }, on) {
  return edits.map((edit, index) => {
    const control = (tag, label, properties) => {
      return Object.assign(element(tag), { id: `edit-${index}-${label}`, ariaLabel: `${name(edit)}: ${label}` }, properties);
    };
    const field = (label, value) => control("input", label, { value, className: "length", onchange: (event) => on[label](index, event.target.value) });
    const controls = [control("button", "select", { textContent: name(edit), ariaPressed: index === selected, onclick: () => on.select(index) })];
    if (edit.colour) {
      controls.push(control("input", "colour", { type: "color", value: edit.colour, oninput: (event) => on.colour(index, event.target.value) }));
    } else {
      controls.push(field("width", length(edit.width, units)));
    }
    if (edit.texture) controls.push(field("angle", `${edit.angle ?? 0}°`));
    return element("li", ...controls, control("button", "remove", { textContent: "×", onclick: () => on.remove(index) }));
  });
}
