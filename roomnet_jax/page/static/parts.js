// What the 3D view draws. A part has a `picture`, and the `points` of its triangles, anticlockwise from inside the room.
// Each point's place in the picture is (across, down, 1) times any factor.

import { dot } from "./numbers.js";

// A photo's layout, with the picture projected onto it from the photo's camera.
export function ofLayout({ camera, image, floor, walls, ceiling }, picture) {
  const fan = ({ polygon }) => polygon.slice(2).flatMap((corner, i) => [polygon[0], corner, polygon[i + 1]]);
  const points = [...(floor?.pieces ?? []), ...walls.map((wall) => wall.plane), ...(ceiling?.pieces ?? [])].flatMap(fan);
  const places = points.map((point) => {
    const [x, y, depth] = camera.K.map((row) => dot(row, camera.world_to_camera.map((each) => dot([...point, 1], each))));
    return [(x + depth / 2) / image.width, (y + depth / 2) / image.height, depth];
  });
  return [{ points, places, picture }];
}

// The meshes of a survey's room.glb.
export function ofGlb(content) {
  const length = new DataView(content).getUint32(12, true);
  const tree = JSON.parse(new TextDecoder().decode(content.slice(20, 20 + length)));
  function bytes({ bufferView }) {
    const { byteOffset = 0, byteLength } = tree.bufferViews[bufferView], start = 28 + length + byteOffset;
    return content.slice(start, start + byteLength);
  }
  return Promise.all(tree.meshes.map(async ({ primitives: [{ attributes, indices, material }] }) => {
    const order = [...new Uint32Array(bytes(tree.accessors[indices]))];
    function read(name, size) {
      const values = new Float32Array(bytes(tree.accessors[attributes[name]]));
      return order.map((index) => [...values.subarray(size * index, size * (index + 1))]);
    }
    const texture = tree.textures[tree.materials[material].pbrMetallicRoughness.baseColorTexture.index];
    const picture = await createImageBitmap(new Blob([bytes(tree.images[texture.source])]));
    return { points: read("POSITION", 3), places: read("TEXCOORD_0", 2).map((place) => [...place, 1]), picture };
  }));
}
