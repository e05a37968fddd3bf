// What every page of ours builds itself from. Text goes in as text, never as HTML.
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const hint = text => make("p", {className: "er-hint"}, text);

function playOneAtATime(root) {
  const pauseOthers = ({target}) => document.querySelectorAll("audio").forEach(each => each !== target && each.pause());
  root.addEventListener("play", pauseOthers, true);
}
