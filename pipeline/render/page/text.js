// Elements, and numbers as people read them. Text reaches the page only in text nodes.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);
const link = (code, text = code) => element("a", { href: `#${code}` }, text);
const commas = (items) => items.flatMap((item, i) => (i ? [", ", item] : [item]));
const spaced = (name) => name.replaceAll("_", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${+(100 * share).toFixed(1)}%`;

// A number keeps five significant digits, and all that stand before the point.
function worded(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value ?? "none";
  return String(Math.abs(value) < 1e5 ? +value.toPrecision(5) : Math.round(value));
}

// Returns the unit of a column or a measure, which its name tells; or nothing for a count.
function unitOf({ unit }, name) {
  if (/area|room/.test(name)) return `${unit}²`;
  return /width|length|distance|openness|clearance|radius/i.test(name) ? unit : "";
}

function measured(data, name, value) {
  return `${worded(value)} ${typeof value === "number" ? unitOf(data, name) : ""}`.trim();
}

// Rounds a point to a tenth of a cell or finer, and then to `more` digits again.
function rounded({ cellSize }, point, more = 0) {
  const digits = Math.max(0, 1 - Math.floor(Math.log10(cellSize))) + more;
  return point.map((part) => +part.toFixed(digits));
}

const pointText = (point) => `(${point.join(", ")})`;

// Returns the point in a text such as "(68.4, 77.3)", or null.
function parsePoint(text) {
  const parts = text.split(/[\s,;()[\]]+/).filter(Boolean).map(Number);
  return parts.length === 2 && parts.every(Number.isFinite) ? parts : null;
}

// Each fact is a name, and then the text and elements of its value.
function factTable(facts) {
  const row = ([name, ...value]) =>
    element("tr", {}, element("th", { scope: "row" }, name), element("td", {}, ...value));
  return element("table", {}, ...facts.map(row));
}
