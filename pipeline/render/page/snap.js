// Moving an end off blocked ground, by the rules of `navigation/snap.py`.

const DIRECTIONS = [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

// Returns the nearest passable cell on this cell's level, or -1.
function snap(data, passable, cell) {
  const { grids: { height }, walking: { reach, levelStep } } = data, [x, y] = cornerOf(data, cell);
  let nearest = -1, least = reach * reach + 1;
  for (let down = -reach; down <= reach; down++) {
    for (let across = -reach; across <= reach; across++) {
      const other = cellAt(data, [x + across, y + down]), gap = across * across + down * down;
      const isLevel = Math.abs(height[other] - height[cell]) < levelStep;
      if (gap < least && passable[other] && isLevel) [nearest, least] = [other, gap];
    }
  }
  return nearest;
}

// For a cell inside an object: the first passable cell in each direction, less those far out.
function sides(data, passable, cell) {
  const { bare, reach, diagonal } = data.walking, found = [];
  const isBare = (...place) => bare[cellAt(data, place)];
  for (const [across, down] of DIRECTIONS) {
    let [x, y] = cornerOf(data, cell);
    while (isBare(x + across, y + down) && isBare(x + across, y) && isBare(x, y + down)) {
      [x, y] = [x + across, y + down];
      if (!passable[cellAt(data, [x, y])]) continue;
      const steps = Math.abs(cellAt(data, [x, y]) - cell) / Math.abs(down * data.columns + across);
      found.push({ side: cellAt(data, [x, y]), length: steps * (across && down ? diagonal : 1) });
      break;
    }
  }
  const limit = Math.min(reach, ...found.map(({ length }) => length + reach / 2));
  return found.filter(({ length }) => length <= limit + 1e-6).map(({ side }) => side);
}

// Returns the cell with room for the unit that is nearest over ground, the first of equals; or -1.
function stepOut(data, { passable, room, radius }, cell) {
  const flood = new Flood(data, passable, [cell]), found = [];
  let limit = data.walking.reach + Math.ceil(Math.min(radius / data.cellSize, data.rows));
  for (const other of flood) {
    if (flood.distance[other] > limit) break;
    if (!room[other]) continue;
    found.push(other);
    limit = flood.distance[other];
  }
  return found.length ? Math.min(...found) : -1;
}

// Returns the cells where a unit's way from a point may start. `ground` is from `Blockers`.
function exits(data, ground, point) {
  const { passable, room } = ground, cell = cellAt(data, placeOf(data, point));
  const isInObject = data.walking.bare[cell] && !passable[cell];
  return [snap(data, passable, cell), ...(isInObject ? sides(data, passable, cell) : [])]
    .map((exit) => (exit < 0 || room[exit] ? exit : stepOut(data, ground, exit)))
    .filter((exit) => exit >= 0);
}

// Returns the shortest way between two points on the map, as `terrain path` finds it; or null.
function findRoute(data, ground, start, goal) {
  return shortestWay(data, ground.room, exits(data, ground, start), exits(data, ground, goal));
}
