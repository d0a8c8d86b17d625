// Talking to `roomnet serve`.

const MAX_BYTES = 100 * 2 ** 20;

export async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("roomnet serve has stopped. Start it again, and open the address that it prints.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export function get(name, { id, known, edits = [] }, more = {}) {
  return call(`results/${id}/${name}?${new URLSearchParams({ ...known, edits: JSON.stringify(edits), ...more })}`);
}

export async function json(name, { id, known }, more) {
  return (await get(name, { id, known }, more)).json();
}

// `picture` is a file or a canvas.
export async function send(path, picture) {
  const body = picture.toBlob ? await new Promise((done) => picture.toBlob(done)) : picture;
  if (body.size > MAX_BYTES) throw new Error("That file is larger than the limit of 100 MB.");
  return (await call(path, { method: "POST", body })).json();
}
