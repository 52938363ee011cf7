import { link, startSession } from "./session/session.js";

const words = document.getElementById("words");
try {
  const session = await startSession({
    container: document.body,
    onProgress: (loaded, total) => (words.textContent = `${loaded} of ${total} bytes`),
    onMessage: ({ text }) => (words.textContent = text),
  });
  session.send({ type: "join", name: link.name || "Player" });
} catch (error) {
  words.textContent = error.message;
}
