// Validates a GLB file, and prints where three.js puts its bones and vertices at the given times.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const bytes = new Uint8Array(readFileSync(process.argv[2]));
const report = await validator.validateBytes(bytes);
const loader = new GLTFLoader().register(() => ({ name: "no textures", loadTexture: async () => null }));
const { scene, animations, parser } = await loader.parseAsync(bytes.buffer, "");
const nodes = await parser.getDependencies("node");
const mixer = new AnimationMixer(scene);
mixer.clipAction(animations[0]).setLoop(LoopOnce).play();
const mesh = scene.getObjectByProperty("isSkinnedMesh", true);
const frames = process.argv.slice(3).map((time) => {
  mixer.setTime(Number(time));
  scene.updateMatrixWorld(true);
  const vertex = (_, index) => mesh.localToWorld(mesh.getVertexPosition(index, new Vector3())).toArray();
  return {
    nodes: nodes.map((node) => node.getWorldPosition(new Vector3()).toArray()),
    vertices: Array.from({ length: mesh.geometry.attributes.position.count }, vertex),
  };
});
console.log(JSON.stringify({ errors: report.issues.messages.filter((each) => each.severity === 0), frames }));
