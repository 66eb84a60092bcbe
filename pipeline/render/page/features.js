// The map's features. Each has a code such as C5, by which links, search and the address name it.

const KINDS = { base: "B", chokepoint: "C", region: "R", object: "O" };
// How near a click must be, in pixels: to a base's mark, to a line or marker, and to what is
// only beside it.
const ON_BASE = 12, ON_LINE = 3, BESIDE = 8;

function rowsOf(table) {
  const columns = Object.entries(table);
  return table.id.map((_, i) => Object.fromEntries(columns.map(([key, all]) => [key, all[i]])));
}

class Features {
  constructor(data) {
    this.data = data;
    this.roles = rowsOf(data.tables.roles);
    this.all = Object.entries(KINDS).flatMap(([kind, letter]) =>
      rowsOf(data.tables[`${kind}s`]).map(({ id, point, ends, ...columns }) => ({
        kind,
        id,
        columns,
        code: letter + id,
        point: rounded(data, point, 2),
        place: placeOf(data, point),
        ends: ends?.map((end) => placeOf(data, end)),
        roles: kind === "base" ? this.roles.filter((role) => role.base === id) : [],
      })),
    );
    this.byCode = new Map(this.all.map((feature) => [feature.code, feature]));
  }

  of(kind) {
    return this.all.filter((feature) => feature.kind === kind);
  }

  get(kind, id) {
    return this.byCode.get(KINDS[kind] + id);
  }

  // Takes "C5", "chokepoint 5", "choke 5", or a feature's key.
  named(text) {
    const [, word, id] = /^\s*([a-z]+)\s*(\d+)\s*$/.exec(text.toLowerCase()) ?? [];
    const kind = Object.keys(KINDS).find((name) => name.startsWith(word));
    return this.get(kind, +id) ?? this.all.find(({ columns }) => columns.key === text.trim());
  }

  // What a base is to each start, such as "natural of B1".
  rolesOf({ roles }) {
    return [...Map.groupBy(roles, ({ role }) => role)].map(([role, held]) => {
      const starts = held.map(({ start }) => `B${start}`).join(", ");
      return role === "main" ? "start" : `${spaced(role)} of ${starts}`;
    });
  }

  // Returns the ids of the chokepoints that any of these objects close.
  closedBy(ids) {
    const isClosed = ({ columns }) => columns.blockers.some((id) => ids.includes(id));
    return this.of("chokepoint").filter(isClosed).map(({ id }) => id);
  }

  cellsOf({ kind, id }) {
    const { grids, footprints: { cells, owners } } = this.data, found = [];
    const ids = kind === "region" ? grids.region : owners;
    for (let i = ids.indexOf(id); i >= 0; i = ids.indexOf(id, i + 1)) {
      found.push(kind === "region" ? i : cells[i]);
    }
    return found;
  }

  // Returns a feature's line or outline, as pairs of places; none for one that is only a point.
  edgesOf(feature) {
    const { kind, id, ends } = feature, { data } = this;
    if (kind === "base") return [];
    if (kind === "chokepoint") return [ends];
    const cells = this.cellsOf(feature);
    const isInside = (cell) =>
      kind === "region" ? data.grids.region[cell] === id : cells.includes(cell);
    return outlineOf(data, cells, isInside);
  }

  // Returns the nearest of some features that is within `reach` cells of a place.
  nearest(features, place, reach) {
    const from = L.point(place);
    let found;
    for (const feature of features) {
      const [one, other = one] = feature.ends ?? [feature.place];
      const gap = L.LineUtil.pointToSegmentDistance(from, L.point(one), L.point(other));
      if (gap <= reach) [found, reach] = [feature, gap];
    }
    return found;
  }

  // Returns the feature that is drawn on top at a place, of those that pass `isShown`.
  at(place, scale, isShown) {
    const { footprints: { cells, owners }, grids } = this.data, cell = cellAt(this.data, place);
    const near = (some, pixels) => this.nearest(some.filter(isShown), place, pixels / scale);
    const under = owners.filter((_, i) => cells[i] === cell);
    return (
      near(this.of("base"), ON_BASE) ??
      near(this.of("chokepoint"), ON_LINE) ??
      near(this.of("object").filter(({ columns }) => columns.kind === "marker"), ON_LINE + 1) ??
      Array.from(under, (id) => this.get("object", id)).findLast(isShown) ??
      near(this.of("chokepoint"), BESIDE) ??
      this.get("region", grids.region[cell])
    );
  }
}
