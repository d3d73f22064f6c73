// The WebAssembly module, with a model in its memory.

/** The kernels and their memory. Views of it are made when they are needed, since it may grow and move. */
export class Machine {
  #exports;
  #contents;
  #manifest;
  #shared;
  #result;

  constructor(exports, manifest, contents) {
    exports._initialize();
    this.#exports = exports;
    this.#manifest = manifest;
    this.#contents = contents;
    this.#result = this.allocate(16);
    this.#shared = this.#unpack(manifest.shared, 0);
    this.abandoned = new FinalizationRegistry(exports.free);
  }

  view(Type, address, length) {
    return new Type(this.#exports.memory.buffer, address, length);
  }

  allocate(bytes) {
    const address = this.#exports.calloc(bytes, 1) >>> 0;
    if (!address) throw new Error("There is no memory left. Close the streams that are no longer used.");
    return address;
  }

  free(address) {
    this.#exports.free(address);
  }

  /** The address of a stream's state before its first frame. So many `spare` bytes follow it. */
  newState(spare) {
    const { own, shared } = this.#manifest;
    const state = this.#unpack(own, spare);
    const words = this.view(Uint32Array, state, own.size / 4);
    // Both lists are places in this state that hold offsets: into the state itself, and into the block of the model.
    for (const place of own.addresses) words[place / 4] += state;
    for (const place of shared.addresses) words[place / 4] += this.#shared;
    return state;
  }

  /** A kernel takes first where to put its result and its error, and gives 0 if all went well. */
  call(kernel, ...values) {
    const status = this.#exports[kernel](this.#result, this.#result + 8, ...values);
    this.#exports.release();
    if (status) throw new Error(`Kinelex failed in ${kernel}, perhaps for lack of memory.`);
    return this.view(Int32Array, this.#result, 1)[0];
  }

  #unpack(block, spare) {
    const address = this.allocate(block.size + spare);
    for (const { to, from, bytes, step } of block.pieces) {
      const place = address + to + (step ? bytes : 0); // weights of 16 bits take twice the room once they are widened
      this.view(Uint8Array, place, bytes).set(this.#contents.subarray(from, from + bytes));
      if (step) this.#exports.widen(address + to, bytes / 2, step);
    }
    return address;
  }
}
