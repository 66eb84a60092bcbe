// Which blockers are destroyed, and the ground that this leaves. Those of one zone go together.

class Blockers extends EventTarget {
  gone = new Set();

  constructor({ walking }) {
    super();
    this.walking = walking;
    this.zoneOf = new Map(walking.blockers);
    this.zones = [...new Set(this.zoneOf.values())];
  }

  isGone(id) {
    return this.gone.has(this.zoneOf.get(id));
  }

  idsIn(zones) {
    return [...this.zoneOf].filter(([, zone]) => zones.includes(zone)).map(([id]) => id);
  }

  set(zones, areGone) {
    for (const zone of zones) this.gone[areGone ? "add" : "delete"](zone);
    this.dispatchEvent(new Event("change"));
  }

  // Returns a button that destroys the blockers of these zones, or puts them back.
  button(zones) {
    const areGone = zones.every((zone) => this.gone.has(zone));
    const which = counted(this.idsIn(zones).length, "blocker");
    return button(`${areGone ? "Put back" : "Destroy"} ${which}`, () => this.set(zones, !areGone));
  }

  // Returns the passable cells, and those with room for a unit of one of the page's radii.
  ground(radius, gone = this.gone) {
    const { standing, cleared, zones, radii } = this.walking, bit = radii.indexOf(radius);
    const passable = new Uint8Array(standing.length), room = new Uint8Array(standing.length);
    // A zone with no blocker of its own is a far effect of the others.
    const isAll = gone.size === this.zones.length;
    for (let cell = 0; cell < standing.length; cell++) {
      const isCleared = zones?.[cell] && (isAll || gone.has(zones[cell]));
      const bits = isCleared ? cleared[cell] : standing[cell];
      passable[cell] = bits & 1;
      room[cell] = (bits >> bit) & 1;
    }
    return { passable, room, radius };
  }
}
