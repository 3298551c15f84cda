// Streams the head, and the controllers or hands, once for each of the headset's frames.
import { Panel } from "./panel.js";

const BUSY = 4000;
const TIPS = ["thumb", "index-finger", "middle-finger", "ring-finger", "pinky-finger"].map((name) => `${name}-tip`);
const RETRY = 1000; // ms
const QUIET_AFTER_RESET = 1000; // ms. Recentring moves the whole world, so a robot must see a loss, and hold.

const button = document.getElementById("start");
let socket = null;
let panel = null;
let quietUntil = 0;

function show(text) {
  document.getElementById("state").textContent = text;
  panel?.write(text);
}

function connect() {
  const own = (socket = new WebSocket(new URL("poses", location.href.replace(/^http/, "ws"))));
  own.onmessage = (event) => show(event.data || "connected");
  own.onclose = (event) => {
    if (own !== socket) return;
    show(event.code === BUSY ? "someone else is operating" : "no connection to ik_node");
    setTimeout(() => own === socket && connect(), RETRY);
  };
}

// A runtime keeps guessing where a lost device is.
function values(pose) {
  if (!pose || pose.emulatedPosition) return undefined;
  const { position: p, orientation: q } = pose.transform;
  return [p.x, p.y, p.z, q.x, q.y, q.z, q.w];
}

function readHand(frame, space, input) {
  if (input.hand) {
    const joint = (name) => values(frame.getJointPose(input.hand.get(name), space));
    return { wrist: joint("wrist"), tips: TIPS.map(joint) };
  }
  const pad = input.gamepad;
  return {
    grip: input.gripSpace && values(frame.getPose(input.gripSpace, space)),
    buttons: pad?.buttons.map((each) => each?.value ?? 0),
    axes: pad?.axes.map((each) => each ?? 0),
  };
}

function read(frame, space, viewer) {
  if (frame.session.visibilityState !== "visible" || performance.now() < quietUntil) return {};
  const message = { head: values(viewer) };
  for (const input of frame.session.inputSources) {
    // A Vision Pro adds a pointer for each pinch, beside the hand.
    if (input.handedness !== "none" && input.targetRayMode !== "transient-pointer") {
      message[input.handedness] = readHand(frame, space, input);
    }
  }
  return message;
}

async function start(mode) {
  const features = { requiredFeatures: ["local-floor"], optionalFeatures: ["hand-tracking"] };
  const session = await navigator.xr.requestSession(mode, features);
  const space = await session.requestReferenceSpace("local-floor");
  space.addEventListener("reset", () => (quietUntil = performance.now() + QUIET_AFTER_RESET));
  session.addEventListener("end", () => {
    const last = socket;
    socket = panel = null;
    last.close();
    show("stopped");
  });
  panel = new Panel(session);
  show("connecting");
  connect();
  session.requestAnimationFrame(function onFrame(_, frame) {
    session.requestAnimationFrame(onFrame);
    const viewer = frame.getViewerPose(space);
    // A pose that has to wait would be stale, so it is dropped.
    if (socket?.readyState === WebSocket.OPEN && !socket.bufferedAmount) {
      socket.send(JSON.stringify(read(frame, space, viewer)));
    }
    if (viewer) panel?.draw(viewer);
  });
}

for (const mode of ["immersive-ar", "immersive-vr"]) {
  if (button.disabled && (await navigator.xr?.isSessionSupported(mode).catch(() => false))) {
    button.disabled = false;
    button.textContent = mode === "immersive-ar" ? "Start, with passthrough" : "Start";
    button.onclick = () => start(mode).catch((error) => show(error.message));
  }
}
if (button.disabled) show("This browser has no headset. Open the same address in the headset's browser.");
