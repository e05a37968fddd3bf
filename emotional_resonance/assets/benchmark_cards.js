function player(question, {name, source}, at, fetchSound) {
  const audio = src => make("audio", {controls: true, preload: "none", src});
  if (/^(https?:\/\/|data:audio\/|\.\.?\/)/i.test(source ?? "")) return audio(source);
  if (!fetchSound) return make("p", {className: "er-hint"}, `The audio (${name}) is not with this page.`);
  const box = make("div"), button = (text, agreed) => make("button", {onclick: () => play(agreed)}, text);
  const offer = (...words) => box.replaceChildren(...words, button("Play", false));
  async function play(agreed) {
    box.replaceChildren(hint("Fetching…"));
    const {error, source, download} = await fetchSound({row: question.row, at, agreed});
    if (error) return offer(make("p", {}, error));
    if (download) return box.replaceChildren(make("p", {}, download), button("Download", true), " ",
      make("button", {onclick: () => offer()}, "Cancel"));
    box.replaceChildren(audio(source));
    box.firstChild.play().catch(() => {});
  }
  offer();
  return box;
}
function card(question, facets, fetchSound) {

  const lines = (tag, className, mark, texts) => texts.map(text => make(tag, {className, dir: "auto"}, mark + text));
  return make("article", {},
    make("p", {className: "er-hint"}, [question.id, question.source, ...tagsOf(question, facets)].filter(Boolean).join(" · ")),
    make("h3", {dir: "auto"}, question.text),
    make("ul", {}, ...lines("li", "er-right", "✓ ", question.right), ...lines("li", "", "✗ ", question.wrong)),
    ...question.sounds.map((sound, at) => player(question, sound, at, fetchSound)),
    ...lines("p", "er-hint", "", question.notes));
}
function mount(root, {questions, facets, step}, fetchSound) {
  const chosen = facets.map(() => new Set()), views = facets.map((facet, at) => facetView(facet, chosen[at], refresh));
  const search = make("input", {type: "search", placeholder: "Words, a tag or an id", ariaLabel: "Search", oninput: refresh});
  const clear = make("button", {}, "Clear");
  clear.onclick = () => (chosen.forEach(set => set.clear()), search.value = "", refresh());
  const totals = make("p", {role: "status"}), durations = make("div", {className: "er-histogram"});
  const cards = make("div", {className: "er-cards"}), more = make("button", {onclick: showMore}, "Show more");
  let kept = [];
  function showMore() {
    const shown = cards.children.length;
    cards.append(...kept.slice(shown, shown + 12).map(question => card(question, facets, fetchSound)));
    more.hidden = cards.children.length >= kept.length;
  }
  function refresh() {
    const found = filtered(questions, facets, chosen, search.value.toLowerCase().match(/\S+/g) ?? []);
    kept = found.kept;
    views.forEach((view, at) => view.update(found.counts[at]));
    const seconds = kept.map(each => each.seconds).filter(value => value != null);
    const known = seconds.length < kept.length ? ` (known for ${number(seconds.length)})` : "";
    const length = seconds.length ? `mean duration ${number(mean(seconds))} s${known}` : "durations unknown";
    const wrong = kept.length && mean(kept.map(each => each.wrong.length)).toFixed(2);
    totals.textContent = !kept.length ? "No question fits."
      : `${number(kept.length)} of ${number(questions.length)} questions · ${length} · mean distractors ${wrong}`;
    durations.replaceChildren(...histogram(seconds, step));
    cards.replaceChildren();
    showMore();
  }
  const lengths = make("fieldset", {}, make("legend", {}, "Duration (s)"), durations);
  const isMixed = questions.some(question => question.facets.some(values => values.length > 1));
  const mixed = "A question counts under every value that it has, so a clip that mixes speech and music counts twice.";
  root.classList.add("er-explorer");
  playOneAtATime(root);
  root.replaceChildren(make("div", {className: "er-top"}, totals, search, clear),
    make("div", {className: "er-facets"}, ...views.map(view => view.element), lengths), hint(isMixed ? mixed : ""), cards, more);
  refresh();
}
