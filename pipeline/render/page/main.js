// The page: its parts, put together.

async function main() {
  const data = await loadData(), features = new Features(data), blockers = new Blockers(data);
  const count = (kind) => counted(features.of(kind).length, kind);
  byId("summary").textContent = ["region", "chokepoint", "base"].map(count).join(", ");
  byId("notice").hidden = true;
  byId("page").hidden = false;
  addPanels(data.balance.length > 0, () => {
    if (phone.matches || route.isOpen) card.close();
    route.update();
  });

  const view = new View(data), card = new Card(view);
  const layers = new Layers(data, view, features, blockers);
  const details = new Details(data, features, blockers, card);
  const route = new Route(data, view, features, blockers, layers);
  addBalance(data, blockers, card);
  addSearch(data, features, details);

  view.onChoice((place) => {
    const feature = layers.featureAt(place);
    if (!feature && cellAt(data, place) < 0) return card.close();
    if (route.isOpen) {
      card.close();
      route.addEnd(place);
    } else if (feature) {
      details.showFeature(feature, place);
    } else {
      details.showPlace(place);
    }
  });
  view.map.on("mousemove", ({ latlng }) => {
    const [x, y] = rounded(data, pointOf(data, view.placeAt(latlng)));
    byId("position").textContent = `x ${x}, y ${y} ${data.unit}`;
  });
  return { data, view, features, blockers, layers };
}

byId("notice").textContent = "Opening the map…";
const viewer = main();
viewer.catch((error) => {
  byId("notice").textContent = `This browser could not open the map; try a newer one. (${error})`;
  byId("notice").hidden = false;
});
