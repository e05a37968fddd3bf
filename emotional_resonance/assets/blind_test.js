// The blind listening test. The labels stay in the kernel until the last answer is given.
const LEAST_LISTENING_MS = 800;  // so that a double click cannot answer a clip that was never heard

const canPlay = audio => new Promise(done => {
  Object.assign(audio, {onloadedmetadata: () => done(true), onerror: () => done(false)}).load();
});

async function blindTest(root, ask, round = 0) {
  const say = text => root.replaceChildren(make("p", {}, text));
  const sound = async (caption, asked) => {
    const {source, error} = await ask({round, ...asked});
    const heard = source ? make("audio", {controls: true, src: source}) : hint(error);
    return make("div", {className: "er-player"}, make("span", {dir: "auto"}, caption), heard);
  };
  root.classList.add("er-results", "er-blind");
  say("Waiting for the kernel…");
  const {labels, trials, note, error} = await ask({round});
  if (error) return say(error);
  const examples = await Promise.all(labels.map((label, example) => sound(`An example of ${label}`, {example})));
  const answers = [], trial = make("div");
  const buttons = labels.map(label => make("button", {disabled: true, onclick: () => answer(label)}, label));
  const lock = isLocked => buttons.forEach(button => button.disabled = isLocked);

  async function offer() {
    trial.replaceChildren(await sound(`Clip ${answers.length + 1} of ${trials}: which is it?`, {trial: answers.length}));
    const audio = trial.querySelector("audio");
    if (!audio || !await canPlay(audio)) return answer(null);
    if (answers.length) audio.play().catch(() => {});
    setTimeout(() => lock(false), answers.length ? LEAST_LISTENING_MS : 0);
  }
  function answer(label) {
    lock(true);
    answers.push(label);
    answers.length < trials ? offer() : finish();
  }
  async function finish() {
    const {sentence, misses, error} = await ask({round, answers});
    if (error) return say(error);
    const heard = await Promise.all(misses.map(miss => sound(miss.text, {trial: miss.trial})));
    const again = make("button", {disabled: true, onclick: () => blindTest(root, ask, round + 1)}, "Go again");
    setTimeout(() => again.disabled = false, LEAST_LISTENING_MS);
    root.replaceChildren(make("p", {role: "status"}, sentence), make("div", {className: "er-row er-misses"}, ...heard), again);
  }
  root.replaceChildren(make("div", {className: "er-row"}, ...examples), trial, make("div", {className: "er-row"}, ...buttons), hint(note));
  offer();
}
