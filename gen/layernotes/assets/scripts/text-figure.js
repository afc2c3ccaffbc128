// What a figure with a text input has beyond other live figures: its box, and what it writes.

import { enableControls, one } from "./dom.js";
import { TextInput } from "./text-input.js";
import { resolve } from "./texts.js";
import { Writing } from "./writing.js";

/** @typedef {import("./inputs.js").Values} Values */

export class TextFigure {
  #box;
  #writing;
  #name;

  /**
   * @param {HTMLElement} block The figure, or a bug's pair of it.
   * @param {HTMLElement} figure
   * @param {import("./inputs.js").Settings} settings
   * @param {import("./writing.js").Figure} player
   */
  constructor(block, figure, { inputs, text, base }, player) {
    const input = inputs.find(({ type }) => type === "text");
    if (!(input && text)) throw new Error("The figure has no text input.");
    resolve(text, base);
    const panel = block.querySelector(".ln-writing");
    this.#name = input.name;
    this.#writing = panel instanceof HTMLElement && new Writing(panel, input.name, text, player);
    this.#box = new TextInput(one(block, ".ln-text"), figure, input, text, player.changed);
    enableControls(one(block, ".ln-inputs"));
  }

  get isYours() {
    return this.#box.isYours;
  }

  get isPending() {
    return this.#box.isPending;
  }

  /**
   * The values, with the tokens that the figure is to show in place of their case's.
   * @param {Values} values
   */
  withTokens(values) {
    const typed = { ...values, [this.#name]: this.#box.choose(this.#ids(values)).ids };
    return this.#writing ? this.#writing.after(typed) : typed;
  }

  /**
   * @param {Values} ofCase
   * @returns {string} The text that the figure shows.
   */
  show(ofCase) {
    this.#box.show(this.#ids(ofCase));
    return this.#box.choose(this.#ids(ofCase)).text + (this.#writing ? this.#writing.words : "");
  }

  /** @param {Values} values */
  #ids(values) {
    return [values[this.#name]].flat();
  }
}
