// The controls that both pages have.

export const $ = (id) => document.getElementById(id);
export const all = (selector) => document.querySelectorAll(selector);
export const say = (id, text) => Object.assign($(id), { textContent: text, hidden: !text });

export function connect(session, room) {
  for (const button of all("[data-view]")) button.onclick = () => session.act(() => session.show({ view: button.dataset.view }));
  $("units").onchange = ({ target: { value: units } }) => session.act(() => (session.state.id ? session.show({ units }) : (session.state.units = units)));
  $("undo").onclick = () => session.actOnShown(() => session.travel("past", "future"));
  $("redo").onclick = () => session.actOnShown(() => session.travel("future", "past"));
  $("reset").onclick = () => room.reset();
  $("message").onclick = () => say("message", null);
  document.onkeydown = (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.target.matches("input.length")) return;
    event.preventDefault();
    $(event.shiftKey ? "redo" : "undo").click();
  };
}

export function drawShared({ view, units, past, future }) {
  for (const button of all("[data-view]")) button.ariaPressed = button.dataset.view === view;
  $("room").hidden = $("reset").hidden = view !== "room";
  $("undo").disabled = !past.length;
  $("redo").disabled = !future.length;
  $("units").value = units;
}

// `use` gets the files that were chosen, dropped or pasted, and the element that they were given to.
export function takeFiles(use) {
  for (const input of all("input[type=file]")) {
    input.onchange = () => {
      const files = [...input.files];
      input.value = "";
      if (files.length) use(files, input);
    };
    input.onchange(); // Something may have been chosen while the page loaded.
  }
  document.ondragover = (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = document.onpaste = (event) => {
    const files = [...(event.dataTransfer ?? event.clipboardData).files];
    document.body.classList.remove("dragging");
    if (files.length || event.type === "drop") event.preventDefault();
    if (files.length) use(files, event.type === "drop" ? event.target : document);
  };
}

export async function download(response, name) {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function question(text, insist) {
  $("question").firstChild.textContent = `${text} Is that right?`;
  $("question").hidden = false;
  $("insist").onclick = insist;
}

export function showError(text) {
  say("message", text);
  $("question").hidden = true;
}
