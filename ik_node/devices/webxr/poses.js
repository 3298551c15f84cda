// Streams the head, and the controllers or hands, once for each of the headset's frames.

const BUSY = 4000;
const TIPS = ["thumb", "index-finger", "middle-finger", "ring-finger", "pinky-finger"].map((name) => `${name}-tip`);
const RETRY = 500; // ms

export class PoseStream {
  isRefused = false; // someone else is operating
  #socket;
  #isOpen = true;
  #resets = 0; // of the origin. The server keeps the body where it is across each.

  constructor(space) {
    this.space = space;
    space.addEventListener("reset", () => this.#resets++);
    this.#connect();
  }

  // A pose that has to wait would be stale, so it is dropped.
  send(frame, viewer, isViewFrozen) {
    if (this.#socket.readyState !== WebSocket.OPEN || this.#socket.bufferedAmount) return;
    this.#socket.send(JSON.stringify({ ...read(frame, this.space, viewer), resets: this.#resets, isViewFrozen }));
  }

  close() {
    this.#isOpen = false;
    this.#socket.close();
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(new URL("poses", location.href.replace(/^http/, "ws"))));
    socket.onopen = () => setTimeout(() => (this.isRefused &&= socket.readyState !== WebSocket.OPEN), RETRY);
    socket.onclose = (event) => {
      this.isRefused = event.code === BUSY;
      setTimeout(() => this.#isOpen && this.#connect(), RETRY);
    };
  }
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
  if (frame.session.visibilityState !== "visible") return {};
  const message = { head: values(viewer) };
  for (const input of frame.session.inputSources) {
    // A Vision Pro adds a pointer for each pinch, beside the hand.
    if (input.handedness !== "none" && input.targetRayMode !== "transient-pointer") {
      message[input.handedness] = readHand(frame, space, input);
    }
  }
  return message;
}
