const percent = share => Math.round(100 * share) + "%";
const VERDICTS = {silence: "Silence, or a steady sound. Not judged.", no_speech: "No speech. Not judged."};
const MOST_HISTORY = 200;

function addRow(table, cells, at = -1) {
  const row = table.insertRow(at);
  cells.forEach(cell => row.insertCell().append(cell));
  return row;
}

function addHistory($, cells) {
  const past = $("history").tBodies[0] ?? $("history").createTBody();
  if (past.rows.length >= MOST_HISTORY) past.deleteRow(-1);
  return addRow(past, cells, 0);
}

// Every file gets a line, so none goes missing among several.
function mention($, name, text) {
  addHistory($, [name, text]).cells[1].colSpan = 20;
}

function verdictOf(found) {
  if (VERDICTS[found.gate]) return VERDICTS[found.gate];
  if (!found.probabilities) return "Measured. Calibrate on a calm voice to have it judged.";
  const arousal = `Arousal ${found.arousal?.toFixed(1) ?? "–"} of 4.`;
  if (found.tied.length > 1) return `A tie between ${found.tied.join(" and ")}. ${arousal}`;
  return `Sounds ${found.choice ?? "unclear"}. ${arousal}`;
}

function show($, found, file, meanings) {
  const odds = Object.entries(found.probabilities ?? {}), name = file ?? new Date().toLocaleTimeString();
  $("latest").hidden = false;
  $("panels").src = found.panels;
  $("source").textContent = file ?? `The microphone, at ${name}`;
  $("verdict").textContent = verdictOf(found);
  $("odds").replaceChildren();
  for (const [label, value] of odds) addRow($("odds"), [label, make("progress", {value}), percent(value)]);
  $("measurements").hidden = found.gate !== "speech";
  $("features").replaceChildren();
  if (found.gate !== "speech") return file && mention($, file, verdictOf(found));
  for (const [key, value] of Object.entries(found.features))
    if (meanings[key]) addRow($("features"), [key, value.toFixed(2), meanings[key]]);
  if (!odds.length) return file && mention($, file, verdictOf(found));
  if (!$("history").tHead)
    addRow($("history").createTHead(), ["History", ...odds.map(([label]) => label), "arousal"]).className = "er-head";
  const row = addHistory($, [name, ...odds.map(([, share]) => percent(share)), found.arousal?.toFixed(1) ?? "–"]);
  odds.forEach(([, share], at) => row.cells[at + 1].style.background = `rgba(86, 180, 233, ${share})`);
}
