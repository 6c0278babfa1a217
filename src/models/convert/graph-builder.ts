import type { TensorEntry } from '../manifest.js';
import { type Attributes, ELEMENT_TYPES, type ElementType, type Graph, type Initializer } from './onnx.js';

export type FloatType = 'float32' | 'float16';

/** Adds nodes to a graph. Each method gives the name of the value that it made. */
export class GraphBuilder {
  readonly graph: Graph = { nodes: [], initializers: [], inputs: [], outputs: [] };
  readonly #declared = new Set<string>();
  readonly #casts = new Map<string, string>();
  readonly #locations: readonly string[];

  constructor(
    /** The type of the activations. */
    readonly float: FloatType,
    locations: readonly string[],
  ) {
    this.#locations = locations;
  }

  op(op: string, inputs: string[], attributes: Attributes = {}, moreOutputs: string[] = []): string {
    const output = `${op}_${this.graph.nodes.length}`;
    this.graph.nodes.push({ op, inputs, outputs: [output, ...moreOutputs], attributes });
    return output;
  }

  cast(value: string, type: ElementType): string {
    return this.op('Cast', [value], { to: ELEMENT_TYPES[type] });
  }

  reshape(value: string, shape: number[]): string {
    return this.op('Reshape', [value, this.integers(shape)]);
  }

  /** An int64 list, or scalar. */
  integers(value: number | number[]): string {
    const shape = Array.isArray(value) ? [value.length] : [];
    const data = BigInt64Array.from([value].flat(), BigInt);
    return this.#declare({ name: `int64_${JSON.stringify(value)}`, type: 'int64', shape, data });
  }

  table(name: string, shape: number[], data: Float32Array): string {
    return this.#asFloats(this.#declare({ name, type: 'float32', shape, data }), 'float32');
  }

  scalar(value: number, type = this.float): string {
    const name = this.#declare({ name: `float32_${value}`, type: 'float32', shape: [], data: Float32Array.of(value) });
    return type === 'float32' ? name : this.#asFloats(name, 'float32');
  }

  stored({ name, type, shape, shard, offset, size }: TensorEntry): string {
    const data = { location: this.#locations[shard] as string, offset, length: size };
    return this.#declare({ name, type, shape, data });
  }

  floats(tensor: TensorEntry): string {
    return this.#asFloats(this.stored(tensor), tensor.type);
  }

  /** A constant in the activations' type. The runtime folds the cast away as it loads the graph. */
  #asFloats(name: string, type: ElementType): string {
    if (type === this.float) return name;
    const cast = this.#casts.get(name) ?? this.cast(name, this.float);
    this.#casts.set(name, cast);
    return cast;
  }

  #declare(initializer: Initializer): string {
    if (!this.#declared.has(initializer.name)) this.graph.initializers.push(initializer);
    this.#declared.add(initializer.name);
    return initializer.name;
  }
}
