// Reading kernels.wasm and model.bin, and making sure that they are whole and belong together.

export async function readFiles() {
  const [code, model] = await Promise.all([
    read(new URL("./kernels.wasm", import.meta.url)),
    read(new URL("./model.bin", import.meta.url)),
  ]);
  const { manifest, contents } = parse(model);
  if (!hasChecksum(code, 0, manifest.kernelChecksum)) {
    throw new Error("kernels.wasm is damaged, or of another export than model.bin. Export the model again.");
  }
  return { code, manifest, contents };
}

async function read(url) {
  if (url.protocol === "file:" && globalThis.process?.versions?.node) {
    const files = "node:fs/promises"; // in a variable, so that bundlers leave it alone
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return new Uint8Array(await readFile(url)).buffer;
  }
  // Without asking the server, a browser would keep the old model after a new export.
  const response = await fetch(url, { cache: "no-cache" }).catch((cause) => {
    throw new Error(`Could not load ${url}: ${cause.message}`, { cause });
  });
  if (!response.ok) throw new Error(`Could not load ${url}: ${response.status} ${response.statusText}`);
  if (response.headers.get("Content-Type")?.startsWith("text/html")) {
    throw new Error(`Could not load ${url}: the server sent a web page instead, so the file is probably missing.`);
  }
  return response.arrayBuffer();
}

/** The file starts with three words: two of a checksum of what follows them, and the length of the manifest. */
function parse(file) {
  try {
    if (!hasChecksum(file, 8, new Int32Array(file, 0, 2))) throw new Error("Its checksum is wrong.");
    const [length] = new Uint32Array(file, 8, 1);
    const manifest = JSON.parse(new TextDecoder().decode(new Uint8Array(file, 12, length)));
    return { manifest, contents: new Uint8Array(file, 12 + length) };
  } catch (cause) {
    throw new Error("model.bin is damaged, cut short, or of another version. Export the model again.", { cause });
  }
}

/** Of the file from a byte on, as the export writes it: Fletcher's two sums over a sample of its words. */
function hasChecksum(file, start, expected) {
  const bytes = file.byteLength - start;
  const words = new Int32Array(file, start, bytes >> 2);
  const stride = 1 + (words.length >> 16);
  let sum = 0;
  let sumOfSums = 0;
  for (let index = 0; index < words.length; index += stride) {
    sum = (sum + words[index]) | 0;
    sumOfSums = (sumOfSums + sum) | 0;
  }
  return (sum ^ bytes) === expected[0] && sumOfSums === expected[1];
}
