// What viser's Python API cannot do: true colours, a textured skin, marks on top, and a timeline to press.
const NO_TONE_MAPPING = 0; // three.js's number. viser's own is for film, and turns silver to slate.

function meshOf(node) {
  return node?.getObjectByProperty("isMesh", true);
}

// viser moves only plain meshes, and textures only rigid ones. So each surface borrows the looks of a rigid twin.
function wear(looks, surface) {
  if (!looks || !surface || surface.material === looks.material) return;
  looks.visible = false;
  Object.assign(looks.material, {flatShading: false, needsUpdate: true});
  surface.geometry.setAttribute("uv", looks.geometry.getAttribute("uv"));
  surface.material = looks.material;
}

function drawOnTop(object) {
  if (!object.material?.depthTest) return;
  Object.assign(object.material, {depthTest: false, depthWrite: false, transparent: true, needsUpdate: true});
  object.renderOrder = 1000;
}

// The timeline is replaced for each frame that is played, so a press and its release never make a click.
function watchTimeline(viewer) {
  document.addEventListener("pointerdown", (press) => {
    const timeline = press.button === 0 && press.target.closest?.("[data-slider]");
    if (!timeline) return;
    const {left, width} = timeline.getBoundingClientRect();
    const seek = ({clientX}) => {
      const value = Math.min(Math.max((clientX - left) / width, 0), 1);
      viewer.sendMessage({type: "GuiUpdateMessage", uuid: timeline.dataset.slider, updates: {value}});
    };
    const held = new AbortController();
    const untilRelease = {signal: held.signal};
    document.addEventListener("pointermove", seek, untilRelease);
    for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, () => held.abort(), untilRelease);
    seek(press);
  });
}

function start() {
  const viewer = window.__viserMutable;
  if (!viewer?.scene) return setTimeout(start, 50);
  viewer.scene.onBeforeRender = (renderer) => {
    renderer.toneMapping = NO_TONE_MAPPING;
    const nodes = viewer.nodeRefFromName;
    for (const name in nodes) {
      if (name.endsWith("/looks")) wear(meshOf(nodes[name]), meshOf(nodes[name.replace(/looks$/, "surface")]));
      if (name.endsWith("/marks")) nodes[name]?.traverse(drawOnTop);
    }
  };
  watchTimeline(viewer);
  viewer.requestRender();
}

start();
