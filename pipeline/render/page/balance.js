// The balance table: a line for each measure, the unequal ones first, and a column for each start.

// Returns the shape that a row measured, as places. A ground distance is drawn along its way.
function measuredShape(data, blockers, { measure, shape: { points, lines, polygons }, x, y }) {
  const places = (all) => all.map((point) => placeOf(data, point));
  const along = (line) => {
    const route = findRoute(data, blockers.ground(0, new Set()), line[0], line.at(-1));
    return route?.cells.map((cell) => centreOf(data, cell)) ?? [];
  };
  const isWalked = measure.includes("ground distance");
  const isEmpty = !(points.length || lines.length || polygons.length);
  return {
    points: places(isEmpty && x != null ? [[x, y]] : isWalked ? lines.flat() : points),
    lines: lines.map(isWalked ? along : places),
    polygons: polygons.map((rings) => rings.map(places)),
  };
}

const verdictOf = (row) => (row.is_unequal ? "unequal" : "equal");
const toleranceOf = (row) => (row.tolerance == null ? "" : percent(row.tolerance));

function showMeasure(data, blockers, card, row, peers) {
  const valueOf = ({ value }) => measured(data, row.measure, value);
  const others = peers.filter((peer) => peer !== row);
  const facts = () => [
    [link(`B${row.start}`, `start B${row.start}`), element("strong", {}, valueOf(row))],
    ...others.map((peer) => [link(`B${peer.start}`, `start B${peer.start}`), valueOf(peer)]),
    ["spread", percent(row.spread)],
    ["tolerance", toleranceOf(row)],
    ["verdict", verdictOf(row)],
  ];
  card.open({
    title: `${capital(row.measure)} of B${row.start}`,
    content: () => [factTable(facts())],
    shape: measuredShape(data, blockers, row),
    isSought: true,
  });
}

function addBalance(data, blockers, card) {
  const rows = data.balance.toSorted((one, other) => other.is_unequal - one.is_unequal);
  const starts = [...new Set(data.balance.map((row) => row.start))];
  const measures = [...Map.groupBy(rows, (row) => row.measure).values()];
  const unequal = measures.filter(([row]) => row.is_unequal).length;

  function line(peers) {
    const [first] = peers, unit = unitOf(data, first.measure);
    const values = starts.map((start) => {
      const row = peers.find((peer) => peer.start === start);
      const show = () => showMeasure(data, blockers, card, row, peers);
      return row ? button(worded(row.value), show) : "";
    });
    const cells = [...values, percent(first.spread), toleranceOf(first), verdictOf(first)];
    const name = element("th", { scope: "row" }, first.measure + (unit && `, ${unit}`));
    const tail = cells.map((content) => element("td", {}, content));
    return element("tr", { className: verdictOf(first) }, name, ...tail);
  }

  const names = starts.map((id) => link(`B${id}`));
  const heads = ["measure", ...names, "spread", "tolerance", "verdict"];
  const head = element("tr", {}, ...heads.map((name) => element("th", { scope: "col" }, name)));
  const body = element("tbody", {}, ...measures.map(line));
  byId("measures").append(element("table", {}, element("thead", {}, head), body));
  const verdict = unequal
    ? `Unbalanced: the starts differ by more than the tolerance in ${unequal} of`
    : "Balanced: the starts are within the tolerance in all";
  const sentence = `${verdict} ${counted(measures.length, "measure")}.`;
  byId("verdict").textContent = starts.length > 1 ? sentence : "There is only one start.";
}
