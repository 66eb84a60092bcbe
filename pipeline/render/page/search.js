// Going to a feature: by the search box, by a link, or by the page's address.

const MAX_RESULTS = 30;

// What tells a feature from others in a list, and what words find it by.
function caption(features, feature) {
  const { kind, columns } = feature;
  const traits = [columns.is_ramp && "ramp", columns.blocked && "blocked", columns.name];
  return [columns.kind ?? kind, ...features.rolesOf(feature), ...traits].filter(Boolean).join(", ");
}

// Finds by code, by id alone, or by words such as "natural" and "ramp".
function matches(features, text) {
  const named = features.named(text), words = text.toLowerCase().split(/\s+/);
  if (named) return [named];
  if (/^\d+$/.test(text)) return features.all.filter(({ id }) => id === +text);
  return features.all.filter((feature) => {
    const all = caption(features, feature).toLowerCase();
    return words.every((word) => all.includes(word));
  });
}

function addSearch(data, features, details) {
  const box = byId("search"), results = byId("results");
  const note = (text) => element("li", { className: "note" }, text);
  const line = (feature) => `${feature.code}: ${caption(features, feature)}`;
  const result = (one) => element("li", {}, link(one.code, line(one)));
  const placeSought = () => {
    const point = parsePoint(box.value), place = point && placeOf(data, point);
    return place && cellAt(data, place) >= 0 ? place : null;
  };

  function list() {
    const text = box.value.trim(), found = text ? matches(features, text) : [];
    const lines = found.slice(0, MAX_RESULTS).map(result);
    if (found.length > MAX_RESULTS) lines.push(note(`and ${found.length - MAX_RESULTS} more`));
    if (placeSought()) lines.push(note("Press Enter to go to this point."));
    else if (text && !found.length) lines.push(note(`This map has no “${text}”.`));
    results.replaceChildren(...lines);
  }

  function followAddress() {
    const code = location.hash.slice(1), feature = features.named(code);
    results.replaceChildren();
    if (feature) details.showFeature(feature);
    else if (code) results.append(note(`This map has no “${code}”.`));
    else details.card.close();
  }

  box.oninput = list;
  box.onfocus = () => box.select();
  byId("find").onsubmit = (event) => {
    event.preventDefault();
    list();
    if (!placeSought()) return void results.querySelector("a")?.click();
    results.replaceChildren();
    details.showPlace(placeSought());
  };
  byId("find").onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [box, ...results.querySelectorAll("a")];
    if (!step) return;
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  };
  addEventListener("click", (event) => {
    const target = event.target.closest("a[href^='#']:not([role])");
    if (!byId("find").contains(event.target)) results.replaceChildren();
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const address = addressOf(target.hash.slice(1));
    if (address !== location.href) history.pushState(null, "", address);
    followAddress();
    byId("card").focus();
  });
  addEventListener("hashchange", followAddress);
  followAddress();
}
