const number = value => value.toLocaleString("en", {maximumFractionDigits: 1});
const mean = values => values.reduce((sum, value) => sum + value, 0) / values.length;

function facetView({title, values}, chosen, onChange) {
  const rows = values.map((value, at) => {
    const box = make("input", {type: "checkbox"});
    box.onchange = () => (chosen[box.checked ? "add" : "delete"](at), onChange());
    const count = make("b"), row = make("label", {className: "er-bar"}, box, make("span", {}, value), count);
    return {box, count, row};
  });
  const rest = rows.slice(8).map(each => each.row);
  const folded = rest.length ? [make("details", {}, make("summary", {}, `${rest.length} more`), ...rest)] : [];
  const element = make("fieldset", {}, make("legend", {}, title), ...rows.slice(0, 8).map(each => each.row), ...folded);
  const update = counts => {
    const most = counts.reduce((a, b) => Math.max(a, b), 1);
    rows.forEach(({box, count, row}, at) => {
      box.checked = chosen.has(at);
      count.textContent = number(counts[at]);
      row.style.backgroundSize = `${100 * counts[at] / most}% 100%`;
    });
  };
  return {element, update};
}
const tagsOf = (question, facets) =>
  facets.flatMap((facet, at) => facet.tag ? question.facets[at].map(value => facet.values[value]) : []).filter(tag => tag !== "(none)");

function searchable(question, facets) {
  const {id, source, text, right, wrong, notes, sounds} = question;
  return question.lower ??= [id, source, text, ...tagsOf(question, facets), ...right, ...wrong, ...notes, ...sounds.map(each => each.name)]
    .join("\n").toLowerCase();
}

function filtered(questions, facets, chosen, words) {
  const counts = facets.map(facet => new Uint32Array(facet.values.length)), kept = [];
  for (const question of questions) {
    if (!words.every(word => searchable(question, facets).includes(word))) continue;
    let misses = 0, missed = -1;
    for (let at = 0; at < facets.length; at++)
      if (chosen[at].size && !question.facets[at].some(value => chosen[at].has(value))) misses++, missed = at;
    if (!misses) kept.push(question);
    for (let at = 0; at < facets.length && misses < 2; at++)
      if (!misses || at === missed) for (const value of question.facets[at]) counts[at][value]++;
  }
  return {counts, kept};
}
function histogram(seconds, step) {
  const bins = new Array(13).fill(0);
  seconds.forEach(value => bins[Math.min(12, Math.floor(value / step))]++);
  return bins.map((count, at) => {
    const from = number(at * step), range = at < 12 ? `${from} to ${number((at + 1) * step)}` : `${from} or more`;
    const column = make("i", {}, count ? number(count) : "");
    column.style.borderBottomWidth = `${70 * count / Math.max(1, ...bins)}px`;
    return make("div", {title: `${range} s: ${count}`}, column, from + (at < 12 ? "" : "+"));
  });
}
