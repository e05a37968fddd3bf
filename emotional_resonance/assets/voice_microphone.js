const TAP = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([[samples]]) { if (samples) this.port.postMessage(samples.slice()); return true; } })`;

function wav(samples, rate) {
  const text = word => new DataView(new TextEncoder().encode(word).buffer).getUint32(0, true);
  const size = samples.byteLength, floatMono = 3 | 1 << 16, fourBytes = 4 | 32 << 16;
  const head = [text("RIFF"), 36 + size, text("WAVE"), text("fmt "), 16, floatMono, rate, 4 * rate, fourBytes];
  return new Blob([new Uint32Array([...head, text("data"), size]), samples]);
}
async function openMicrophone(seconds, onWindow) {
  if (!navigator.mediaDevices) throw Error("The browser only lends the microphone to localhost or to https pages.");
  const audio = {channelCount: 1, echoCancellation: false, noiseSuppression: false, autoGainControl: false};
  const stream = await navigator.mediaDevices.getUserMedia({audio}), context = new AudioContext();
  await context.audioWorklet.addModule(URL.createObjectURL(new Blob([TAP], {type: "text/javascript"})));
  const tap = new AudioWorkletNode(context, "tap"), held = new Float32Array(seconds * context.sampleRate);
  let count = 0;
  tap.port.onmessage = ({data}) => {
    held.set(data.subarray(0, held.length - count), count);
    if ((count += data.length) < held.length) return;
    count = 0;
    onWindow(wav(held, context.sampleRate));
  };
  context.createMediaStreamSource(stream).connect(tap).connect(context.destination);
  return () => { tap.port.onmessage = null; stream.getTracks().forEach(track => track.stop()); context.close(); };
}
