// Drawing shapes on Leaflet's tiles. Each painter gets the tile's context, the shape, and the
// tile's own transform from places to pixels.

const TILE = 512, MARGIN = 40;

const isNear = (x, y) => Math.min(x, y) > -MARGIN && Math.max(x, y) < TILE + MARGIN;

const painters = {
  cells(context, { image }, { transform: [a, b, c, d, e, f], scale }) {
    context.transform(a, d, b, e, c, f);
    context.imageSmoothingEnabled = scale < 2;
    context.imageSmoothingQuality = "high";
    context.drawImage(image, 0, 0);
  },

  lines(context, { ends, colour, width, room }, { pixel, scale }) {
    context.strokeStyle = colour;
    context.lineWidth = Math.min(width, Math.max(room * scale, 1));
    context.lineCap = "round";
    // A canvas strokes many short paths much faster than one long one.
    for (let first = 0; first < ends.length; first += 1024) {
      context.beginPath();
      for (let i = first; i < Math.min(first + 1024, ends.length); i += 4) {
        const [x0, y0] = pixel(ends[i], ends[i + 1]), [x1, y1] = pixel(ends[i + 2], ends[i + 3]);
        if (Math.max(x0, x1) < -MARGIN || Math.min(x0, x1) > TILE + MARGIN) continue;
        if (Math.max(y0, y1) < -MARGIN || Math.min(y0, y1) > TILE + MARGIN) continue;
        context.moveTo(x0, y0);
        context.lineTo(x1, y1);
      }
      context.stroke();
    }
  },

  marks(context, { points, outline, colour, room }, { pixel, scale, ink }) {
    const shrink = Math.min(1, (room * scale) / Math.max(...outline.flat().map(Math.abs)));
    context.fillStyle = colour;
    context.strokeStyle = ink;
    for (const [x, y] of points.map((point) => pixel(...point))) {
      if (!isNear(x, y)) continue;
      context.beginPath();
      for (const [across, down] of outline) context.lineTo(x + across * shrink, y + down * shrink);
      context.closePath();
      context.fill();
      context.stroke();
    }
  },

  squares(context, { corners, colour }, { transform: [a, b, c, d, e, f] }) {
    context.transform(a, d, b, e, c, f);
    context.fillStyle = colour;
    context.beginPath();
    for (const [x, y] of corners) context.rect(x, y, 1, 1);
    context.fill();
  },

  labels(context, { labels }, { origin }) {
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(context, { strokeStyle: "white", lineWidth: 3 });
    const tile = L.bounds(origin.subtract([2, 2]), origin.add([TILE + 2, TILE + 2]));
    for (const { box, lines, font, colour } of labels.filter(({ box }) => box.intersects(tile))) {
      const x = box.getCenter().x - origin.x, height = box.getSize().y / lines.length;
      Object.assign(context, { font, fillStyle: colour });
      lines.forEach((text, i) => {
        const y = box.min.y + (i + 0.5) * height - origin.y;
        context.strokeText(text, x, y);
        context.fillText(text, x, y);
      });
    }
  },
};

// `shapes` is a function of the zoom. After a change in what it gives, call `redraw`.
const ShapeLayer = L.GridLayer.extend({
  initialize(view, ink, shapes, options) {
    const bounds = view.bounds.pad(RIM - 0.001);
    L.setOptions(this, { tileSize: TILE, minZoom: view.map.getMinZoom(), bounds, ...options });
    Object.assign(this, { view, ink, shapes });
  },

  createTile({ x, y, z }) {
    const origin = L.point(x * TILE, y * TILE), transform = this.view.transform(z);
    transform[2] -= origin.x;
    transform[5] -= origin.y;
    const pixel = (...place) => transformed(transform, place), scale = this.view.scale(z);
    const tile = document.createElement("canvas"), context = tile.getContext("2d");
    tile.width = tile.height = Math.round(TILE * devicePixelRatio);
    context.scale(tile.width / TILE, tile.height / TILE);
    for (const shape of this.shapes(z)) {
      context.save();
      painters[shape.kind](context, shape, { transform, origin, pixel, scale, ink: this.ink });
      context.restore();
    }
    return tile;
  },
});
