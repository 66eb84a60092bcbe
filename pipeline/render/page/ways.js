// The shortest way for a ground unit, by A*: to any of eight neighbours, and never across a
// blocked corner.

// A binary heap of cells, least key first.
class Queue {
  keys = [];
  cells = [];

  push(key, cell) {
    let at = this.keys.length;
    for (let up = (at - 1) >> 1; at > 0 && this.keys[up] > key; at = up, up = (at - 1) >> 1) {
      this.put(at, this.keys[up], this.cells[up]);
    }
    this.put(at, key, cell);
  }

  pop() {
    const first = this.cells[0], key = this.keys.pop(), cell = this.cells.pop();
    let at = 0;
    for (let child = 1; child < this.keys.length; at = child, child = 2 * at + 1) {
      if (child + 1 < this.keys.length && this.keys[child + 1] < this.keys[child]) child++;
      if (this.keys[child] >= key) break;
      this.put(at, this.keys[child], this.cells[child]);
    }
    if (this.keys.length) this.put(at, key, cell);
    return first;
  }

  put(at, key, cell) {
    this.keys[at] = key;
    this.cells[at] = cell;
  }
}

// Goes over the free cells from `starts`, in the order of their distance plus `estimate`.
class Flood {
  constructor(data, free, starts, estimate = () => 0) {
    Object.assign(this, { data, free, starts, estimate });
    this.distance = new Float64Array(free.length);
    this.previous = new Int32Array(free.length);
  }

  *[Symbol.iterator]() {
    const { data: { columns, rows, walking }, free, distance, previous } = this;
    const isFree = (x, y) => x >= 0 && x < columns && y >= 0 && y < rows && free[y * columns + x];
    const seen = new Uint8Array(free.length), done = new Uint8Array(free.length);
    const queue = new Queue();
    const reach = (cell, from, length, x, y) => {
      if (seen[cell] && length >= distance[cell]) return;
      seen[cell] = 1;
      distance[cell] = length;
      previous[cell] = from;
      queue.push(length + this.estimate(x, y), cell);
    };
    for (const cell of this.starts) reach(cell, -1, 0, ...cornerOf(this.data, cell));
    while (queue.keys.length) {
      const cell = queue.pop(), x = cell % columns, y = Math.floor(cell / columns);
      if (done[cell]) continue;
      done[cell] = 1;
      yield cell;
      for (let toY = y - 1; toY <= y + 1; toY++) {
        for (let toX = x - 1; toX <= x + 1; toX++) {
          if (!(isFree(toX, toY) && isFree(toX, y) && isFree(x, toY))) continue;
          const step = toX !== x && toY !== y ? walking.diagonal : 1;
          reach(toY * columns + toX, cell, distance[cell] + step, toX, toY);
        }
      }
    }
  }
}

// Returns the cells of the shortest way from any start to any goal, and its length in map units;
// or null if there is none.
function shortestWay(data, free, starts, goals) {
  const corners = goals.map((goal) => cornerOf(data, goal)), slant = data.walking.diagonal - 2;
  function estimate(x, y) {
    let least = Infinity;
    for (const corner of corners) {
      const across = Math.abs(x - corner[0]), down = Math.abs(y - corner[1]);
      least = Math.min(least, across + down + slant * Math.min(across, down));
    }
    return least;
  }
  const flood = new Flood(data, free, goals.length ? starts : [], estimate);
  for (const last of flood) {
    if (!goals.includes(last)) continue;
    const cells = [];
    for (let cell = last; cell >= 0; cell = flood.previous[cell]) cells.push(cell);
    return { cells: cells.reverse(), length: flood.distance[last] * data.cellSize };
  }
  return null;
}
