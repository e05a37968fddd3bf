// A result's report, in which a click on a number follows its link. `figures/links` describes links.
function linkOfPoint(links, {curveNumber, pointNumber}) {
  const own = links?.[curveNumber];
  if (!own || !Array.isArray(pointNumber)) return own?.[pointNumber];
  const [row, column] = pointNumber;
  if (!own.rows) return own[row]?.[column];
  const parts = [own.rows[row], own.columns[column]];
  return {outcomes: parts[0].outcomes ?? parts[1].outcomes, where: {...parts[0].where, ...parts[1].where}};
}

function plotBox() {
  const box = make("div", {className: "er-plot"});
  const fit = () => box.data && box.clientWidth && box._fullLayout.width !== box.clientWidth && Plotly.Plots.resize(box);
  new ResizeObserver(fit).observe(box);
  return box;
}

// Paper is narrower than a screen, and printing waits for no redrawing. With a view box, the style sheet can shrink a figure.
function makeScalable(box) {
  for (const svg of box.querySelectorAll("svg.main-svg"))
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
}

function draw(box, spec, onClick) {
  const {data, layout = {}} = structuredClone(spec);
  box.style.height = (layout.height ?? 450) + "px";
  if (box.clientWidth < 350 && layout.title?.font) layout.title.font.size = 12;  // a title cannot wrap itself
  Plotly.react(box, data, layout, {displayModeBar: false}).then(() => makeScalable(box));
  box.removeAllListeners("plotly_afterplot");
  box.on("plotly_afterplot", () => makeScalable(box));
  box.removeAllListeners("plotly_click");
  if (onClick) box.on("plotly_click", event => onClick(event.points[0]));
}

function drawLinked(box, {plot, links}, follow) {
  box.classList.toggle("er-linked", links.some(Boolean));
  draw(box, plot, point => {
    const link = linkOfPoint(links, point);
    if (link) follow(link, box);
  });
}

function makeClickable(element, onClick) {
  element.classList.add("er-linked");
  element.tabIndex = 0;
  element.onclick = onClick;
  element.onkeydown = event => event.key === "Enter" && onClick();
}

function showBlock(parent, block, follow) {
  if (block.plot) return drawLinked(parent.appendChild(plotBox()), block, follow);
  const element = parent.appendChild(make("div", {innerHTML: block.html}));  // which Python has escaped
  const attach = (target, link) => link && target && makeClickable(target, () => follow(link, target));
  element.querySelectorAll("tbody tr, .er-tile").forEach((row, at) => {
    const links = block.links?.[at];
    if (Array.isArray(links)) links.forEach((link, cell) => attach(row.cells[cell], link));
    else attach(row, links);
  });
}
