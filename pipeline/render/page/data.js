// Unpacking the map, and its coordinates. A point is [x, y] in map units; a place is a fractional
// [column, row]; a cell is row * columns + column.

function inflate(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// Replaces each packed array among an object's values.
async function unpackArrays(holder) {
  for (const [name, value] of Object.entries(holder)) {
    if (!value?.bytes) continue;
    holder[name] = new globalThis[value.type](await inflate(value.bytes).arrayBuffer());
  }
}

async function loadShape(shape) {
  await unpackArrays(shape);
  if (shape.kind === "cells") {
    shape.image = Object.assign(new Image(), { src: shape.image });
    await new Promise((resolve) => (shape.image.onload = resolve));
  } else if (shape.kind === "lines") {
    shape.ends = Float32Array.from(shape.steps, (step) => step * shape.unit);
    for (let i = 2; i < shape.ends.length; i++) shape.ends[i] += shape.ends[i - 2];
  }
}

async function loadData() {
  const data = await inflate(document.getElementById("data").textContent).json();
  const shapes = [...data.backgrounds, ...data.overlays].flatMap((layer) => layer.shapes);
  await Promise.all([data.grids, data.walking, data.footprints].map(unpackArrays));
  await Promise.all(shapes.map(loadShape));
  return data;
}

// Applies an affine transform, given in rasterio's order.
function transformed([a, b, c, d, e, f], [x, y]) {
  return [a * x + b * y + c, d * x + e * y + f];
}

// Undoes one. It rounds as Python's `Frame` does, so that a point on an edge is in the same cell.
function untransformed([a, b, c, d, e, f], [x, y]) {
  if (b === 0 && d === 0) return [(x - c) / a, (y - f) / e];
  const determinant = a * e - b * d;
  return [(e * (x - c) - b * (y - f)) / determinant, (a * (y - f) - d * (x - c)) / determinant];
}

const placeOf = (data, point) => untransformed(data.toMap, point);
const pointOf = (data, place) => transformed(data.toMap, place);
const cornerOf = ({ columns }, cell) => [cell % columns, Math.floor(cell / columns)];
const centreOf = (data, cell) => cornerOf(data, cell).map((part) => part + 0.5);

// Returns -1 off the map.
function cellAt({ columns, rows }, [x, y]) {
  const inside = x >= 0 && x < columns && y >= 0 && y < rows;
  return inside ? Math.floor(y) * columns + Math.floor(x) : -1;
}

// Returns the edges, as pairs of places, that part these cells from those that fail `isInside`.
function outlineOf(data, cells, isInside) {
  const edges = [];
  for (const cell of cells) {
    const [x, y] = cornerOf(data, cell);
    for (const side of [0, 1]) {
      const step = 2 * side - 1;
      if (!isInside(cellAt(data, [x + step, y]))) edges.push([[x + side, y], [x + side, y + 1]]);
      if (!isInside(cellAt(data, [x, y + step]))) edges.push([[x, y + side], [x + 1, y + side]]);
    }
  }
  return edges;
}
