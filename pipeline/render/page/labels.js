// Where the features' codes are written at each zoom. No two overlap, and bases come first.

const LINE_HEIGHT = 12;
// `gap` keeps a label off its feature, and `air` off other labels. A label is left out until
// the regions round it have a radius of `room`. All are in pixels.
const LABEL_STYLES = {
  base: { font: "bold 11px sans-serif", colour: "#1b1f27", gap: 12, air: 0, room: 0 },
  chokepoint: { font: "11px sans-serif", colour: "#b00000", gap: 4, air: 2, room: 7 },
  region: { font: "11px sans-serif", colour: "#3c4350", gap: 10, air: 3, room: 10 },
};
// The sides of its feature that a label tries, in order. A region's tries the middle first.
const SIDES = [[0, -1], [0, 1], [1, 0], [-1, 0], [1, -1], [-1, -1], [1, 1], [-1, 1]];

// Boxes in pixels, kept by the squares of a coarse grid that they touch.
class Taken {
  squares = new Map();

  #keys({ min, max }) {
    const keys = [];
    for (let y = min.y >> 6; y <= max.y >> 6; y++) {
      for (let x = min.x >> 6; x <= max.x >> 6; x++) keys.push((y << 14) + x);
    }
    return keys;
  }

  add(box) {
    const { squares } = this;
    for (const key of this.#keys(box)) squares.set(key, [box, ...(squares.get(key) ?? [])]);
  }

  overlaps(box) {
    return this.#keys(box).some((key) => this.squares.get(key)?.some((one) => one.overlaps(box)));
  }
}

// Leaflet's own constructor is too slow for a map with many thousands of labels.
function boxOf(left, top, right, bottom) {
  const box = new L.Bounds();
  box.min = new L.Point(left, top);
  box.max = new L.Point(right, bottom);
  return box;
}

const widened = ({ min, max }, by) => boxOf(min.x - by, min.y - by, max.x + by, max.y + by);

class Labels {
  #byZoom = new Map();
  #ruler = element("canvas").getContext("2d");

  constructor(data, view, features, isShown) {
    Object.assign(this, { data, view, features, isShown });
    const shapes = (zoom) => [{ kind: "labels", labels: this.placed(zoom) }];
    this.layer = new ShapeLayer(view, data.ink, shapes, { pane: "labels" }).addTo(view.map);
  }

  redraw() {
    this.#byZoom.clear();
    this.layer.redraw();
  }

  placed(zoom = this.view.map.getZoom()) {
    if (!this.#byZoom.has(zoom)) this.#byZoom.set(zoom, this.#placeAll(zoom));
    return this.#byZoom.get(zoom);
  }

  featureAt(place) {
    const pixel = L.point(transformed(this.view.transform(), place));
    return this.placed().find(({ box }) => box.contains(pixel))?.feature;
  }

  #placeAll(zoom) {
    const { view, features } = this, taken = new Taken(), lines = new Taken();
    const transform = view.transform(zoom), pixelOf = (at) => L.point(transformed(transform, at));
    const corners = [view.bounds.getNorthWest(), view.bounds.getSouthEast()];
    const picture = widened(L.bounds(corners.map((corner) => view.map.project(corner, zoom))), 6);
    for (const { kind, place } of features.all.filter(this.isShown)) {
      const point = L.bounds([pixelOf(place)]);
      if (kind === "base") taken.add(widened(point, 8));
      if (kind === "chokepoint") lines.add(widened(point, 2));
    }
    return this.#wanted(view.scale(zoom)).flatMap((feature) => {
      const { air } = LABEL_STYLES[feature.kind];
      const fits = ({ box }) => picture.contains(box) && !taken.overlaps(widened(box, air));
      const role = features.rolesOf(feature)[0] ?? "", { code } = feature;
      for (const wording of new Set([`${code} ${role}`.trim(), code])) {
        const choices = this.#choices(feature, wording, pixelOf);
        const label = choices.find((c) => fits(c) && !lines.overlaps(c.box)) ?? choices.find(fits);
        if (!label) continue;
        taken.add(label.box);
        return label;
      }
      return [];
    });
  }

  // Returns the features that are to have a label, in the order in which they get to choose.
  #wanted(scale) {
    return Object.entries(LABEL_STYLES).flatMap(([kind, { room }]) =>
      this.features
        .of(kind)
        .filter((feature) => this.isShown(feature) && this.#room(feature) * scale >= room)
        .sort((one, other) => this.#room(other) - this.#room(one)),
    );
  }

  // In cells. For a base it is only a rank, in which naturals come before thirds.
  #room(feature) {
    const { kind, columns, roles } = feature;
    if (kind === "base") return Math.max(0, ...roles.map(({ role }) => (role === "third" ? 1 : 2)));
    if (kind === "region") return columns.openness / this.data.cellSize;
    const sides = [columns.region_a, columns.region_b].map((id) => this.features.get("region", id));
    return (this.#room(sides[0]) + this.#room(sides[1])) / 2;
  }

  // Returns the label as it would be on each side of the feature, the best side first.
  #choices(feature, wording, pixelOf) {
    const { kind, place, ends } = feature, { font, colour, gap } = LABEL_STYLES[kind];
    const lines = wording.split(/ (?=of )/);
    if (this.#ruler.font !== font) this.#ruler.font = font;
    const width = Math.max(...lines.map((line) => this.#ruler.measureText(line).width));
    const half = L.point(width / 2 + 1, (lines.length * LINE_HEIGHT) / 2);
    const line = ends ? pixelOf(ends[1]).subtract(pixelOf(ends[0])) : L.point(0, 0);
    const along = ([x, y]) => Math.abs(x * line.x + y * line.y) / Math.hypot(x, y);
    const pixel = pixelOf(place), sides = SIDES.toSorted((one, other) => along(one) - along(other));
    return (kind === "region" ? [[0, 0], ...sides.slice(0, 4)] : sides).map((side) => {
      const apart = gap / (Math.hypot(...side) || 1);
      const x = pixel.x + side[0] * (half.x + apart), y = pixel.y + side[1] * (half.y + apart);
      const box = boxOf(x - half.x, y - half.y, x + half.x, y + half.y);
      return { feature, lines, font, colour, box };
    });
  }
}
