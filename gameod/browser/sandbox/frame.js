// Starts the worker, which inherits this frame's sandbox, and gives it the canvases.
// The game's code never runs here, so it cannot navigate the frame.
addEventListener("message", function start({ source, data, ports }) {
  if (source !== parent) return;
  removeEventListener("message", start);
  const url = `data:text/javascript,${encodeURIComponent(data.workerSource)}`;
  const worker = new Worker(url, { type: "module" });
  worker.onerror = (event) => parent.postMessage(event.message ?? "the worker cannot start", "*");
  const gl = document.getElementById("gl").transferControlToOffscreen();
  const flat = document.getElementById("flat").transferControlToOffscreen();
  worker.postMessage({ gl, flat }, [gl, flat, ...ports]);
});
