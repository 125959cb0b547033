// What the server sends. The Go types of the same names say what the fields mean.

/**
 * @typedef {{id: string, expected?: boolean, message: string, fix?: string}} Notice
 * @typedef {{path: string, offset_ns: number, events: number, command: string[], host: {name: string}, start: string,
 *   duration_ns: number, exit: {code: number, signal?: string} | null, lost: number, notices: Notice[]}} Source
 * @typedef {{parent: number, role: string, label: string, note?: string, lanes: number[],
 *   style: "blank" | "spans" | "load" | "bytes" | "readings" | "projected"}} TreeRow
 * @typedef {{sources: Source[], start_ns: number, end_ns: number, rows: TreeRow[]}} Run
 *
 * @typedef {{name: string, kind: string, error?: string}} Label
 * @typedef {{id: number, kind: string, name: string, detail: string, start_ns: number, duration_ns: number | null,
 *   bytes: number, pid: number, tid: number, device: string, stream: number, error: string, unfinished: boolean,
 *   grid: number[], block: number[]}} Row
 * @typedef {Row & {lane: number, domain: string, issued_ns: number | null, graph: number, result: number,
 *   registers: number, shared_bytes: number, address?: string, value?: string}} TraceEvent
 * @typedef {TraceEvent & {linked: TraceEvent[], linked_count: number}} Details
 * @typedef {{id: number | null, count: number, at_least: boolean}} Match
 *
 * @typedef {{from_ns: number, to_ns: number, count: number}} Bar
 * @typedef {{kind: string, name: string, count: number, timed: number, total_ns: number, max_ns: number, bytes: number,
 *   errors: number, median_ns: number | null, p99_ns: number | null}} Sum
 * @typedef {{progress: number, rows: Sum[], bars: Bar[]}} Sums
 * @typedef {{progress: number, total: number, rows: Row[], bars: Bar[]}} Page
 *
 * @typedef {{name: string, count: number, timed: number, total_ns: number, share: number}} Timed
 * @typedef {{title: string, detail: string, confidence: string, evidence: string[], next_steps: string[], place?: string,
 *   incident?: number}} Finding
 * @typedef {{pid: number, device: string, name: string, busy_ns: number, span_ns: number, computing_ns: number}} DeviceUse
 * @typedef {{progress: number, findings: Finding[], devices: DeviceUse[], kernels: Timed[], transfers: Timed[],
 *   calls: Timed[]}} Summary
 *
 * @typedef {{module?: string, offset?: string, address?: string, function?: string, file?: string, line?: number, found?: string,
 *   inlined?: boolean, interrupted?: boolean, skipped?: number}} StackFrame
 * @typedef {{tid: number, name?: string, frames: StackFrame[], script_frames?: StackFrame[], cut?: string}} Stack
 * @typedef {{name: string, kernel?: string, error?: string, unfinished?: boolean, time_ns: number}} CallResult
 * @typedef {{kind: string, name?: string, reason?: string, pid?: number, tid?: number, phase?: string, time_ns?: number,
 *   device?: string, frames?: StackFrame[], threads?: Stack[], registers?: Record<string, string>, stderr?: string[],
 *   environment?: Record<string, string>, last_calls?: {tid: number, calls: CallResult[]}[],
 *   modules?: {name: string, path?: string, version?: string, base?: string, build_id?: string}[]}} Incident
 * @typedef {{incidents: Incident[], findings: Finding[], headlines: string[]}} Explanation
 *
 * @typedef {Record<string, string | number | boolean | null | undefined>} Query
 */
export {};
