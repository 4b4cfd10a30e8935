/* tslint:disable */
/* eslint-disable */

/**
 * One player or spectator of the sample game.
 */
export class Player {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * What never changes, as JSON.
     */
    static arena(): string;
    /**
     * Adds this much to the round trip, and loses this share of the datagrams each way.
     */
    emulate(lag_ms: number, loss_percent: number): void;
    /**
     * Runs one frame with these controls, and gives what to draw as JSON.
     */
    frame(right: number, up: number, aim: number, fire: boolean, launch: boolean, board: boolean): string;
    /**
     * A replay's marks from this index on, as JSON.
     */
    marks(from: number): string;
    /**
     * Joins over the WebSocket `address`. `terms` is the server's JSON, and `options` holds
     * names and values in turn. One who `watches` is a stranger each time, so that its tabs get along.
     */
    constructor(address: string, terms: string, options: string[], watches: boolean);
    /**
     * Pauses a replay, or has it go on.
     */
    pause(is_paused: boolean): void;
    /**
     * Jumps to a time.
     */
    seek(seconds: number): void;
    /**
     * Ends any killcam.
     */
    skip_killcam(): void;
    /**
     * Sets its speed.
     */
    speed(speed: number): void;
    /**
     * Moves it by one tick.
     */
    step(is_back: boolean): void;
    /**
     * Asks for the view round a place.
     */
    watch_place(x: number, y: number): void;
    /**
     * Asks for a player's own view, or to follow it where that view is not to be had.
     */
    watch_player(id: number): void;
    /**
     * The players, who is watched, and where a replay is, as JSON.
     */
    watching(): string;
}

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
    readonly __wbg_player_free: (a: number, b: number) => void;
    readonly player_arena: () => [number, number];
    readonly player_emulate: (a: number, b: number, c: number) => void;
    readonly player_frame: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => [number, number];
    readonly player_marks: (a: number, b: number) => [number, number];
    readonly player_new: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => [number, number, number];
    readonly player_pause: (a: number, b: number) => void;
    readonly player_seek: (a: number, b: number) => void;
    readonly player_skip_killcam: (a: number) => void;
    readonly player_speed: (a: number, b: number) => void;
    readonly player_step: (a: number, b: number) => void;
    readonly player_watch_place: (a: number, b: number, c: number) => void;
    readonly player_watch_player: (a: number, b: number) => void;
    readonly player_watching: (a: number) => [number, number];
    readonly ring_core_0_17_14__bn_mul_mont: (a: number, b: number, c: number, d: number, e: number, f: number) => void;
    readonly wasm_bindgen__convert__closures_____invoke__hef5194355bec25c3: (a: number, b: number, c: any) => void;
    readonly __wbindgen_malloc: (a: number, b: number) => number;
    readonly __wbindgen_realloc: (a: number, b: number, c: number, d: number) => number;
    readonly __wbindgen_free: (a: number, b: number, c: number) => void;
    readonly __wbindgen_exn_store: (a: number) => void;
    readonly __externref_table_alloc: () => number;
    readonly __wbindgen_externrefs: WebAssembly.Table;
    readonly __wbindgen_destroy_closure: (a: number, b: number) => void;
    readonly __externref_drop_slice: (a: number, b: number) => void;
    readonly __externref_table_dealloc: (a: number) => void;
    readonly __wbindgen_start: () => void;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path?: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
