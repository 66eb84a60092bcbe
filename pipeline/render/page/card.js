// The card that tells of one thing at a time, and the highlight of that thing on the map.

// Returns Leaflet's layers for points, lines and polygons that are given as places.
function highlights(view, { points = [], lines = [], polygons = [] }, className) {
  const draw = (name) => {
    const style = { className: name, interactive: false };
    return [
      ...polygons.map((rings) => L.polygon(view.latLngs(rings), style)),
      ...(lines.length ? [L.polyline(view.latLngs(lines), style)] : []),
      ...points.map((place) => L.circleMarker(view.latLngs(place), { ...style, radius: 7 })),
    ];
  };
  return L.featureGroup([...draw(`halo ${className}-halo`), ...draw(className)]);
}

const addressOf = (code) => location.href.split("#")[0] + (code && `#${code}`);

class Card {
  #drawn = L.featureGroup();
  #content = null;

  constructor(view) {
    this.view = view;
    byId("close").onclick = () => this.close();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
  }

  // `content` is a function, so that `refresh` can ask again. `code` becomes the page's address.
  // The map moves to keep the place `at` in sight, or without one, to the whole shape.
  open({ title, content, shape, at, code = "", isSought = false }) {
    const { view } = this, card = byId("card");
    byId("card-title").textContent = title;
    this.#content = content;
    this.refresh();
    card.hidden = false;
    card.scrollTop = 0;
    this.#drawn.remove();
    this.#drawn = highlights(view, shape, "selected").addTo(view.map);
    this.#setAddress(code);
    const bounds = at ? L.latLngBounds([view.latLngs(at)]) : this.#drawn.getBounds();
    const [own, pane] = [card, byId("map")].map((part) => part.getBoundingClientRect());
    const covered = own.top < pane.bottom - 1 ? pane.right - own.left : 0;
    if (bounds.isValid()) view.reveal(bounds, covered, isSought);
  }

  refresh() {
    const body = byId("card-body"), hadFocus = body.contains(document.activeElement);
    if (this.#content) body.replaceChildren(...this.#content());
    if (hadFocus) (body.querySelector("button") ?? byId("card")).focus();
  }

  close() {
    if (byId("card").contains(document.activeElement)) byId("map").focus();
    byId("card").hidden = true;
    this.#content = null;
    this.#drawn.remove();
    this.#setAddress("");
  }

  #setAddress(code) {
    if (location.hash.slice(1) === code) return;
    history.replaceState(null, "", addressOf(code));
  }
}
