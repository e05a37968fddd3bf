// Starts the script above in each of the widget's places, and carries its questions to the kernel.
const STOPPED = {error: "The kernel has stopped or restarted. Run this cell again."};
const answerers = new Map();
const onReply = ({id, found}) => (answerers.get(id)?.(found), answerers.delete(id));

// anywidget drops every message for a widget that took over two seconds to load, as any does on a busy page.
// So replies are taken from the widget's channel itself, in hosts that show it.
async function listenDirectly(model) {
  const widget = await model.widget_manager.get_model(model.get("place").replace("er-", ""));
  widget.comm.on_msg(message => {
    const {method, content} = message.content.data;
    return method === "custom" ? onReply(content) : widget._handle_comm_msg(message);
  });
}

function connect(model, onStop) {
  const asked = new Set(), listening = listenDirectly(model).catch(() => {});
  let isOpen = true;
  model.on("msg:custom", onReply);
  const send = (question, bytes) => listening.then(() => new Promise(done => {
    if (!isOpen) return done(STOPPED);
    const id = Math.random();
    asked.add(id);
    answerers.set(id, found => (asked.delete(id), done(found)));
    model.send({id, ...question}, undefined, bytes ? [bytes] : []);
  }));
  function close() {
    isOpen = false;
    asked.forEach(id => onReply({id, found: STOPPED}));
  }
  // A restarted kernel has forgotten the widget, but never says so: it would leave every question unanswered.
  model.widget_manager.kernel?.statusChanged.connect((_, status) => {
    if (isOpen && ["restarting", "autorestarting", "terminating", "dead"].includes(status)) close(), onStop();
  });
  return {send, close};
}

function sayStopped(place) {
  const warning = Object.assign(document.createElement("p"), {role: "alert", textContent: STOPPED.error});
  warning.style.cssText = "border-left: 4px solid #D55E00; padding-left: 8px";
  place.prepend(warning);
}

// The figures after a widget's place are for a notebook that is opened without it.
function hideStills(place, count) {
  let output = place.closest(".jp-OutputArea-child");
  while (count-- && (output = output?.nextElementSibling)) output.style.cssText = "height: 0; overflow: hidden; visibility: hidden";
}

export default {
  // In JupyterLab the output is plain HTML, which may arrive before or after this runs.
  initialize({model}) {
    const places = document.getElementsByClassName(model.get("place"));
    const {send, close} = connect(model, () => [...places].forEach(sayStopped));
    const stops = new WeakMap(), onScreen = new Set();
    function look() {
      for (const place of places) {
        if (!stops.has(place)) stops.set(place, start(place, model.get("data"), send));
        onScreen.add(place);
        hideStills(place, model.get("stills"));
      }
      for (const place of onScreen) if (!place.isConnected && onScreen.delete(place)) stops.get(place)?.();
    }
    const watcher = new MutationObserver(look);
    watcher.observe(document.body, {childList: true, subtree: true});
    look();
    return () => (watcher.disconnect(), close(), onScreen.forEach(place => stops.get(place)?.()));
  },
  // Elsewhere, or inside another widget, it is an ordinary view.
  render({model, el}) {
    const {send, close} = connect(model, () => sayStopped(el)), stop = start(el, model.get("data"), send);
    return () => (stop?.(), close());
  },
};
