// Lengths as people type and read them. `units` is "metres" or "feet", and every number here is in metres.

const FOOT = 0.3048, INCH = 0.0254;
const UNITS = [
  [/^(mm|millimet(re|er)s?)$/, 0.001],
  [/^(cm|centimet(re|er)s?)$/, 0.01],
  [/^(m|met(re|er)s?)$/, 1],
  [/^(ft\.?|foot|feet|['’′])$/, FOOT],
  [/^(in\.?|inch|inches|["”″]|'')$/, INCH],
];
const PART = /(\d+[.,]?\d*|[.,]\d+)\s*([^\d\s,]*)[\s,]*/g;
const LONGEST = 50;

export function parse(text, units) {
  const typed = text.trim().toLowerCase(), parts = [...typed.matchAll(PART)];
  const sizes = parts.map(([, , unit]) => UNITS.find(([name]) => name.test(unit))?.[1]);
  // The second number of 8' 6 is in inches, and that of 2 m 40 in centimetres.
  if (parts.length === 2 && !parts[1][2]) sizes[1] = { [FOOT]: INCH, 1: 0.01 }[sizes[0]];
  const isBare = parts.length === 1 && !parts[0][2];
  const isInOrder = parts.length === 1 || (parts.length === 2 && sizes[0] > sizes[1]);
  if (!isInOrder || parts.map(([whole]) => whole).join("") !== typed || (!isBare && sizes.includes(undefined))) {
    throw new Error(`“${text}” is not a length. Type one such as 2.4 m, 240 cm or 7 ft 10 in.`);
  }
  const values = parts.map(([, digits], i) => {
    const hasThousands = sizes[i] === 0.001 && /^[1-9]\d?[.,]\d{3}$/.test(digits);
    return Number(digits.replace(/[.,]/, hasThousands ? "" : "."));
  });
  if (!isBare) return values.reduce((sum, value, i) => sum + value * sizes[i], 0);
  const [value] = values;
  if (value <= LONGEST) return units === "feet" ? value * FOOT : value;
  if (value >= 1000) return value / 1000;
  throw new Error(`${value} what? Add its unit: type ${value} cm, ${value} mm or ${value} in.`);
}

export function length(metres, units) {
  if (units !== "feet") return `${metres.toFixed(2)} m`;
  const inches = Math.round(metres / INCH);
  return `${Math.floor(inches / 12)} ft ${inches % 12} in`;
}

export function area(squareMetres, units) {
  return units === "feet" ? `${(squareMetres / FOOT ** 2).toFixed(0)} ft²` : `${squareMetres.toFixed(1)} m²`;
}
