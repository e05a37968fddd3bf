function mount(root, about, send) {
  root.classList.add("er-live");
  root.innerHTML = BODY;
  const $ = id => root.querySelector(`[data-id="${id}"]`), say = text => $("status").textContent = text;
  let close = null, waiting = 0, queue = Promise.resolve(), calibrated = about.calibrated;
  const ready = () => calibrated ? "" : " Calibrate first: without your calm voice, the guesses are poor.";
  const stop = () => {
    close?.();
    close = null;
    $("listen").textContent = "Listen";
    $("calibrate").disabled = false;
  };
  function submit(action, sound) {
    if (!sound) return;
    waiting++;
    queue = queue.then(() => work(action, sound)).catch(error => say(error.message)).finally(() => waiting--);
  }
  async function work(action, sound) {
    if (sound.size > about.most) return stop(), say(`That file is over ${about.most / 1e6} MB. Give a shorter one.`);
    if (!close) say("Working…");
    const found = await sound.arrayBuffer().then(bytes => send(action, bytes))
      .catch(error => ({error: `No reply (${error.message}).`}));
    if (found.error) return stop(), say(found.error);
    if (action === "calibrate")
      return calibrated = true, say(`Calibrated: your calm pitch is ${Math.round(found.pitch)} Hz.`);
    show($, found, sound.name ?? new Date().toLocaleTimeString(), about.meanings);
    if (!close) say("Done." + ready());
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
    record(6, "Talk in your calm, everyday voice…", sound => (stop(), submit("calibrate", sound)));
  $("listen").onclick = () => close ? (stop(), say("Stopped."))
    : record(4, "Listening, four seconds at a time." + ready(), sound => waiting || submit("judge", sound));
  for (const action of ["judge", "calibrate"])
    $(action + "-file").onchange = ({target}) => (submit(action, target.files[0]), target.value = "");
  root.ondragover = event => (event.preventDefault(), event.stopPropagation());
  root.ondrop = event => (root.ondragover(event), submit("judge", event.dataTransfer.files[0]));
  $("privacy").textContent = about.privacy;
  say("Ready." + ready());
  return stop;
}
