// Writes a glTF file's triangles as three.js poses them, as 64-bit floats on standard output.
// The arguments are the file, and a JSON list of poses. A pose is a list of [clip, seconds, weight].
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { argv, stdout } from "node:process";
import { AnimationMixer, LoopOnce, Texture, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

// The loader reports progress by a class that only browsers have.
globalThis.ProgressEvent ??= class {};

const file = new Uint8Array(readFileSync(argv[2]));
const withoutImages = () => ({ name: "images", loadTexture: async () => new Texture() });
const { scene, animations } = await new GLTFLoader()
  .register(withoutImages)
  .parseAsync(file.buffer, "");
const mixer = new AnimationMixer(scene);

function play(pose) {
  mixer.stopAllAction();
  for (const [name, seconds, weight] of pose) {
    const action = mixer.clipAction(animations.find((clip) => clip.name === name));
    action.setLoop(LoopOnce).setEffectiveWeight(weight).play();
    action.time = seconds;
  }
  mixer.update(0);
  scene.updateMatrixWorld(true);
}

function corners(mesh) {
  const { index, attributes } = mesh.geometry;
  const order = mesh.matrixWorld.determinant() < 0 ? [0, 2, 1] : [0, 1, 2];
  const numbers = [];
  for (let first = 0; first < (index ?? attributes.position).count; first += 3) {
    for (const corner of order) {
      const vertex = index ? index.getX(first + corner) : first + corner;
      numbers.push(...mesh.getVertexPosition(vertex, new Vector3()).applyMatrix4(mesh.matrixWorld));
    }
  }
  return new Float64Array(numbers);
}

for (const pose of JSON.parse(argv[3])) {
  play(pose);
  scene.traverse((object) => object.isMesh && stdout.write(Buffer.from(corners(object).buffer)));
}
