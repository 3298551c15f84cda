// What the headset shows: the robot's view, and the panel below it. Both stay before the operator's eyes.

const VERTEX = `#version 300 es
  in vec2 corner;
  uniform mat4 projection, view, head;
  uniform vec4 area; // left, top, width and height, as tangents of the angle from straight ahead
  uniform vec2 part; // of the texture's width: where this eye's starts, and its share
  out vec2 place;
  const float DISTANCE = 2.0; // metres
  void main() {
    place = vec2(part.x + part.y * corner.x, corner.y);
    vec3 direction = vec3(area.x + area.z * corner.x, area.y - area.w * corner.y, -1.0);
    gl_Position = projection * view * head * vec4(DISTANCE * direction, 1.0);
  }`;
const FRAGMENT = `#version 300 es
  precision mediump float;
  uniform sampler2D image;
  uniform bool isFrozen;
  in vec2 place;
  out vec4 colour;
  void main() {
    vec3 seen = texture(image, place).rgb;
    colour = vec4(isFrozen ? vec3(0.25, 0.0, 0.0) + 0.3 * seen.g : seen, 1.0);
  }`;
// The room that each has, as tangents. A longer text is drawn smaller, so that all of it stays in view.
const SEAM = -0.2;
const PICTURE_ROOM = [1.1, 0.8];
const PANEL_ROOM = [0.9, 0.42];

export class Display {
  #picture = null;
  #panel = null;

  constructor(session) {
    const gl = (this.gl = document.createElement("canvas").getContext("webgl2", { xrCompatible: true }));
    this.layer = new XRWebGLLayer(session, gl);
    session.updateRenderState({ baseLayer: this.layer });
    this.program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([0, 0, 1, 0, 0, 1, 1, 1]), gl.STATIC_DRAW);
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
  }

  // With two eyes, the left half of the picture is the left eye's.
  setPicture(image, eyes) {
    const [width, height] = fitted(image.width / eyes, image.height, PICTURE_ROOM);
    const texture = this.#upload(this.#picture?.texture, image, this.gl.LINEAR);
    this.#picture = { texture, eyes, area: [-width / 2, SEAM + height, width, height] };
  }

  clearPicture() {
    this.#picture = null;
  }

  setPanel(image) {
    const [width, height] = fitted(image.width, image.height, PANEL_ROOM);
    const texture = this.#upload(this.#panel?.texture, image, this.gl.LINEAR_MIPMAP_LINEAR);
    this.gl.generateMipmap(this.gl.TEXTURE_2D);
    this.#panel = { texture, eyes: 1, area: [-width / 2, SEAM, width, height] };
  }

  draw(viewer, isFrozen) {
    const { gl, layer } = this;
    const uniform = (name) => gl.getUniformLocation(this.program, name);
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
    gl.clearColor(0, 0, 0, 0); // which lets passthrough show
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.uniformMatrix4fv(uniform("head"), false, viewer.transform.matrix);
    for (const view of viewer.views) {
      const { x, y, width, height } = layer.getViewport(view);
      gl.viewport(x, y, width, height);
      gl.uniformMatrix4fv(uniform("projection"), false, view.projectionMatrix);
      gl.uniformMatrix4fv(uniform("view"), false, view.transform.inverse.matrix);
      for (const screen of [this.#picture, this.#panel].filter(Boolean)) {
        gl.bindTexture(gl.TEXTURE_2D, screen.texture);
        gl.uniform4fv(uniform("area"), screen.area);
        gl.uniform2f(uniform("part"), view.eye === "right" ? 1 - 1 / screen.eyes : 0, 1 / screen.eyes);
        gl.uniform1i(uniform("isFrozen"), isFrozen && screen === this.#picture);
        gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
      }
    }
  }

  #upload(texture, image, filter) {
    const { gl } = this;
    gl.bindTexture(gl.TEXTURE_2D, (texture ??= gl.createTexture()));
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, filter);
    for (const way of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, way, gl.CLAMP_TO_EDGE);
    return texture;
  }
}

function fitted(width, height, [mostWidth, mostHeight]) {
  const scale = Math.min(mostWidth / width, mostHeight / height);
  return [scale * width, scale * height];
}
