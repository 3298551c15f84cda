// Prints where other readers put the joints, in every frame at 30 Hz: three.js for `FILE.bvh`, and three-vrm for
// `FILE.vrma CHARACTER.vrm`. A .vrma is also given to Khronos's validator.
import { readFileSync } from "node:fs";
import { VRMLoaderPlugin } from "@pixiv/three-vrm";
import { createVRMAnimationClip, VRMAnimationLoaderPlugin } from "@pixiv/three-vrm-animation";
import validator from "gltf-validator";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { BVHLoader } from "three/examples/jsm/loaders/BVHLoader.js";
import { GLTFLoader } from "three/examples/jsm/loaders/GLTFLoader.js";

const [path, character] = process.argv.slice(2);
const bytesOf = (file) => new Uint8Array(readFileSync(file));

function load(file, Plugin) {
  const loader = new GLTFLoader().register(() => ({ name: "no textures", loadTexture: async () => null }));
  return loader.register((parser) => new Plugin(parser)).parseAsync(bytesOf(file).buffer, "");
}

function play(root, clip, joints, update = () => {}) {
  const mixer = new AnimationMixer(root);
  Object.assign(mixer.clipAction(clip), { loop: LoopOnce, clampWhenFinished: true }).play();
  return Array.from({ length: Math.round(30 * clip.duration) + 1 }, (_, frame) => {
    mixer.setTime(frame / 30);
    update();
    return Object.fromEntries(joints.map(([name, node]) => [name, node.getWorldPosition(new Vector3()).toArray()]));
  });
}

if (character) {
  const { vrm } = (await load(character, VRMLoaderPlugin)).userData;
  const [animation] = (await load(path, VRMAnimationLoaderPlugin)).userData.vrmAnimations;
  const joints = Object.entries(vrm.humanoid.humanBones).map(([name, bone]) => [name, bone.node]);
  for (const [name] of joints) vrm.humanoid.getNormalizedBoneNode(name).name = name; // tracks are bound by name
  const frames = play(vrm.scene, createVRMAnimationClip(animation, vrm), joints, () => vrm.humanoid.update());
  const { issues } = await validator.validateBytes(bytesOf(path));
  console.log(JSON.stringify({ frames, faults: issues.messages.filter((each) => each.severity < 2) }));
} else {
  const { skeleton, clip } = new BVHLoader().parse(readFileSync(path, "utf8"));
  const frames = play(skeleton.bones[0], clip, skeleton.bones.map((bone) => [bone.name, bone]));
  console.log(JSON.stringify({ frames }));
}
