// Starts the headset's session, and keeps the prompt and the robot's view up to date.
import { Display } from "./display.js";
import { colourOf, paint } from "./panel.js";
import { PoseStream } from "./poses.js";

// In milliseconds. The server answers every request within 200.
const PROMPT_TIMEOUT = 750;
const PICTURE_TIMEOUT = 2000;
const RETRY = 300;
const FROZEN_AFTER = 500;

const NO_SERVER = "No connection to ik_node\nCheck that it runs, and the network\nIf it does run, reload this page.";
const NO_SOLVER = "No connection to ik_node's solver\nIt has stopped, or its computer is too slow\nWait, or look at its terminal.";
const REFUSED = "Someone else is operating\nWait until they leave the page";
const IN_MENU = "The headset's menu is open\nClose it to go on. Until then, nothing that you do is sent";
const NO_HEAD = /put the headset on/i; // ik_node cannot tell why it has no head, but this page can
const FROZEN = "The picture has frozen";

const [button, directions, state, preview] = document.querySelectorAll("#start, #directions, #state, #preview");
let [prompt, warning, farewell, painted] = [NO_SERVER, "", "", ""];
let [stream, display, startProblem] = [null, null, ""];
let session = null;
let pictureTime = Infinity; // a view that has never shown a picture cannot freeze

const isFrozen = () => performance.now() - pictureTime > FROZEN_AFTER;

function currentPrompt() {
  if (stream?.isRefused) return REFUSED;
  if (session && session.visibilityState !== "visible") return IN_MENU;
  return prompt.replace(NO_HEAD, session ? "$&, and look around in good light" : "$&, and press Start");
}

function refresh() {
  const text = currentPrompt();
  const warnings = [isFrozen() && FROZEN, warning, startProblem].filter(Boolean);
  const whole = [text, ...warnings].join("\n");
  if (whole === painted) return;
  painted = state.textContent = whole;
  state.style.background = colourOf(text);
  preview.classList.toggle("frozen", isFrozen());
  display?.setPanel(paint(text, warnings));
}

// Asks for what is newer than the last answer, for ever.
async function poll(path, timeout, take, fail) {
  for (let after = ""; ; refresh()) {
    try {
      const response = await fetch(`${path}?after=${after}`, { signal: AbortSignal.timeout(timeout) });
      if (!response.ok) throw new Error(response.statusText);
      after = response.headers.get("Number");
      await take(response);
    } catch {
      fail?.();
      refresh();
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }
}

async function takePrompt(response) {
  const answer = await response.json();
  [prompt, warning] = answer.prompt ?? [NO_SOLVER, ""];
  farewell = prompt.startsWith("stopped") ? prompt : "";
  directions.textContent = answer.directions;
}

async function takePicture(response) {
  if (response.headers.get("Number") === "0") { // ik_node has been started again, and has had no picture
    [pictureTime, preview.hidden] = [Infinity, true];
    display?.clearPicture();
  }
  if (response.status === 204) return;
  const image = await createImageBitmap(await response.blob());
  if (display) {
    display.setPicture(image, Number(response.headers.get("Eyes")));
  } else {
    Object.assign(preview, { width: image.width, height: image.height, hidden: false });
    preview.getContext("2d").drawImage(image, 0, 0);
  }
  image.close();
  pictureTime = performance.now();
}

// A headset may offer passthrough and then refuse it, so each mode is tried in turn.
async function requestSession(modes) {
  const features = { requiredFeatures: ["local-floor"], optionalFeatures: ["hand-tracking"] };
  try {
    return await navigator.xr.requestSession(modes[0], features);
  } catch (error) {
    if (modes.length === 1) throw error;
    offer(modes.slice(1)); // if the next try needs a click of its own
    return requestSession(modes.slice(1));
  }
}

async function start(modes) {
  session = await requestSession(modes);
  session.addEventListener("visibilitychange", refresh);
  session.addEventListener("end", () => {
    stream?.close();
    session = stream = display = null;
    button.disabled = false;
    refresh();
  });
  const space = await session.requestReferenceSpace("local-floor");
  [stream, display, startProblem, painted] = [new PoseStream(space), new Display(session), "", ""];
  session.requestAnimationFrame(function onFrame(_, frame) {
    frame.session.requestAnimationFrame(onFrame);
    const viewer = frame.getViewerPose(space);
    stream?.send(frame, viewer, isFrozen());
    refresh();
    if (viewer) display?.draw(viewer, isFrozen());
  });
}

function offer(modes) {
  button.textContent = modes[0] === "immersive-ar" ? "Start, with passthrough" : "Start";
  button.onclick = async () => {
    button.disabled = true; // a second request would fail, though the first has worked
    try {
      await start(modes);
    } catch (error) {
      startProblem = `Press Start again: ${error.message}`;
      button.disabled = false;
      session?.end();
    }
  };
}

poll("prompt", PROMPT_TIMEOUT, takePrompt, () => ([prompt, warning] = [farewell || NO_SERVER, ""]));
poll("picture", PICTURE_TIMEOUT, takePicture);
const supported = [];
for (const mode of ["immersive-ar", "immersive-vr"]) {
  if (await navigator.xr?.isSessionSupported(mode).catch(() => false)) supported.push(mode);
}
if (supported.length) offer(supported);
button.disabled = !supported.length;
