// Downloads the bundles that the manifest names, and unpacks them. gameod/web/bundles.py makes them.

/** Resolves to an object with a Map of files for each bundle. */
export async function downloadBundles(manifest, onProgress) {
  const wanted = Object.entries({ ...manifest.runtime, ...manifest.bundles });
  const total = wanted.reduce((sum, [, { size }]) => sum + size, 0);
  const loaded = {};
  const downloads = wanted.map(async ([name, { path, size }]) => {
    const count = (bytes) => {
      loaded[name] = Math.min(bytes, size);
      onProgress(
        Object.values(loaded).reduce((sum, each) => sum + each),
        total,
      );
    };
    const fromGateway = manifest.runtime_origin && name in manifest.runtime;
    // A gateway may have another version of the runtime, or none.
    const plain = fromGateway
      ? await download(manifest.runtime_origin + path, count).catch(() => download(path, count))
      : await download(path, count);
    return [name, unpack(plain)];
  });
  return Object.fromEntries(await Promise.all(downloads));
}

async function download(url, count) {
  let response;
  try {
    response = await fetch(url, { credentials: "omit" });
    if (response.ok) {
      let bytes = 0;
      const counter = new TransformStream({
        transform(chunk, controller) {
          count((bytes += chunk.length));
          controller.enqueue(chunk);
        },
      });
      const plain = response.body.pipeThrough(counter).pipeThrough(new DecompressionStream("gzip"));
      return new Uint8Array(await new Response(plain).arrayBuffer());
    }
  } catch (cause) {
    throw new Error("the game cannot be downloaded: the connection was lost", { cause });
  }
  const why = response.status === 404 ? "the server has changed" : await response.text();
  throw new Error(`the game cannot be downloaded: ${why}`);
}

function unpack(plain) {
  let offset = plain.indexOf("\n".charCodeAt(0)) + 1;
  const files = new Map();
  for (const [name, size] of JSON.parse(new TextDecoder().decode(plain.subarray(0, offset)))) {
    files.set(name, plain.subarray(offset, offset + size));
    offset += size;
  }
  return files;
}
