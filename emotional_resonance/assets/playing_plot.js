const playOnClick = (box, sounds) => {
  const audio = box.querySelector("audio"), caption = box.querySelector(".er-playing span");
  const load = ({source, caption: text}) => (audio.src = source, caption.textContent = text);
  load(sounds[0]);
  box.querySelector(".er-plot").on("plotly_click", ({points: [{customdata}]}) => {
    if (!sounds[customdata]) return;
    load(sounds[customdata]);
    audio.play().catch(() => {});
  });
};
