// A few lines of text that float low in the operator's view.

const VERTEX = `
  attribute vec2 corner;
  uniform mat4 projection, view, head;
  varying vec2 place;
  void main() {
    place = vec2(corner.x, 1.0 - corner.y);
    gl_Position = projection * view * head * vec4(0.6 * corner.x - 0.3, 0.15 * corner.y - 0.4, -1.0, 1.0);
  }`;
const FRAGMENT = `
  precision mediump float;
  uniform sampler2D text;
  varying vec2 place;
  void main() { gl_FragColor = texture2D(text, place); }`;
const COLOURS = { engaged: "#14682f", holding: "#9c2222" };
const [WIDTH, HEIGHT, LINE, MARGIN] = [1024, 256, 56, 24]; // pixels

export class Panel {
  constructor(session) {
    const gl = (this.gl = document.createElement("canvas").getContext("webgl", { xrCompatible: true }));
    this.layer = new XRWebGLLayer(session, gl);
    session.updateRenderState({ baseLayer: this.layer });
    this.sheet = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });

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
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  }

  write(text) {
    const { gl } = this;
    const pen = this.sheet.getContext("2d");
    pen.fillStyle = COLOURS[text.match(/^\w*/)[0]] ?? "#30343c";
    pen.fillRect(0, 0, WIDTH, HEIGHT);
    Object.assign(pen, { fillStyle: "white", font: "44px sans-serif" });
    const lines = [];
    for (const paragraph of text.split("\n")) {
      lines.push("");
      for (const word of paragraph.split(" ")) {
        if (pen.measureText(lines.at(-1) + word).width > WIDTH - 2 * MARGIN) lines.push("");
        lines[lines.length - 1] += `${word} `;
      }
    }
    lines.forEach((line, index) => pen.fillText(line, MARGIN, LINE * (index + 1)));
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, this.sheet);
    gl.generateMipmap(gl.TEXTURE_2D);
  }

  draw(viewer) {
    const { gl, layer } = this;
    const set = (name, matrix) => gl.uniformMatrix4fv(gl.getUniformLocation(this.program, name), false, matrix);
    gl.bindFramebuffer(gl.FRAMEBUFFER, layer.framebuffer);
    gl.clearColor(0, 0, 0, 0); // which lets passthrough show
    gl.clear(gl.COLOR_BUFFER_BIT);
    set("head", viewer.transform.matrix);
    for (const view of viewer.views) {
      const { x, y, width, height } = layer.getViewport(view);
      gl.viewport(x, y, width, height);
      set("projection", view.projectionMatrix);
      set("view", view.transform.inverse.matrix);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
    }
  }
}
