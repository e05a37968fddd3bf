// In a notebook, plotly comes with the widget's data. So the first figures need no reply from a busy kernel.
let Plotly;
function start(root, data, send) {
  Plotly = window.erPlotly ??= loaded(data.plotly);
  const open = explorer(root, data, send, result => open(result));
  open(0);
  return () => root.querySelectorAll("audio").forEach(audio => audio.pause());
}

function loaded(source) {
  const theirs = window.Plotly;
  new Function("module", source)({exports: {}});
  const ours = window.Plotly;
  window.Plotly = theirs ?? ours;
  return ours;
}
