// What the card says of a feature, or of a place.

// The kind of feature whose ids a column holds.
const LINKED = {
  region: "region",
  region_a: "region",
  region_b: "region",
  high_side: "region",
  neighbors: "region",
  chokepoints: "chokepoint",
  bases: "base",
  resources: "object",
  obstructions: "object",
  blockers: "object",
};

const links = (kind, ids) => commas([ids].flat().map((id) => link(KINDS[kind] + id)));

class Details {
  constructor(data, features, blockers, card) {
    Object.assign(this, { data, features, blockers, card });
    blockers.addEventListener("change", () => card.refresh());
  }

  // `at` is the place that was clicked, if one was.
  showFeature(feature, at) {
    const { kind, code, place } = feature, lines = this.features.edgesOf(feature);
    this.card.open({
      title: `${capital(kind)} ${code}`,
      content: () => [
        ...this.#actions(feature),
        factTable(this.#facts(feature)),
        ...(at && kind === "region" ? [element("h3", {}, "At the click"), this.#here(at)] : []),
      ],
      shape: lines.length ? { lines } : { points: [place] },
      at,
      code,
      isSought: !at,
    });
  }

  showPlace(at) {
    const isBare = this.data.walking.bare[cellAt(this.data, at)];
    const title = isBare ? "Ground in no region" : "Blocked ground";
    this.card.open({ title, content: () => [this.#here(at)], shape: { points: [at] }, at });
  }

  #blockerIds({ kind, id, columns }) {
    return kind === "object" && this.blockers.zoneOf.has(id) ? [id] : (columns.blockers ?? []);
  }

  #actions(feature) {
    const zones = this.#blockerIds(feature).map((id) => this.blockers.zoneOf.get(id));
    return zones.length ? [this.blockers.button(zones)] : [];
  }

  #facts(feature) {
    const { data } = this, { kind, columns, point } = feature;
    const facts = [["position", pointText(point)], ...this.#ties(feature)];
    const isChanged = this.#blockerIds(feature).some((id) => this.blockers.isGone(id));
    if (isChanged) facts.push(kind === "object" ? ["destroyed", "yes"] : ["blockers", "destroyed"]);
    // The analysis measured these with the blockers standing.
    const stale = isChanged ? ["blocked", "blockers", "open_width"] : [];
    const { key, ...others } = columns;
    for (const [name, value] of Object.entries({ ...others, key })) {
      const isRepeat = name === "obstructions" && columns.blocked && !isChanged;
      if (value == null || value.length === 0 || isRepeat || stale.includes(name)) continue;
      // An object's height is its size, and a region's is its level.
      const text = measured(data, kind === "object" && name === "height" ? "length" : name, value);
      const shown = name in LINKED ? links(LINKED[name], value) : [text];
      facts.push([spaced(name.replace(/^is_/, "")), ...shown]);
    }
    return facts;
  }

  // What a base is to the starts, what a start has, and what a blocker closes.
  #ties({ kind, id }) {
    const { data, features } = this;
    if (kind === "object") {
      const closed = features.closedBy([id]);
      return closed.length ? [["closes", ...links("chokepoint", closed)]] : [];
    }
    return features.roles.flatMap(({ start, base, role, distance }) => {
      if (kind !== "base" || start === base || ![start, base].includes(id)) return [];
      const away = `, ${measured(data, "distance", distance)} away`;
      if (id === base) return [[`${spaced(role)} of`, link(`B${start}`), away]];
      return [[`its ${spaced(role)}`, link(`B${base}`), away]];
    });
  }

  #here(place) {
    const { data } = this, cell = cellAt(data, place);
    const { height, closestBase, closestChokepoint } = data.grids;
    const closest = { base: closestBase[cell], chokepoint: closestChokepoint[cell] };
    return factTable([
      ["position", pointText(rounded(data, pointOf(data, place)))],
      ["height", worded(height[cell])],
      ...Object.entries(closest)
        .filter(([, id]) => id)
        .map(([kind, id]) => [`closest ${kind}`, ...links(kind, id)]),
    ]);
  }
}
