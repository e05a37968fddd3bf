// The explorer of results. In a page, `data` holds everything. In JupyterLab, `send` asks the kernel for the rest.
function fetcher(data, result, view, send) {
  const ask = (want, more) => send({want, result, ...more});
  const stored = (clip, change) => data.sounds[view.sounds[change ? `${clip} ${change}` : clip]];
  return {
    hasSound: clip => clip !== null && Boolean(send || stored(clip)),
    async sound(clip, change) {
      if (stored(clip, change)) return {source: stored(clip, change)};
      return send ? ask("sound", {clip, change}) : {error: view.no_sound};
    },
    journey: clip => send && ask("journey", {clip}),
    async map(layer) {
      const found = view.maps[layer] ?? await ask("map", {layer});
      return found.error ? found : view.maps[layer] = found;
    },
    blind: send && (asked => ask("blind", asked)),
  };
}

function clipsSection(view, fetch) {
  const menus = make("div", {className: "er-row"}), status = make("p", {role: "status"}), warning = make("p");
  const list = make("div", {className: "er-list"}), chosen = chosenClip(fetch);
  const back = make("button", {hidden: true}, "↑ Back to that number");
  const map = clipMap(view, fetch, at => (choose(at, true), chosen.element.scrollIntoView({block: "nearest"})));
  const element = make("section", {className: "er-clips"},
    make("div", {className: "er-row er-title"}, make("h3", {}, "The clips behind the numbers"), back),
    menus, warning, status, hint(view.about_sound),
    make("div", {className: "er-halves"}, make("div", {}, list, map.element), chosen.element));
  let trials, current;

  function choose(at, autoplay) {
    current = at === undefined ? undefined : trials.clip(at);
    for (const row of list.querySelectorAll("tbody tr")) row.ariaSelected = +row.dataset.trial === at;
    chosen.show(trials, at, autoplay);
  }
  function show(outcomes, where, clip = current) {
    trials = new Trials(view, outcomes);
    where = Object.fromEntries(Object.entries(where).filter(([name]) => trials.columns.includes(name)));
    const kept = trials.matching(where), hasSound = at => fetch.hasSound(trials.clip(at));
    const switchTo = at => show(view.outcomes[at], where);
    warning.textContent = "";
    menus.replaceChildren(
      menu("Showing", view.outcomes.map(each => each.name), view.outcomes.indexOf(outcomes), switchTo),
      ...filterMenus(trials, where, changed => show(outcomes, changed)));
    status.textContent = tally(trials, kept);
    const playableFirst = [...kept.filter(hasSound), ...kept.filter(at => !hasSound(at))];
    list.replaceChildren(...trialList(trials, playableFirst, hasSound, at => choose(at, true)));
    const example = kept.find(at => view.journeys[trials.clip(at)]);
    choose(kept.find(at => clip !== null && trials.clip(at) === clip) ?? example ?? playableFirst[0], false);
    map.show(trials, kept);
  }
  function follow(link, origin) {
    const named = view.outcomes.find(each => each.name === link.outcomes), {clip_id, ...where} = link.where;
    show(named ?? view.outcomes[0], where, clip_id === undefined ? current : view.ids.indexOf(clip_id));
    const unknown = Object.keys(where).filter(name => !trials.columns.includes(name));
    if (link.outcomes !== null && !named)
      warning.textContent = `This result does not keep each clip's outcome for “${link.outcomes}”. ` +
        `These are the same clips under “${trials.outcomes.name}”.`;
    else if (unknown.length)
      warning.textContent = `The clips' ${unknown.join(" and ")} is not at hand, so they are not filtered by it.`;
    back.hidden = false;
    back.onclick = () => origin.scrollIntoView({block: "center"});
    (clip_id === undefined ? element : chosen.element).scrollIntoView({block: clip_id === undefined ? "start" : "nearest"});
  }
  warning.className = "er-warning";
  return {element, follow, start: () => show(view.outcomes[0], {})};
}

function showResult(parent, view, fetch) {
  const clips = view.outcomes.length && clipsSection(view, fetch), report = make("div", {className: "er-report"});
  const follow = clips ? clips.follow : () => {};
  parent.replaceChildren(hint(clips ? "Click a point, a cell or a row to see its clips." : "This result lists no clips."), report);
  for (const block of view.blocks) showBlock(report, clips ? block : {...block, links: []}, follow);
  if (!clips) return;
  parent.append(clips.element);
  clips.start();
  if (view.scratch) showBlock(parent, view.scratch, follow);
  if (view.blind && fetch.blind) {
    const test = make("div"), folded = make("details", {}, make("summary", {}, "Listen blind"), test);
    folded.addEventListener("toggle", () => blindTest(test, fetch.blind), {once: true});
    parent.append(folded);
  }
}

function explorer(root, data, send, onChoice) {
  const body = make("div"), top = make("div"), chooser = menu("Result", data.names, 0, onChoice);
  let latest = 0;
  async function open(result) {
    const turn = ++latest;
    chooser.lastChild.selectedIndex = result;
    top.hidden = !data.board?.results.flat().includes(result);
    body.querySelectorAll(".js-plotly-plot").forEach(plot => Plotly.purge(plot));
    body.replaceChildren(hint("Waiting for the kernel…"));
    const view = data.views[result] ?? await send({want: "view", result});
    if (turn !== latest) return;
    if (view.error) return body.replaceChildren(make("p", {}, view.error));
    showResult(body, data.views[result] = view, fetcher(data, result, view, send));
    if (view.overlay) offerOverlay(body.querySelector(".er-report"), view.overlay);
  }
  root.classList.add("er-results");
  root.replaceChildren(top, make("div", {className: "er-row", hidden: data.names.length < 2}, chooser), body);
  playOneAtATime(root);
  if (data.board) {
    draw(top.appendChild(plotBox()), data.board.plot, ({pointNumber: [row, column]}) => {
      if (data.board.results[row]?.[column] != null) onChoice(data.board.results[row][column]);
    });
    top.append(hint(`Click a cell to open that result. ${data.board.credit}`));
  }
  return open;
}

function offerOverlay(report, overlay) {
  const box = plotBox(), folded = make("details", {}, make("summary", {}, "Beside the other runs of this test"), box);
  folded.ontoggle = () => draw(box, overlay);
  report.querySelector(".er-plot").after(folded);
}
