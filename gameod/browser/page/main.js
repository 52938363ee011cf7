// The page of a match. The worker draws the picture (screen/app.py), and this does all the rest.
//
// To the worker:   join, watch, recording, leave, say, order, input, layout, resize
// From the worker: game, controls, state, news, chat, unsaid, sounds, over, crash
import { Mixer } from "./audio.js";
import { Chat } from "./chat.js";
import { byId } from "./dom.js";
import { Door } from "./door.js";
import { Input } from "./input.js";
import { Match } from "./match.js";
import { startSession } from "./session/session.js";
import { buildTouchControls } from "./touch.js";

let session = null;
const send = (type, fields = {}, transfer = []) => session?.send({ type, ...fields }, transfer);
const sendInput = (...inputs) => send("input", { inputs });

const mixer = new Mixer();
const door = new Door(send);
const chat = new Chat(send);
const match = new Match(send, mixer, () => end(""));
const input = new Input(byId("stage"), sendInput, (action, down) => {
  if (action === "scores") match.showAllScores(down);
  else if (down && action === "chat") chat.open(false);
  else if (down && action === "team_chat" && match.state.teams) chat.open(true);
  else if (down && action === "menu") match.toggleMenu();
  else if (down && action === "confirm") match.confirm();
});

function end(problem) {
  send("leave");
  input.setState(null);
  match.hide();
  chat.clear();
  door.show(problem);
}

function resize() {
  const { clientWidth, clientHeight } = byId("stage");
  send("resize", { size: [clientWidth, clientHeight, devicePixelRatio] });
}

const HANDLERS = {
  game(game) {
    door.describe(game);
    chat.setLimit(game.limits.chat);
  },
  controls(controls) {
    chat.clear();
    input.setControls(controls);
    match.setControls(controls);
    buildTouchControls(byId("touch"), controls, sendInput);
  },
  state({ json }) {
    const state = JSON.parse(json);
    if (!door.isEntering && !match.isShown) return; // It was on its way when the player left.
    if (!state.shown) return door.wait(state.banner);
    door.hide();
    match.show(state);
    input.setState(state);
  },
  news: ({ spans }) => match.addNews(spans),
  chat: (line) => chat.add(line),
  unsaid: ({ text, problem }) => chat.refused(text, problem),
  sounds: ({ orders }) => mixer.obey(orders),
  over: ({ problem }) => end(problem),
  crash({ text }) {
    end("");
    session = null;
    door.fail(`The game has stopped with an error.\n\n${text}`);
  },
};

try {
  session = await startSession({
    container: byId("stage"),
    onProgress: (loaded, total) => door.progress(loaded, total),
    onMessage: (message) =>
      Object.hasOwn(HANDLERS, message.type) && HANDLERS[message.type](message),
  });
  resize();
  new ResizeObserver(resize).observe(byId("stage"));
  door.loaded();
  input.layout().then((characters) => send("layout", { characters }));
} catch (error) {
  door.fail(error.message);
}
