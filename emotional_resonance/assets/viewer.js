const {runs, overlays, board, config} = JSON.parse(document.getElementById("data").textContent);
const $ = id => document.getElementById(id);
const offer = (id, names, at) => $(id).replaceChildren(...names.map((name, i) => new Option(name, i, false, i === at)));
const run = () => runs[$("run").value];

function draw(id, spec, onClick) {
  const copy = structuredClone(spec), plot = $(id);
  plot.style.height = copy.layout.height + "px";
  Plotly.react(plot, copy.data, copy.layout, config);
  plot.removeAllListeners("plotly_click");
  if (onClick) plot.on("plotly_click", event => onClick(event.points[0]));
}

function choose(layer, clip) {
  if (run().layers[layer] !== undefined) $("layer").value = layer;
  if (clip !== undefined) $("clip").value = clip;
  showClip();
}

function showRun() {
  const now = run();
  $("summary").innerHTML = now.summary;
  $("clips").hidden = !now.scratch;
  $("overlay").parentElement.hidden = !overlays[now.overlay];
  showTrace();
  if (!now.scratch) return;
  $("sample").textContent = now.sample;
  offer("layer", now.layers, now.primary);
  offer("clip", now.clips.map(clip => (clip.mp3 ? "♪ " : "") + clip.id), now.first);
  draw("scratch", now.scratch, point => choose(point.pointNumber[1], now.rows[point.pointNumber[0]]));
  showClip();
}

function showTrace() {
  const now = run(), spec = ($("overlay").checked && overlays[now.overlay]) || now.trace;
  draw("trace", spec, point => now.scratch && choose(now.ticks.indexOf(point.x)));
}

function showClip() {
  const now = run(), row = +$("clip").value, layer = +$("layer").value;
  const clip = now.clips[row], scores = now.scores[layer], said = +(scores[row] > 0);
  $("verdict").textContent = `${clip.id} is ${now.labels[clip.side]}. At ${now.layers[layer]} the detector said ` +
    `${now.labels[said]} (score ${scores[row]}): ${said === clip.side ? "right" : "wrong"}.`;
  [clip, now.clips[clip.partner]].forEach((each, at) => {
    const player = $("player" + at), audio = player.querySelector("audio");
    player.hidden = !each?.mp3;
    if (player.hidden) return audio.pause();
    player.querySelector("span").textContent = (at ? "Its partner: " : "") + `${each.id} (${now.labels[each.side]})`;
    if (audio.src !== each.mp3) audio.src = each.mp3;
  });
  const spec = structuredClone(clip.journey || now.bare), one = spec.data.find(trace => trace.meta === "one");
  spec.data.find(trace => trace.meta === "all").x = scores;
  Object.assign(one, {x: [scores[row]], y: [clip.side]});
  spec.layout["xaxis" + one.xaxis.slice(1)].title.text = "score at " + now.ticks[layer];
  if (!clip.journey) spec.layout.title.text = "Where does this clip's score fall?";
  draw("journey", spec);
}

draw("board", board.spec, point => {
  const at = board.runs[point.pointNumber[0]]?.[point.pointNumber[1]];
  if (at != null) { $("run").value = at; showRun(); }
});
offer("run", runs.map(each => each.name), 0);
$("run").onchange = showRun;
$("overlay").onchange = showTrace;
$("layer").onchange = $("clip").onchange = showClip;
showRun();
