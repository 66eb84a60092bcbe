// The layers, with their switches and the legend.

function keyLine({ symbol, colour, meaning }) {
  const drawn = element("span", { className: `symbol ${symbol}` });
  drawn.style.setProperty("--colour", colour);
  return element("li", {}, drawn, meaning);
}

function scaleLine(data, name, { colours, low, high }) {
  const bar = element("span", { className: "bar" });
  bar.style.background = high > low ? `linear-gradient(to right, ${colours})` : colours[0];
  return element("li", { className: "scale" }, worded(low), bar, measured(data, name, high));
}

class Layers {
  #boxes = {};

  constructor(data, view, features, blockers) {
    Object.assign(this, { data, view, features, blockers });
    this.#addBackgrounds();
    data.overlays.forEach((overlay, i) => this.#addOverlay(overlay, i + 1));
    this.labels = new Labels(data, view, features, (feature) => this.isShown(feature));
  }

  isShown({ kind, id }) {
    if (kind === "region" || (kind === "object" && this.blockers.zoneOf.has(id))) return true;
    return Boolean(this.#boxes[`${capital(kind)}s`]?.checked);
  }

  // Returns the feature that is drawn on top at a place. Its label counts as part of it.
  featureAt(place) {
    const isShown = (feature) => this.isShown(feature);
    return this.labels.featureAt(place) ?? this.features.at(place, this.view.scale(), isShown);
  }

  #addBackgrounds() {
    const { data, view } = this, menu = byId("background");
    const chosen = () => data.backgrounds[menu.selectedIndex];
    menu.append(...data.backgrounds.map(({ name }) => new Option(name)));
    const layer = new ShapeLayer(view, data.ink, () => chosen().shapes, { zIndex: 0 });
    menu.onchange = () => {
      const { name, keys, scale } = chosen(), lines = scale ? [scaleLine(data, name, scale)] : [];
      byId("background-keys").replaceChildren(...lines, ...keys.map(keyLine));
      layer.redraw();
    };
    menu.onchange();
    layer.addTo(view.map);
  }

  #addOverlay({ name, shapes, keys, isOff }, zIndex) {
    const { data, view } = this, box = element("input", { type: "checkbox", checked: !isOff });
    const drawn = name === "Blockers" ? this.#blockerShapes(keys[0].colour) : () => shapes;
    const layer = new ShapeLayer(view, data.ink, drawn, { zIndex });
    if (name === "Blockers") {
      this.#followBlockers(box, layer);
    } else {
      box.onchange = () => {
        if (box.checked) layer.addTo(view.map);
        else layer.remove();
        this.labels.redraw();
      };
    }
    if (box.checked) layer.addTo(view.map);
    this.#boxes[name] = box;
    const legend = element("ul", {}, ...keys.map(keyLine));
    byId("overlays").prepend(element("div", {}, element("label", {}, box, name), legend));
  }

  // Their box destroys them all, or puts them all back.
  #followBlockers(box, layer) {
    const { blockers } = this;
    box.onchange = () => blockers.set(blockers.zones, !box.checked);
    blockers.addEventListener("change", () => {
      box.checked = !blockers.gone.size;
      box.indeterminate = !box.checked && blockers.gone.size < blockers.zones.length;
      layer.redraw();
    });
  }

  #blockerShapes(colour) {
    const { data, blockers } = this, { cells, owners } = data.footprints;
    const cellsOf = (isWanted) => [...cells.filter((_, i) => isWanted(owners[i]))];
    return () => {
      const standing = cellsOf((id) => blockers.zoneOf.has(id) && !blockers.isGone(id));
      const gone = new Set(cellsOf((id) => blockers.isGone(id)));
      const ends = outlineOf(data, gone, (cell) => gone.has(cell)).flat(2);
      return [
        { kind: "squares", colour, corners: standing.map((cell) => cornerOf(data, cell)) },
        { kind: "lines", colour, ends, width: 1, room: 1 },
      ];
    };
  }
}
