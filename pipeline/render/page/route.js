// The route panel: its two ends, the radius, and the answer.

// Returns some zones of blockers that open a way when destroyed, none of them needless; or null.
function zonesInTheWay(data, blockers, radius, points) {
  const without = (zones) =>
    findRoute(data, blockers.ground(radius, new Set([...blockers.gone, ...zones])), ...points);
  const standing = blockers.zones.filter((zone) => !blockers.gone.has(zone));
  const route = standing.length && without(standing);
  if (!route) return null;
  const passed = new Set(route.cells.map((cell) => data.walking.zones[cell]));
  let needed = standing.filter((zone) => passed.has(zone));
  if (!without(needed)) needed = standing;
  for (const zone of needed) {
    const others = needed.filter((other) => other !== zone);
    if (others.length && without(others)) needed = others;
  }
  return needed;
}

class Route {
  #drawn = L.featureGroup();
  #boxes = [byId("from"), byId("to")];

  constructor(data, view, features, blockers, layers) {
    Object.assign(this, { data, view, features, blockers, layers });
    const option = (radius) => new Option(measured(data, "radius", radius), radius);
    byId("radius").append(...data.walking.radii.map(option));
    byId("routing").onchange = () => this.update();
    byId("routing").onsubmit = (event) => event.preventDefault();
    blockers.addEventListener("change", () => this.update());
  }

  get isOpen() {
    return !byId("routing").hidden;
  }

  // Clicks set the start and the goal in turn. One on a base takes the base's own position.
  addEnd(place) {
    const { data } = this, [from, to] = this.#boxes, feature = this.layers.featureAt(place);
    const point = rounded(data, pointOf(data, place));
    const text = feature?.kind === "base" ? feature.code : point.join(", ");
    if (from.value && !to.value) to.value = text;
    else [from.value, to.value] = [text, from.value ? "" : to.value];
    this.update();
  }

  update() {
    this.#drawn.remove();
    if (!this.isOpen) return;
    const ends = this.#boxes.map(({ value }) => this.#end(value.trim()));
    const points = ends.filter((end) => end.point).map(({ point }) => placeOf(this.data, point));
    const { route, says } = this.#answer(ends);
    const lines = route ? [route.cells.map((cell) => centreOf(this.data, cell))] : [];
    this.#drawn = highlights(this.view, { points, lines }, "route").addTo(this.view.map);
    byId("route").replaceChildren(...says);
  }

  // Returns the point that a box names and how to state it, or else the fault in it.
  #end(text) {
    const feature = this.features.named(text), point = feature?.point ?? parsePoint(text);
    if (!point) return { fault: text && `“${text}” is neither a feature here nor x, y.` };
    const name = `${feature?.code ?? ""} ${pointText(point)}`.trim();
    const isOnMap = cellAt(this.data, placeOf(this.data, point)) >= 0;
    return isOnMap ? { point, name } : { fault: `${name} is off the map.` };
  }

  #answer([from, to]) {
    const { data, blockers } = this, radius = +byId("radius").value;
    const ask = `Click the ${from.point ? "goal" : "start"} on the map, or type it.`;
    if (!from.point || !to.point) return { says: [from.fault || to.fault || ask] };
    const ground = blockers.ground(radius), route = findRoute(data, ground, from.point, to.point);
    const gone = blockers.idsIn([...blockers.gone]).length;
    const says = [
      element("strong", {}, route ? measured(data, "length", route.length) : "No way"),
      ` over ground from ${from.name} to ${to.name}`,
      gone ? `, with ${counted(gone, "blocker")} destroyed. ` : ". ",
      ...(route ? this.#movedEnds(route, from, to) : this.#cause(ground, from, to)),
    ];
    if (route && gone) says.push(blockers.button([...blockers.gone]));
    return { route, says };
  }

  #movedEnds({ cells }, from, to) {
    const { data } = this;
    return [[from, cells[0], "starts"], [to, cells.at(-1), "ends"]]
      .filter(([{ point }, cell]) => cellAt(data, placeOf(data, point)) !== cell)
      .map(([, cell, verb]) => {
        const point = pointText(rounded(data, pointOf(data, centreOf(data, cell)), 1));
        return `It ${verb} at ${point}, where the unit can stand. `;
      });
  }

  #cause(ground, from, to) {
    const { data, blockers } = this, points = [from.point, to.point];
    const zones = zonesInTheWay(data, blockers, ground.radius, points);
    if (zones) {
      const ids = blockers.idsIn(zones), few = links("object", ids.slice(0, 6));
      const more = ids.length > 6 ? ` and ${ids.length - 6} more` : "";
      const where = links("chokepoint", this.features.closedBy(ids));
      return ["It is closed at ", ...where, " by ", ...few, `${more}. `, blockers.button(zones)];
    }
    const stuck = [from, to].find(({ point }) => !exits(data, ground, point).length);
    if (stuck) return [`The unit has nowhere to stand near ${stuck.name} on its level.`];
    const fitsSmaller = ground.radius && findRoute(data, blockers.ground(0), ...points);
    return [fitsSmaller ? "Only a smaller unit gets through." : "No ground joins them."];
  }
}
