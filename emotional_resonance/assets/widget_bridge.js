// Starts the script above in each of the widget's places, and carries its questions to the kernel.
const STOPPED = {error: "The kernel has stopped. Run this cell again."};

function connect(model) {
  const waiting = new Map();
  let isOpen = true;
  const onReply = ({id, found}) => (waiting.get(id)?.(found), waiting.delete(id));
  model.on("msg:custom", onReply);
  const send = (asked, bytes) => new Promise(done => {
    if (!isOpen) return done(STOPPED);
    const id = Math.random();
    waiting.set(id, done);
    model.send({id, ...asked}, undefined, bytes ? [bytes] : []);
  });
  function close() {
    isOpen = false;
    model.off("msg:custom", onReply);
    waiting.forEach(done => done(STOPPED));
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
