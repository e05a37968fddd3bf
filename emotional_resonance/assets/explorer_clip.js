// One chosen trial: what became of it, its sounds, and its journey.
function trialText(trials, at) {
  const value = name => shown(trials.value(name, at)), own = Object.keys(trials.outcomes.columns);
  const title = trials.clip(at) === null ? "This trial had no recording" : value("clip_id");
  const isJudged = ["really", "said", "outcome"].every(name => own.includes(name));
  const rest = own.filter(name => !(isJudged && ["really", "said", "outcome"].includes(name)) && value(name) !== "–");
  const details = rest.map(name => `${name} ${value(name)}`).join(", ");
  const condition = `(${trials.outcomes.name}${details && ": " + details})`;
  if (!isJudged) return `${title} ${condition}.`;
  return `${title} is ${value("really")}, and was taken for ${value("said")}: ${value("outcome")} ${condition}.`;
}

function clipColumns(view, clip) {
  const cells = Object.entries(view.columns).filter(([name]) => !view.repeated.includes(name))
    .map(([name, column]) => [name, shown(cellOf(column, clip))]);
  return cells.filter(([, text]) => text !== "–").map(cell => cell.join(": ")).join(" · ");
}

function player(caption, sound, autoplay) {
  const box = make("div", {className: "er-player"}, make("span", {dir: "auto"}, caption), hint("Fetching the sound…"));
  sound.then(({source, error, note}) => {
    box.lastChild.replaceWith(source ? make("audio", {controls: true, src: source}) : hint(error));
    if (source && autoplay && box.isConnected) box.lastChild.play().catch(() => {});
    if (note) box.append(hint(note));
  });
  return box;
}

function players(trials, clip, fetch, autoplay) {
  const {view, outcomes: {change}} = trials, partner = view.partners[clip];
  const found = [player(view.ids[clip], fetch.sound(clip), autoplay && !change)];
  if (change) found.push(player(`After ${change}`, fetch.sound(clip, change), autoplay));
  else if (partner != null) found.push(player(`Its partner: ${view.ids[partner]}`, fetch.sound(partner), false));
  return found;
}

// Python draws a journey at the primary layer. Its last panel is moved here to the chosen layer or baseline.
function journeyAt(journey, trials, at) {
  const spec = structuredClone(journey ?? trials.view.bare), one = spec.data.find(trace => trace.meta === "one");
  const all = spec.data.find(trace => trace.meta === "all");
  all.x = trials.outcomes.columns.score.values;
  Object.assign(one, {x: [all.x[at]], y: [all.y[at]]});
  spec.layout["xaxis" + one.xaxis.slice(1)].title.text = "score at " + trials.outcomes.label;
  if (!journey) spec.layout.title.text = "Where does this clip's score fall?";
  return spec;
}

function chosenClip(fetch) {
  const verdict = make("p", {className: "er-verdict", ariaLive: "polite"}), about = hint(""), note = hint("");
  const sounds = make("div", {className: "er-row"}), journey = plotBox();
  let latest = 0;
  async function show(trials, at, autoplay) {
    const clip = at === undefined ? null : trials.clip(at), turn = ++latest;
    verdict.textContent = at === undefined ? "" : trialText(trials, at);
    about.textContent = clip === null ? "" : clipColumns(trials.view, clip);
    note.textContent = trials.outcomes.note;
    sounds.replaceChildren(...(clip === null ? [] : players(trials, clip, fetch, autoplay)));
    journey.hidden = clip === null || !trials.view.bare || !trials.outcomes.columns.score;
    if (journey.hidden) return;
    const stored = trials.view.journeys[clip];
    draw(journey, journeyAt(stored, trials, at));
    const asked = !stored && await fetch.journey(clip);
    if (asked?.plot && turn === latest) draw(journey, journeyAt(asked.plot, trials, at));
  }
  return {element: make("div", {className: "er-chosen"}, verdict, sounds, about, note, journey), show};
}
