// The clips at one layer. Python draws the map in one colour, and it is split here by the chosen column.
function coloured({plot, rows, colours, symbols}, trials, kept, column) {
  const trialOf = new Map([...trials.all].reverse().map(at => [trials.clip(at), at]));
  const isKept = new Set(kept.map(at => trials.clip(at))), base = plot.data[0];
  const points = rows.map((clip, place) => ({clip, place, trial: trialOf.get(clip)})).filter(each => each.trial != null);
  const valueOf = point => column ? shown(trials.value(column, point.trial)) : "clips";
  const trace = (own, marker, name) => ({
    ...base, name: plotText(name),
    x: own.map(point => base.x[point.place]), y: own.map(point => base.y[point.place]),
    hovertext: own.map(point => `${base.hovertext[point.place]}<br>${plotText(valueOf(point))}`),
    customdata: own.map(point => point.trial),
    marker: {...marker, size: 8, opacity: own.map(point => isKept.has(point.clip) ? 0.8 : 0.12)},
  });
  const levels = column ? trials.levels(column) : ["clips"];
  if (levels.length > 12 && levels.every(level => level === "–" || isFinite(level))) {
    const scale = {color: points.map(point => +valueOf(point)), colorscale: "Cividis", colorbar: {thickness: 10}};
    return {data: [trace(points, scale, column)], layout: plot.layout};
  }
  const most = colours.length * symbols.length, groups = new Map();
  levels.forEach((level, at) => groups.set(level, at % most));
  const data = levels.slice(0, most).map((level, at) => trace(
    points.filter(point => groups.get(valueOf(point)) === at),
    {color: colours[at % colours.length], symbol: symbols[at % symbols.length]}, level));
  return {data, layout: {...plot.layout, showlegend: levels.length <= 24}};
}

const plotText = text => text.replace(/[&<>$]/g, mark => `&#${mark.charCodeAt(0)};`);

function clipMap(view, fetch, onChoose) {
  const menus = make("div", {className: "er-row"}), box = plotBox(), note = hint("");
  const element = make("div", {className: "er-map"}, menus, box, note);
  let layer = view.layers[0], column, last, latest = 0;
  async function show(trials, kept) {
    if (trials.outcomes !== last?.outcomes && view.layers.includes(trials.outcomes.layer)) layer = trials.outcomes.layer;
    if (!trials.columns.includes(column)) column = ["really", "rating", "label"].find(each => trials.columns.includes(each));
    column ??= trials.columns[0];
    last = trials;
    menus.replaceChildren(
      menu("Layer", view.layers, view.layers.indexOf(layer), at => (layer = view.layers[at], show(trials, kept))),
      menu("Colour by", trials.columns, trials.columns.indexOf(column), at => (column = trials.columns[at], show(trials, kept))));
    const turn = ++latest, map = await fetch.map(layer);
    if (turn !== latest) return;
    box.hidden = !map.plot;
    const sample = map.rows?.length < view.ids.length ? ` It shows ${count(map.rows.length)} of the clips.` : "";
    note.textContent = map.error ?? "Click a point to hear it. Pale points are outside the filters. Labels that " +
      "overlap here may still differ along a direction that the map leaves out." + sample;
    if (map.plot) draw(box, coloured(map, trials, kept, column), point => onChoose(point.customdata));
  }
  if (view.layers.length) return {element, show};
  return {element: hint(view.no_map), show() {}};
}
