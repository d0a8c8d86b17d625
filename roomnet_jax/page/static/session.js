// The work on one photo, or on one room. What is shown follows from `state` alone, and so does every download.

const MOST_STEPS = 100;

export class Session {
  // `on.fetch` gets the next state and the last, and returns what it adds to the next. `on.shown` gets the last one.
  // `on.busy` gets words or null, and `on.error` a message or null.
  // `undone` is the part of a new state that Undo follows, `blank` the rest of it, and `settings` outlast it.
  constructor(on, { undone, blank = {}, settings }) {
    Object.assign(this, { on, undone, blank: { ...undone, ...blank, past: [], future: [] } });
    this.state = { id: null, ...settings, ...this.blank };
    Object.assign(this, { kept: Object.keys(this.state), queue: Promise.resolve(), waiting: 0, last: null, gesture: null });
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

  // For an action on what is in view now. It is dropped if another photo or room has arrived first.
  actOnShown(work, options) {
    const { id } = this.state;
    if (id) this.act(() => this.state.id === id && work(), options);
  }

  // The state changes only once all of the new one has arrived.
  async show(changes = {}) {
    const before = this.state, next = { ...before, ...changes };
    this.state = { ...next, ...(await this.on.fetch(next, before)) };
    sessionStorage.setItem(location.pathname, JSON.stringify(pick(this.state, this.kept)));
    await this.on.shown(before);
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
    return pick(this.state, Object.keys(this.undone));
  }

  start(id) {
    return this.show({ id, ...structuredClone(this.blank) });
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
