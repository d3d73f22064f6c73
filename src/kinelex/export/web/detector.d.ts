/** That of the labels which the model was trained with. */
export type Label = string | number;

/** One joint, or null if it is not seen. A point whose visibility or score is low counts as not seen. */
export type Point =
  | readonly number[]
  | Float32Array
  | Float64Array
  | { x: number; y: number; z?: number; visibility?: number; score?: number }
  | null
  | undefined;

/** A point for each joint, in the skeleton's order. Null, undefined or an empty list if nobody is seen. */
export type Body = readonly Point[] | null | undefined;

/** One body; or for a model of a group, a list of its bodies. */
export type Frame = Body | readonly Body[];

/** An action from `start` up to `end`, in seconds on the clock of the frames. */
export interface ActionEvent {
  label: Label;
  start: number;
  end: number;
  /** How sure the detector is, from 0 to 1. */
  score: number;
  /** How far the movement went, where the teachers' usual is 1. Null for a state, and when it cannot be told. */
  extent: number | null;
}

/** The joints of one body, in their order. A bone is the indices of two joints. */
export interface Skeleton {
  name: string | null;
  joints: string[];
  bones: [number, number][];
}

/** Whatever is left out is as in the training data. */
export interface StreamOptions {
  /** The tracker's skeleton, such as "mediapipe-pose" or "coco-17". */
  skeleton?: string;
  /**
   * The axis that points up, or null for a view from above.
   * Unless it is given, it is "-y" with `imageSize`, and with `skeleton` what that tracker usually has.
   */
  up?: "y" | "-y" | "z" | "-z" | "x" | "-x" | null;
  /** The picture's size, if the points are fractions of it, as MediaPipe's landmarks are. */
  imageSize?: readonly [width: number, height: number] | { width: number; height: number } | null;
  /** Whether the tracker saw a mirrored picture. */
  mirrored?: boolean;
}

/** One person's frames, or one group's, as they arrive. */
export interface Stream {
  /**
   * Take one frame, and give the events that it settles; usually none.
   * A wrong frame or time throws an Error, and leaves the stream as it was.
   * Times that run like milliseconds throw one at the tenth frame, and the stream goes on.
   */
  push(points: Frame, seconds: number): ActionEvent[];
  /** Settle what is under way, as at the end of the input. The stream can then start again, on any clock. */
  flush(): ActionEvent[];
  /** Give back the stream's memory now, rather than when it is garbage-collected. */
  close(): void;
  /** That of the frames. */
  readonly skeleton: Skeleton;
  /** The action under way, which may yet be withdrawn. */
  readonly current: ActionEvent | null;
  /** For each label, from 0 to 1, how much the latest movement looks like it. */
  readonly scores: Record<Label, number>;
  /** How many frames were left out because their time was negative, repeated or backward. */
  readonly dropped: number;
}

export interface Detector {
  readonly labels: Label[];
  /** A gesture has a course, and is counted. A state lasts any time. */
  readonly kinds: Record<Label, "gesture" | "state">;
  /** That of one body of the training data. */
  readonly skeleton: Skeleton;
  /** How many bodies a frame has. */
  readonly bodies: number;
  /** Throws an Error if the options are wrong, or the model needs joints that the skeleton lacks. */
  stream(options?: StreamOptions): Stream;
}

/** Load the model from the files beside this module. */
export function load(): Promise<Detector>;
