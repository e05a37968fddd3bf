export default {
  render({model, el}) {
    const waiting = new Map(), onReply = ({id, found}) => (waiting.get(id)?.(found), waiting.delete(id));
    model.on("msg:custom", onReply);
    const stop = start(el, model.get("data"), (asked, bytes) => new Promise(done => {
      const id = Math.random();
      waiting.set(id, done);
      model.send({id, ...asked}, undefined, bytes ? [bytes] : []);
    }));
    return () => (stop?.(), model.off("msg:custom", onReply));
  }
};
