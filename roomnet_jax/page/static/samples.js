// Floors and furniture to try.

function canvas(width, height, draw) {
  const made = Object.assign(document.createElement("canvas"), { width, height });
  draw(made.getContext("2d"));
  return made;
}

function planks(hue, saturation, lightness) {
  let seed = 7;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  return canvas(1024, 1024, (pen) => {
    for (let x = 0; x < 1024; x += 128) {
      pen.fillStyle = `hsl(${hue + 4 * random()} ${saturation}% ${lightness + 8 * random()}%)`;
      pen.fillRect(x, 0, 128, 1024);
      for (let grain = 0; grain < 90; grain++) {
        pen.fillStyle = `rgb(50 25 5 / ${0.09 * random()})`;
        const left = x + 126 * random(), top = 1024 * random(), width = 1 + 2 * random(), length = 700 * random();
        for (const wrap of [0, -1024]) pen.fillRect(left, top + wrap, width, length);
      }
      pen.fillStyle = "rgb(30 15 0 / 0.4)";
      pen.fillRect(x, 0, 2, 1024);
      pen.fillRect(x, 1020 * random(), 128, 2);
    }
  });
}

function tiles(first, second, grout) {
  return canvas(512, 512, (pen) => {
    pen.fillStyle = grout;
    pen.fillRect(0, 0, 512, 512);
    for (const [x, y] of [[0, 0], [1, 0], [0, 1], [1, 1]]) {
      pen.fillStyle = x === y ? first : second;
      pen.fillRect(256 * x + 2, 256 * y + 2, 252, 252);
    }
  });
}

export const FLOORS = [
  { name: "Oak", width: 1.2, picture: planks(32, 42, 56) },
  { name: "Walnut", width: 1.2, picture: planks(22, 36, 27) },
  { name: "Stone", width: 1.2, picture: tiles("#bdbab3", "#b5b2ab", "#8d8a84") },
  { name: "Chequer", width: 0.6, picture: tiles("#e8e5de", "#2e3033", "#999") },
];

// docs/samples.py draws these from BlendSwap's CC0 models.
const fetched = async (name) => (await fetch(name)).blob();
export const FURNITURE = [
  { name: "Sofa", width: 1.8, picture: await fetched("sofa.webp") },
  { name: "Armchair", width: 1.1, picture: await fetched("armchair.webp") },
  { name: "Plant", width: 0.8, picture: await fetched("plant.webp") },
];
