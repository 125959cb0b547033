/** @import {Query} from "./types.js" */

/**
 * Leaves out what is null, undefined or false.
 * @param {Query} query
 */
export function encode(query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== false);
  return String(new URLSearchParams(given.map(([name, value]) => [name, value === true ? "1" : String(value)])));
}

/**
 * A request that cannot be made or finished fails with a TypeError.
 * @template T
 * @param {Promise<T>} transfer
 */
async function whileServed(transfer) {
  try {
    return await transfer;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new Error("The viewer's server has stopped. Run “gpuscope view” again, and open the address that it prints.");
  }
}

/**
 * @param {string} route
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
async function request(route, query, signal) {
  const response = await whileServed(fetch(`api/${route}?${encode(query)}`, { signal }));
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

/** @type {(...what: Parameters<typeof request>) => Promise<any>} */
export const getJSON = async (...what) => whileServed((await request(...what)).json());

/** @type {(...what: Parameters<typeof request>) => Promise<ArrayBuffer>} */
export const getBytes = async (...what) => whileServed((await request(...what)).arrayBuffer());

/**
 * Passes on each update of a long answer. Aborting stops the server's work too.
 * @param {string} route
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {(update: any) => void} use
 */
export async function stream(route, query, signal, use) {
  const body = /** @type {NonNullable<Response["body"]>} */ ((await request(route, query, signal)).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await whileServed(reader.read());
    if (done) return;
    signal.throwIfAborted();
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    const latest = lines.pop();
    if (!latest) continue;
    const update = JSON.parse(latest);
    if (update.failure) throw new Error(update.failure);
    use(update);
  }
}
