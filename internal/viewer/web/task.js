import { fill, h } from "./dom.js";

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** A panel's work, one piece at a time. Its element shows progress or a failure, which harms nothing else. */
export class Task {
  element = h("div", { class: "task" });
  #stop = new AbortController();
  #bar = h("progress", { "aria-label": "Progress" });
  #again = () => {};
  #page;

  /** @param {AbortSignal} page ends the work when the page is left */
  constructor(page) {
    this.#page = page;
    page.addEventListener("abort", () => this.#stop.abort());
  }

  /**
   * Replaces any work in progress.
   * @param {(signal: AbortSignal) => Promise<unknown>} work
   */
  async run(work) {
    this.cancel();
    if (this.#page.aborted) return;
    const { signal } = (this.#stop = new AbortController());
    this.#again = () => void this.run(work);
    try {
      await work(signal);
      if (!signal.aborted) fill(this.element);
    } catch (error) {
      if (!signal.aborted) fill(this.element, h("span", { class: "failure", role: "alert" }, messageOf(error)), this.#retry("Try again"));
    }
  }

  cancel() {
    this.#stop.abort();
    this.#bar.removeAttribute("value");
    fill(this.element);
  }

  /** @param {number} [fraction] left out if unknown */
  progress(fraction) {
    if (fraction !== undefined) this.#bar.value = fraction;
    if (this.#bar.isConnected) return;
    const click = () => {
      this.cancel();
      fill(this.element, h("span", { class: "muted", role: "status" }, "Stopped, so this is incomplete."), this.#retry("Resume"));
    };
    fill(this.element, this.#bar, h("button", { click }, "Cancel"));
  }

  /** @param {string} label */
  #retry(label) {
    return h("button", { click: () => this.#again() }, label);
  }
}
