// The GPU renderer's device in WebGL 2. ui/render/gpu/device.py says what each function does.

const ANISOTROPY = 8;
const HEADER = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler2DShadow;
`;
const SOFTWARE = /swiftshader|llvmpipe|software|basic render/i;

let gl;
let device; // The constants of device.py.
let contexts = 0; // How many there have been, counting each that was restored.
let objects; // By handle.
let lastHandle = 0;
let shared;

/** Returns whether the browser has WebGL 2. */
export function open(canvas, constants) {
  device = JSON.parse(constants);
  gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
  if (!gl) return false;
  // Without this, the browser never restores a lost context.
  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
  canvas.addEventListener("webglcontextrestored", beginContext);
  beginContext();
  return true;
}

function beginContext() {
  contexts++;
  objects = new Map([[device.SCREEN, { framebuffer: null }]]);
  const driver = gl.getExtension("WEBGL_debug_renderer_info");
  const software = SOFTWARE.test(gl.getParameter(driver?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  shared = {
    anisotropy: software ? null : gl.getExtension("EXT_texture_filter_anisotropic"),
    uniforms: gl.createBuffer(),
    data: null,
    dataRows: 0,
  };
  // WebGL refuses a draw whose shadow sampler has no depth texture, even if it is never read.
  shared.noShadow = objects.get(createTarget(1, 1, device.Target.SHADOW)).texture;
  gl.depthFunc(gl.LEQUAL);
}

/** Returns the number of the context, or 0 while it is lost. */
export function beginFrame(width, height) {
  if (gl.canvas.width !== width || gl.canvas.height !== height) {
    Object.assign(gl.canvas, { width, height });
  }
  return gl.isContextLost() ? 0 : contexts;
}

function add(object) {
  objects.set(++lastHandle, object);
  return lastHandle;
}

/** Calls `use` with a view of an array in Python's memory, which is not copied. */
function viewing(array, type, use) {
  const buffer = array.getBuffer(type);
  try {
    use(buffer.data);
  } finally {
    buffer.release();
  }
}

export function createProgram(vertex, fragment) {
  const program = gl.createProgram();
  const sources = { [gl.VERTEX_SHADER]: vertex, [gl.FRAGMENT_SHADER]: fragment };
  const shaders = Object.entries(sources).map(([kind, source]) => {
    const shader = gl.createShader(Number(kind));
    gl.shaderSource(shader, HEADER + source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    return shader;
  });
  Object.keys(device.ATTRIBUTES).forEach((name, at) => gl.bindAttribLocation(program, at, name));
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    const logs = shaders.map((shader) => gl.getShaderInfoLog(shader));
    throw new Error([gl.getProgramInfoLog(program), ...logs].join(" "));
  }
  shaders.forEach((shader) => gl.deleteShader(shader));
  gl.useProgram(program);
  device.SAMPLERS.forEach((name, unit) => gl.uniform1i(gl.getUniformLocation(program, name), unit));
  const block = gl.getUniformBlockIndex(program, "Uniforms");
  if (block !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, block, 0);
  return add({ program, draw: gl.getUniformLocation(program, "draw") });
}

export function createMesh(vertexCount, indices) {
  const sizes = Object.values(device.ATTRIBUTES);
  const stride = 4 * sizes.reduce((sum, size) => sum + size);
  const mesh = { array: gl.createVertexArray(), buffers: [gl.createBuffer(), gl.createBuffer()] };
  gl.bindVertexArray(mesh.array);
  gl.bindBuffer(gl.ARRAY_BUFFER, mesh.buffers[0]);
  gl.bufferData(gl.ARRAY_BUFFER, stride * vertexCount, gl.STATIC_DRAW);
  let offset = 0;
  sizes.forEach((size, location) => {
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, size, gl.FLOAT, false, stride, offset);
    offset += 4 * size;
  });
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.buffers[1]);
  viewing(indices, "u32", (view) => {
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, view, gl.STATIC_DRAW);
    mesh.count = view.length;
  });
  return add({ ...mesh, stride });
}

export function writeMesh(handle, first, vertices) {
  const { buffers, stride } = objects.get(handle);
  gl.bindBuffer(gl.ARRAY_BUFFER, buffers[0]);
  viewing(vertices, "f32", (view) => gl.bufferSubData(gl.ARRAY_BUFFER, stride * first, view));
}

function setTexture(parameters) {
  for (const [name, value] of Object.entries(parameters)) {
    gl.texParameteri(gl.TEXTURE_2D, gl[`TEXTURE_${name}`], value);
  }
}

/** It is left bound. */
function newTexture(format, width, height, filter, levels = 1) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, levels, format, width, height);
  setTexture({ MIN_FILTER: filter, MAG_FILTER: filter });
  setTexture({ WRAP_S: gl.CLAMP_TO_EDGE, WRAP_T: gl.CLAMP_TO_EDGE });
  return texture;
}

export function createTexture(width, height, repeatU, repeatV, nearest) {
  const levels = Math.floor(Math.log2(Math.max(width, height))) + 1;
  const texture = newTexture(gl.RGBA8, width, height, gl.LINEAR, levels);
  if (repeatU) setTexture({ WRAP_S: gl.REPEAT });
  if (repeatV) setTexture({ WRAP_T: gl.REPEAT });
  if (nearest) setTexture({ MAG_FILTER: gl.NEAREST });
  else if (shared.anisotropy) {
    gl.texParameterf(gl.TEXTURE_2D, shared.anisotropy.TEXTURE_MAX_ANISOTROPY_EXT, ANISOTROPY);
  }
  return add({ texture, width, height });
}

export function writeTexture(handle, first, count, rows) {
  const { texture, width, height } = objects.get(handle);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  viewing(rows, "u8", (view) => {
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, first, width, count, gl.RGBA, gl.UNSIGNED_BYTE, view);
  });
  if (first + count === height) {
    gl.generateMipmap(gl.TEXTURE_2D);
    setTexture({ MIN_FILTER: gl.LINEAR_MIPMAP_LINEAR });
  }
}

export function createTarget(width, height, kind) {
  const { MULTISAMPLED, SHADOW, COLOUR_AND_DEPTH } = device.Target;
  const target = { framebuffer: gl.createFramebuffer(), renderbuffers: [], width, height };
  const samples = Math.min(device.MOST_SAMPLES, gl.getParameter(gl.MAX_SAMPLES));
  const attachBuffer = (format, attachment, count) => {
    const buffer = gl.createRenderbuffer();
    gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
    gl.renderbufferStorageMultisample(gl.RENDERBUFFER, count, format, width, height);
    gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, buffer);
    target.renderbuffers.push(buffer);
  };
  const attachTexture = (format, attachment) => {
    target.texture = newTexture(format, width, height, gl.LINEAR);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, target.texture, 0);
  };
  gl.bindFramebuffer(gl.FRAMEBUFFER, target.framebuffer);
  if (kind === MULTISAMPLED) {
    attachBuffer(gl.RGBA8, gl.COLOR_ATTACHMENT0, samples);
    attachBuffer(gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT, samples);
  } else if (kind === SHADOW) {
    attachTexture(gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT);
    setTexture({ COMPARE_MODE: gl.COMPARE_REF_TO_TEXTURE, COMPARE_FUNC: gl.LEQUAL });
    gl.drawBuffers([gl.NONE]);
  } else {
    attachTexture(gl.RGBA8, gl.COLOR_ATTACHMENT0);
    if (kind === COLOUR_AND_DEPTH) attachBuffer(gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT, 0);
  }
  return add(target);
}

export function release(handle) {
  const object = objects.get(handle);
  if (!object) return; // It went with a lost context.
  objects.delete(handle);
  gl.deleteProgram(object.program ?? null);
  gl.deleteVertexArray(object.array ?? null);
  gl.deleteTexture(object.texture ?? null);
  gl.deleteFramebuffer(object.framebuffer ?? null);
  object.buffers?.forEach((buffer) => gl.deleteBuffer(buffer));
  object.renderbuffers?.forEach((buffer) => gl.deleteRenderbuffer(buffer));
}

function uploadData(view) {
  const width = device.DATA_WIDTH;
  const rows = view.length / (4 * width);
  gl.activeTexture(gl.TEXTURE0 + device.SAMPLERS.indexOf("data"));
  if (rows > shared.dataRows) {
    gl.deleteTexture(shared.data);
    shared.dataRows = 2 * rows;
    shared.data = newTexture(gl.RGBA32F, width, shared.dataRows, gl.NEAREST);
  }
  gl.bindTexture(gl.TEXTURE_2D, shared.data);
  if (rows) gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, rows, gl.RGBA, gl.FLOAT, view);
}

function setState(state) {
  const { DEPTH_TEST, DEPTH_WRITE, BLEND, ADD, CULL_BACK, CULL_FRONT } = device.State;
  const switchTo = (capability, on) => (on ? gl.enable(capability) : gl.disable(capability));
  switchTo(gl.DEPTH_TEST, state & DEPTH_TEST);
  switchTo(gl.BLEND, state & (BLEND | ADD));
  switchTo(gl.CULL_FACE, state & (CULL_BACK | CULL_FRONT));
  gl.depthMask(Boolean(state & DEPTH_WRITE));
  gl.cullFace(state & CULL_FRONT ? gl.FRONT : gl.BACK);
  if (state & ADD) gl.blendFunc(gl.ONE, gl.ONE);
  else gl.blendFuncSeparate(gl.ONE, gl.ONE_MINUS_SRC_ALPHA, gl.ZERO, gl.ONE_MINUS_SRC_ALPHA);
}

/** Carries out one table of commands, and changes only what differs from the last draw. */
class Pass {
  program = 0;
  state = -1;
  textures = [-1, -1, -1, -1];

  bind(unit, handle) {
    const nothing = device.SAMPLERS[unit] === "shadow_map" ? shared.noShadow : null;
    gl.activeTexture(gl.TEXTURE0 + unit);
    gl.bindTexture(gl.TEXTURE_2D, handle ? objects.get(handle).texture : nothing);
    this.textures[unit] = handle;
  }

  target(handle, x, y, width, height, clear) {
    // WebGL refuses to draw to a texture that a sampler could read.
    this.textures.forEach((bound, unit) => (bound < 0 || bound === handle) && this.bind(unit, 0));
    gl.bindFramebuffer(gl.FRAMEBUFFER, objects.get(handle).framebuffer);
    gl.viewport(x, y, width, height);
    if (clear) {
      gl.depthMask(true);
      this.state = -1;
      gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    }
  }

  draw(programHandle, meshHandle, instances, first, variant, state, ...textures) {
    const { program, draw } = objects.get(programHandle);
    const { array, count } = objects.get(meshHandle);
    if (programHandle !== this.program) gl.useProgram(program);
    if (state !== this.state) setState(state);
    this.program = programHandle;
    this.state = state;
    textures.forEach((handle, unit) => {
      if (handle && handle !== this.textures[unit]) this.bind(unit, handle);
    });
    gl.uniform2i(draw, first, variant);
    gl.bindVertexArray(array);
    gl.drawElementsInstanced(gl.TRIANGLES, count, gl.UNSIGNED_INT, 0, instances);
  }

  resolve(source, destination) {
    const { framebuffer, width, height } = objects.get(source);
    const whole = [0, 0, width, height];
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, framebuffer);
    gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, objects.get(destination).framebuffer);
    gl.blitFramebuffer(...whole, ...whole, gl.COLOR_BUFFER_BIT, gl.NEAREST);
  }
}

export function run(uniforms, data, commands) {
  gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, shared.uniforms);
  viewing(uniforms, "f32", (view) => gl.bufferData(gl.UNIFORM_BUFFER, view, gl.DYNAMIC_DRAW));
  viewing(data, "f32", uploadData);
  viewing(commands, "i32", (table) => {
    const { TARGET, DRAW } = device.Command;
    const pass = new Pass();
    for (let at = 0; at < table.length; at += device.COMMAND_WIDTH) {
      const values = table.subarray(at + 1, at + device.COMMAND_WIDTH);
      if (table[at] === DRAW) pass.draw(...values);
      else if (table[at] === TARGET) pass.target(...values);
      else pass.resolve(...values);
    }
  });
}
