function mount(root, about, send) {
  root.classList.add("er-live");
  root.innerHTML = BODY;
  const $ = id => root.querySelector(`[data-id="${id}"]`), say = text => $("status").textContent = text;
  let close = null, waiting = 0, queue = Promise.resolve(), calibrated = false;
  function showBaseline({calm_pitch}) {
    calibrated = Boolean(calm_pitch);
    $("baseline").textContent = calibrated ? `This page's baseline has a calm pitch of ${Math.round(calm_pitch)} Hz.`
      : "This page has no baseline yet.";
  }
  const ready = () => calibrated ? "" : " Calibrate first: without your calm voice, the guesses are poor.";
  const stop = () => {
    close?.();
    close = null;
    $("listen").textContent = "Listen";
    $("calibrate").disabled = false;
  };
  function submit(task) {
    waiting++;
    queue = queue.then(task).catch(error => say(error.message)).finally(() => waiting--);
  }
  async function reply(action, sound) {
    if (!close) say(`Working on ${sound.name ?? "the recording"}…`);
    const found = sound.size > about.most ? {error: `That file is over ${about.most / 1e6} MB. Give a shorter one.`}
      : await sound.arrayBuffer().then(bytes => send(action, bytes), () => ({error: "It could not be read as a file."}));
    if (found.error && sound.name) mention($, sound.name, found.error);
    if (!found.error) showBaseline(found);
    return found;
  }
  const failure = (sound, error) => sound.name ? `${sound.name}: ${error}` : error;
  async function judge(sounds) {
    const failures = [];
    for (const sound of sounds) {
      const found = await reply("judge", sound);
      if (!found.error) show($, found, sound.name, about.meanings);
      else stop(), $("latest").hidden = true, failures.push(failure(sound, found.error));
    }
    if (failures.length) say(failures.length > 1 ? `${failures.length} files could not be judged. The list says why.` : failures[0]);
    else if (!close) say("Done." + ready());
  }
  async function calibrate(sounds) {
    const failures = [];
    let pitch, used = 0;
    for (const sound of sounds) {
      const found = await reply(!sound.name ? "calibrate-live" : used ? "calibrate-more" : "calibrate", sound);
      if (found.error) failures.push(failure(sound, found.error));
      else pitch = found.pitch, used++;
    }
    $("latest").hidden = true;  // that verdict came before this baseline, or before this error
    const from = sounds.length > 1 ? ` from ${used} of ${sounds.length} files` : "";
    say([used ? `Calibrated${from}: your calm pitch is ${Math.round(pitch)} Hz.` : "", ...failures].join(" ").trim());
  }
  async function record(seconds, prompt, onWindow) {
    $("calibrate").disabled = $("listen").disabled = true;
    try {
      close = await openMicrophone(seconds, onWindow);
      $("listen").textContent = "Stop";
      say(prompt);
    } catch (error) {
      stop();
      say(`The microphone could not be opened: ${error.message} A file will do instead.`);
    }
    $("listen").disabled = false;
  }
  $("calibrate").onclick = () =>
    record(6, "Talk in your calm, everyday voice…", sound => (stop(), submit(() => calibrate([sound]))));
  $("listen").onclick = () => close ? (stop(), say("Stopped."))
    : record(4, "Listening, four seconds at a time." + ready(), sound => waiting || submit(() => judge([sound])));
  const take = (work, [...files]) => files.length && submit(() => work(files));
  for (const [id, work] of [["judge-file", judge], ["calibrate-file", calibrate]])
    $(id).onchange = ({target}) => (take(work, target.files), target.value = "");
  root.ondragover = event => (event.preventDefault(), event.stopPropagation());
  root.ondrop = event => (root.ondragover(event), take(judge, event.dataTransfer.files));
  $("privacy").textContent = about.privacy;
  $("accuracy").textContent = about.accuracy;
  showBaseline(about);
  say("Ready." + ready());
  return stop;
}
