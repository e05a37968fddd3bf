// Starts the script above in each of the widget's places, and carries its questions to the kernel.
const STOPPED = {error: "The kernel has stopped. Run this cell again."};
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

function connect(model) {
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
  return {send, close};
}

export default {
  // In JupyterLab the output is plain HTML, which may arrive before or after this runs.
  initialize({model}) {
    const {send, close} = connect(model), places = document.getElementsByClassName(model.get("place"));
    const stops = new WeakMap(), onScreen = new Set();
    function look() {
      for (const place of places) {
        if (!stops.has(place)) stops.set(place, start(place, model.get("data"), send));
        onScreen.add(place);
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
    const {send, close} = connect(model), stop = start(el, model.get("data"), send);
    return () => (stop?.(), close());
  },
};
