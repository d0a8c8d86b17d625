// The work on one photo. What is shown follows from `state` alone, and so does every download.

import { get, json } from "./server.js";

const NEW = { known: {}, edits: [], points: [], selected: -1, past: [], future: [] };
const KEPT = ["id", "view", "tool", "units", ...Object.keys(NEW)];
const PICTURES = { plan: "shown-plan.svg", room: "shown-photo.jpg" };
const MOST_STEPS = 100, SHOWN_SIZE = 1400;

export class Session {
  // `on.shown` gets the new picture, `on.busy` words or null, and `on.error` a message or null.
  constructor(on) {
    this.state = { id: null, view: "layout", tool: "measure", units: "metres", ...NEW };
    Object.assign(this, { on, queue: Promise.resolve(), waiting: 0, last: null, gesture: null });
  }

  // Each action starts from the state that the one before it left. Of a gesture's, only the newest need be done.
  act(work, { words = "Working…", gesture = null, isQuiet = false } = {}) {
    if (gesture && this.last?.gesture === gesture) return void (this.last.work = work);
    const action = (this.last = { work, gesture });
    this.waiting++;
    this.on.busy(words);
    this.queue = this.queue.then(async () => {
      if (this.last === action) this.last = null;
      this.on.error(null);
      try {
        await action.work();
      } catch (error) {
        if (!isQuiet) this.on.error(error.message);
      }
      if (--this.waiting === 0) this.on.busy(null);
    });
  }

  // For an action on the photo that is in view now. It is dropped if another photo has arrived first.
  actOnPhoto(work, options) {
    const { id } = this.state;
    if (id) this.act(() => this.state.id === id && work(), options);
  }

  // The state changes only once all of the new one has arrived.
  async show(changes = {}) {
    const before = this.state, next = { ...before, ...changes };
    if (next.id !== before.id || next.known !== before.known) {
      [next.layout, next.keys] = await Promise.all([json("layout.json", next), json("keys.json", next)]);
    }
    const { camera, image, scale } = next.layout;
    if (!camera && ["plan", "room", "depth"].includes(next.view)) next.view = "layout";
    const isClose = next.view === "photo" && next.id === before.id && this.on.isZoomed() && Math.max(image.width, image.height) > SHOWN_SIZE;
    const name = isClose ? "edited.jpg" : (PICTURES[next.view] ?? `shown-${next.view}.jpg`);
    const canMeasure = next.tool === "measure" && next.points.length === 2 && scale !== "unknown";
    const [picture, measured] = await Promise.all([
      get(name, next).then((response) => response.blob()),
      canMeasure ? json("measure.json", next, { points: next.points.flat().join() }) : null,
    ]);
    this.state = { ...next, measured };
    sessionStorage.setItem(location.pathname, JSON.stringify(this.state, (key, value) => (key ? value : pick(value, KEPT))));
    await this.on.shown(picture, before);
  }

  // A change that can be undone. All of one gesture's are one step.
  async change(changes, gesture = null) {
    const { past } = this.state, isNewStep = !gesture || gesture !== this.gesture;
    await this.show({ ...changes, past: isNewStep ? [...past, this.step].slice(-MOST_STEPS) : past, future: [] });
    this.gesture = gesture;
  }

  // `from` and `to` are "past" and "future", either way round.
  async travel(from, to) {
    const steps = this.state[from];
    this.gesture = null;
    if (steps.length) await this.show({ ...steps.at(-1), [from]: steps.slice(0, -1), [to]: [...this.state[to], this.step] });
  }

  get step() {
    return pick(this.state, ["known", "edits", "selected"]);
  }

  get hasWork() {
    return this.state.edits.length > 0 || Object.keys(this.state.known).length > 0;
  }

  start(id) {
    return this.show({ id, ...NEW, known: {} });
  }

  // What this tab held before it was reloaded, if anything.
  restore() {
    const saved = JSON.parse(sessionStorage.getItem(location.pathname));
    return saved && this.show(saved).then(() => true);
  }
}

function pick(from, names) {
  return Object.fromEntries(names.map((name) => [name, from[name]]));
}
