// The map's pane: zoom, pixels, and the user's choice of a place by pointer or by keyboard.

// This many levels double the scale. Tiles are sharp at each, so the map can fit a pane closely.
const LEVELS = 4;
// The share of the pane that the whole map fills.
const FILL = 0.96;
// The tiles start this share of the map before it, to hold the marks and labels at its edge.
const RIM = 0.03;
// Going to a thing zooms in until a cell, and the thing, are this many pixels across.
const SOUGHT_CELL = 4, SOUGHT_SPAN = 16;

const CRS = L.extend({}, L.CRS.Simple, {
  scale: (zoom) => 2 ** (zoom / LEVELS),
  zoom: (scale) => LEVELS * Math.log2(scale),
});

class View {
  // At zoom 0 the whole map fits the pane as it first was.
  constructor(data) {
    const [width, height] = data.picture, pane = byId("map");
    const across = pane.clientWidth || 800, down = pane.clientHeight || 600;
    const fit = FILL * Math.min(across / width, down / height);
    this.placement = data.toPicture.map((value) => value * fit);
    const rim = RIM * Math.max(width, height) * fit;
    this.placement[2] += rim;
    this.placement[5] += rim;
    this.bounds = L.latLngBounds([-rim, rim], [-rim - height * fit, rim + width * fit]);
    this.map = L.map(pane, {
      crs: CRS,
      minZoom: -2 * LEVELS,
      maxZoom: Math.max(LEVELS, Math.ceil(CRS.zoom(32 / this.scale(0)))),
      maxBounds: this.bounds.pad(2),
      zoomDelta: LEVELS / 2,
      wheelPxPerZoomLevel: 20,
      zoomControl: false,
      doubleClickZoom: false,
      fadeAnimation: false,
    });
    this.map.setView(this.bounds.getCenter(), 0).attributionControl.setPrefix("Leaflet");
    this.map.createPane("labels");
    byId("zoom-in").onclick = () => this.map.zoomIn();
    byId("zoom-out").onclick = () => this.map.zoomOut();
    byId("fit").onclick = () => this.fit();
    new ResizeObserver(() => this.#resized()).observe(pane);
  }

  // Pixels to a cell.
  scale(zoom = this.map.getZoom()) {
    return Math.hypot(this.placement[0], this.placement[3]) * CRS.scale(zoom);
  }

  // The transform from places to pixels, counted from the first tile's corner.
  transform(zoom = this.map.getZoom()) {
    return this.placement.map((value) => value * CRS.scale(zoom));
  }

  placeAt({ lng, lat }) {
    return untransformed(this.placement, [lng, -lat]);
  }

  // Takes a place, or lists of them to any depth.
  latLngs(places) {
    if (typeof places[0] !== "number") return places.map((inner) => this.latLngs(inner));
    const [x, y] = transformed(this.placement, places);
    return L.latLng(-y, x);
  }

  // Calls `act` with each place that is clicked, or is under the crosshair when Enter is pressed.
  onChoice(act) {
    // Leaflet focuses the map by script, so `:focus-visible` would show the cross after a click.
    addEventListener("keydown", () => document.body.classList.add("by-keyboard"), true);
    addEventListener("pointerdown", () => document.body.classList.remove("by-keyboard"), true);
    this.map.on("click", ({ latlng }) => act(this.placeAt(latlng)));
    this.map.on("keydown", ({ originalEvent: { key, target } }) => {
      if (key === "Enter" && target === byId("map")) act(this.placeAt(this.map.getCenter()));
    });
  }

  fit() {
    this.map.fitBounds(this.bounds, { animate: false });
  }

  // Moves no farther than it must to show `bounds`, clear of `covered` pixels on the right.
  // With `isSought`, it goes to them, and zooms in on what is small.
  reveal(bounds, covered, isSought) {
    this.#resized();
    const { map } = this, margin = L.point(covered + 40, 40);
    const padding = { paddingTopLeft: [20, 20], paddingBottomRight: [covered + 20, 20] };
    const closest = map.getBoundsZoom(bounds, false, margin);
    const span = CRS.distance(bounds.getNorthWest(), bounds.getSouthEast());
    const factor = Math.max(SOUGHT_CELL / this.scale(0), span && SOUGHT_SPAN / span);
    const wanted = isSought ? Math.ceil(CRS.zoom(factor)) : -Infinity;
    const maxZoom = Math.min(closest, Math.max(map.getZoom(), wanted));
    if (maxZoom !== map.getZoom()) {
      map.fitBounds(bounds, { ...padding, maxZoom, animate: false });
    } else {
      const corners = [bounds.getNorthWest(), bounds.getSouthEast()];
      for (const corner of corners) map.panInside(corner, { ...padding, animate: false });
    }
  }

  // A map that was seen whole stays whole.
  #resized() {
    const before = this.map.getSize(), wasWhole = this.map.getBounds().contains(this.bounds);
    this.map.invalidateSize();
    const after = this.map.getSize();
    if (wasWhole && !after.equals(before) && after.x && after.y) this.fit();
  }
}
