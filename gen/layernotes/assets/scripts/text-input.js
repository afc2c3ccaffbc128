// A figure's text box, and which tokens the figure is to show: the reader's, or its case's.
//
// The address says only whose text it is, as `<figure>.<input>=yours`. Where it names no case
// either, a figure takes the reader's text if there is one.

import { read, write } from "./address.js";
import { around, one, setText } from "./dom.js";
import { whenNear } from "./drawing.js";
import { parameterOf, YOURS } from "./inputs.js";
import { modelOf } from "./model.js";
import { setUpModelPanel } from "./model-panel.js";
import { recordedAs } from "./texts.js";
import { encode } from "./tokenizer.js";
import { CHANGED, linkWith, setYourText, yourText } from "./your-text.js";

const PAUSE_MILLISECONDS = 300; // in the typing, before a model reads the text

export class TextInput {
  /**
   * The last text that was tokenised. It has no ids if that failed.
   * @type {{text: string, ids: number[] | null} | null}
   */
  #tokens = null;
  /** @type {string | null} */
  #asked = null;
  #timer = 0;
  #isNear = false;
  #isTyping = false;

  /**
   * @param {HTMLElement} control
   * @param {HTMLElement} figure
   * @param {import("./inputs.js").Input} input
   * @param {import("./texts.js").Text} settings
   * @param {() => void} changed
   */
  constructor(control, figure, input, settings, changed) {
    this.control = control;
    this.figure = figure;
    this.input = input;
    this.settings = settings;
    this.changed = changed;
    this.box = /** @type {HTMLTextAreaElement} */ (one(control, "textarea"));
    this.model = settings.model && modelOf(settings.model);
    this.#listen();
  }

  get isYours() {
    if (read(parameterOf(this.figure, this.input)) === YOURS) return yourText() !== null;
    return Boolean(yourText()) && read(`case-${this.figure.dataset.figure}`) === null;
  }

  /** Whether the reader's text is on its way to becoming tokens. */
  get isPending() {
    return this.#isNear && this.isYours && this.#tokens?.text !== yourText();
  }

  /**
   * The tokens to show, their text, and why they are not all that was typed.
   * @param {number[]} ofCase
   */
  choose(ofCase) {
    const recorded = recordedAs(this.settings, ofCase)?.text ?? "";
    if (!this.isYours || !this.#tokens) return { ids: ofCase, text: recorded, notice: "" };
    const [{ text, ids }, most] = [this.#tokens, this.input.range[1]];
    const obstacle = this.#obstacle(text, ids);
    if (obstacle || !ids) {
      return { ids: ofCase, text: recorded, notice: `${obstacle} Shown meanwhile: “${recorded}”` };
    }
    const { characters } = this.settings;
    let limit = text.length > characters ? `${characters.toLocaleString("en")} characters` : "";
    if (ids.length > most) limit = `${most} tokens`;
    const notice = limit && `This figure takes the first ${limit} of your text.`;
    return { ids: ids.slice(0, most), text, notice };
  }

  /** @param {number[]} ofCase */
  show(ofCase) {
    const { text, notice } = this.choose(ofCase);
    const inBox = this.isYours ? (yourText() ?? "") : text;
    if (!this.#isTyping && this.box.value !== inBox) this.box.value = inBox;
    if (!this.isPending) setText(one(this.control, ".ln-text-status"), notice);
    one(this.control, ".ln-own-text").hidden = this.isYours || !yourText();
    one(this.control, ".ln-text-link").hidden = !(this.isYours && yourText());
    if (this.isPending) this.#tokeniseSoon(inBox);
  }

  /**
   * @param {string} text
   * @param {number[] | null} ids
   */
  #obstacle(text, ids) {
    const [least] = this.input.range;
    if (!ids) return "The tokenizer could not be loaded. Check your connection, and type again.";
    if (!text || !ids.length) return "Type some text.";
    if (ids.length < least) return `Type a little more: this figure needs ${least} tokens.`;
    if (!this.model || this.model.isAtHand || recordedAs(this.settings, ids)) return "";
    const { state, shared } = this.model;
    if (state === "failed") return "Your text can't be run.";
    return `Your text will run once ${shared.name} is loaded.`;
  }

  /** @param {string} text */
  #tokeniseSoon(text) {
    if (text === this.#asked) return;
    this.#asked = text;
    clearTimeout(this.#timer);
    const mayGoOn = this.model && document.activeElement?.matches("textarea");
    this.#timer = setTimeout(() => this.#tokenise(text), mayGoOn ? PAUSE_MILLISECONDS : 0);
  }

  /** @param {string} text */
  async #tokenise(text) {
    const cut = text.slice(0, this.settings.characters).toWellFormed();
    if (cut) this.model?.warmUp();
    const ids = await encode(this.settings, cut).catch(() => null);
    await this.model?.known;
    if (text !== this.#asked) return;
    [this.#tokens, this.#asked] = [{ text, ids }, null];
    this.changed();
  }

  #listen() {
    const { box, control, model } = this;
    const claim = () => {
      write({ [parameterOf(this.figure, this.input)]: YOURS }, around(box, ".ln-card") ?? box);
    };
    const type = () => {
      // Between these two steps, a redrawn box would take another text and lose its caret.
      this.#isTyping = true;
      setYourText(box.value);
      claim();
      this.#isTyping = false;
    };
    box.addEventListener("input", type);
    box.addEventListener("focus", () => encode(this.settings, "").catch(() => {}), { once: true });
    one(control, ".ln-own-text").addEventListener("click", () => {
      claim();
      box.focus();
    });
    one(control, ".ln-text-link").addEventListener("click", () => {
      claim();
      this.#copyLink();
    });
    const changed = () => control.isConnected && this.changed();
    document.addEventListener(CHANGED, changed);
    model?.addEventListener("change", changed);
    if (model) setUpModelPanel(one(control, ".ln-model"), model);
    whenNear(box, () => {
      this.#isNear = true;
      changed();
    });
    // The reader may have been quicker than this script.
    if (box.value !== box.defaultValue && box.checkVisibility()) type();
  }

  async #copyLink() {
    const status = one(this.control, ".ln-text-status");
    const address = linkWith(this.box.value.slice(0, this.settings.characters));
    try {
      await navigator.clipboard.writeText(address);
      setText(status, "Link copied. Whoever opens it will see your text.");
    } catch {
      setText(status, `Copy this link: ${address}`);
    }
  }
}
