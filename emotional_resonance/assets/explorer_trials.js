// The trials of one condition: their values, the menus that filter them, and their list.
const cellOf = (column, at) => column.levels ? column.levels[column.codes[at]] : column.values[at];
const shown = value => value == null || value === "" ? "–" : String(value);
const count = number => number.toLocaleString("en");

class Trials {
  constructor(view, outcomes) {
    this.view = view;
    this.outcomes = outcomes;
    this.all = Array.from(outcomes.rows ?? view.ids, (_, at) => at);
    this.columns = Object.keys({...outcomes.columns, ...view.columns});
  }
  clip(at) { return this.outcomes.rows ? this.outcomes.rows[at] : at; }
  value(name, at) {
    if (Object.hasOwn(this.outcomes.columns, name)) return cellOf(this.outcomes.columns[name], at);
    const clip = this.clip(at);
    if (clip === null) return null;
    return name === "clip_id" ? this.view.ids[clip] : cellOf(this.view.columns[name], clip);
  }
  levels(name) {
    const found = new Set(this.all.map(at => shown(this.value(name, at))));
    return [...found].sort((a, b) => a.localeCompare(b, "en", {numeric: true}));
  }
  // A cell may hold several values, as a question's categories do.
  matching(where) {
    const wanted = Object.entries(where).map(([name, values]) => [name, new Set([values].flat().map(shown))]);
    const holds = (cell, values) => values.has(cell) || cell.split(" | ").some(part => values.has(part));
    return this.all.filter(at => wanted.every(([name, values]) => holds(shown(this.value(name, at)), values)));
  }
}

function menu(title, options, chosen, onChange) {
  const select = make("select", {ariaLabel: title}, ...options.map(each => new Option(each)));
  select.selectedIndex = chosen;
  select.onchange = () => onChange(select.selectedIndex);
  return make("label", {}, make("span", {}, title), select);
}

function filterMenus(trials, where, onChange) {
  const isText = name => (trials.outcomes.columns[name] ?? trials.view.columns[name]).levels;
  const repeats = name => name === "label" ? trials.columns.includes("really") : trials.view.repeated.includes(name);
  return trials.columns.flatMap(name => {
    const isSet = Object.hasOwn(where, name);
    if (!isSet && (!isText(name) || repeats(name))) return [];
    const levels = trials.levels(name), current = isSet ? [where[name]].flat().map(shown).join(" or ") : null;
    if (!isSet && (levels.length < 2 || levels.length > Math.min(60, trials.all.length / 2 + 1))) return [];
    const options = [...new Set([...levels, ...(isSet ? [current] : [])])];
    const choose = at => {
      const {[name]: _, ...others} = where;
      onChange(at ? {...others, [name]: levels[at - 1] ?? where[name]} : others);
    };
    const element = menu(name, ["any", ...options], options.indexOf(current) + 1, choose);
    element.classList.toggle("er-set", isSet);
    return [element];
  });
}

function tally(trials, kept) {
  const unit = new Set(trials.all.map(at => trials.clip(at))).size === trials.all.length ? "clips" : "trials";
  const said = `${count(kept.length)} of ${count(trials.all.length)} ${unit}`;
  if (!trials.columns.includes("outcome") || !kept.length) return said + ".";
  const judged = word => count(kept.filter(at => trials.value("outcome", at) === word).length);
  return `${said}: ${judged("right")} right, ${judged("wrong")} wrong.`;
}

function trialList(trials, kept, hasSound, onChoose) {
  const own = Object.keys(trials.outcomes.columns);
  const columns = ["clip_id", ...(own.length ? own : trials.columns.slice(0, 4))];
  const body = make("tbody"), more = make("button", {onclick: showMore}, "Show more");
  const titles = columns.map(name => make("th", {}, name === "clip_id" ? "clip" : name));
  function showMore() {
    for (const at of kept.slice(body.rows.length, body.rows.length + 50)) {
      const texts = columns.map(name => shown(trials.value(name, at)));
      const cells = texts.map(text => make("td", {title: text, dir: "auto"}, text));
      const row = body.appendChild(make("tr", {}, make("td", {}, hasSound(at) ? "▶" : ""), ...cells));
      row.dataset.trial = at;
      makeClickable(row, () => onChoose(at));
    }
    more.hidden = body.rows.length >= kept.length;
  }
  showMore();
  return [make("table", {}, make("thead", {}, make("tr", {}, make("th"), ...titles)), body), more];
}
