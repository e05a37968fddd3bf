const percent = share => Math.round(100 * share) + "%";
const VERDICTS = {silence: "Silence, or a steady sound. Not judged.", no_speech: "No speech. Not judged."};
function addRow(table, cells, at = -1) {
  const row = table.insertRow(at);
  cells.forEach(cell => row.insertCell().append(cell));
  return row;
}
function show($, found, name, meanings) {
  const odds = Object.entries(found.probabilities ?? {}), arousal = found.arousal?.toFixed(1) ?? "–";
  $("latest").hidden = false;
  $("panels").src = found.panels;
  $("verdict").textContent = VERDICTS[found.gate] ?? `Sounds ${found.choice ?? "unclear"}. Arousal ${arousal} of 4.`;
  $("odds").replaceChildren();
  for (const [label, value] of odds)
    addRow($("odds"), [label, Object.assign(document.createElement("progress"), {value}), percent(value)]);
  $("features").replaceChildren();
  for (const [key, value] of Object.entries(found.features))
    if (meanings[key]) addRow($("features"), [key, value.toFixed(2), meanings[key]]);
  if (!odds.length) return;
  const past = $("history");
  if (!past.rows.length) addRow(past, ["History", ...odds.map(([label]) => label), "arousal"]).className = "er-head";
  const row = addRow(past, [name, ...odds.map(([, share]) => percent(share)), arousal], 1);
  odds.forEach(([, share], at) => row.cells[at + 1].style.background = `rgba(86, 180, 233, ${share})`);
  if (past.rows.length > 31) past.deleteRow(-1);
}
