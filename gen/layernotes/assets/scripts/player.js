// Makes a live figure, and each known bug's pair of it, follow the inputs in the address.
//
// What draws and computes is in stage.js, which is fetched only when it is needed.

import { follow, read, write } from "./address.js";
import { setUpControls } from "./controls.js";
import { all, around, one, setText } from "./dom.js";
import { whenNear } from "./drawing.js";
import {
  areSame,
  encode,
  inWords,
  noValues,
  parameterOf,
  readValues,
  rule,
  settingsOf,
  snap,
  variantOf,
  YOURS,
} from "./inputs.js";

/** @typedef {import("./inputs.js").Input} Input */
/** @typedef {import("./inputs.js").Values} Values */
/** @typedef {import("./inputs.js").Files} Files */
/** @typedef {import("./inputs.js").Settings} Settings */
/** @typedef {import("./stage.js").Stage} Stage */
/**
 * A figure, or a bug's pair of it.
 * @typedef {object} View
 * @property {HTMLElement} block It holds the controls and the drawings.
 * @property {Files[]} files For each drawing.
 * @property {() => HTMLElement[]} holders Where each drawing stands.
 * @property {() => number} recorded The case whose drawings the page has there.
 * @property {() => boolean} isOpen
 */

const LOADING = "Loading the code to run…";
const FAILED = "The code could not be run. The cases still work; reload to try again.";
const NO_GRAPH = "The bug cannot be run with this choice. This is its recorded pair.";

/** @param {HTMLElement} controls */
export function setUpPlayer(controls) {
  const figure = /** @type {HTMLElement} */ (controls.parentElement);
  const settings = /** @type {Settings} */ (settingsOf(figure));
  play(figure, settings, {
    block: figure,
    files: [settings.files],
    holders: () => all(figure, ".ln-case.ln-current"),
    recorded: () => currentCase(figure),
    isOpen: () => true,
  });
}

/** @param {HTMLElement} block */
export function setUpPair(block) {
  const { figure: name, case: recorded, files } = JSON.parse(block.dataset.pair ?? "");
  const figure = /** @type {HTMLElement} */ (document.getElementById(`figure-${name}`));
  const toggle = /** @type {HTMLInputElement} */ (around(block, ".ln-bug")?.querySelector("input"));
  const controls = all(figure, ".ln-inputs, .ln-own-values").map((each) => each.cloneNode(true));
  one(block, ".ln-pair").before(...controls);
  block.querySelector(".ln-writing")?.remove();
  play(figure, /** @type {Settings} */ (settingsOf(figure)), {
    block,
    files,
    holders: () => all(block, ".ln-side"),
    recorded: () => recorded,
    isOpen: () => toggle.checked,
  });
}

/**
 * @param {HTMLElement} figure
 * @param {Settings} settings
 * @param {View} view
 */
function play(figure, settings, view) {
  const [{ inputs, cases, isDragged }, { block }] = [settings, view];
  const caseParameter = `case-${figure.dataset.figure}`;
  const parameters = [caseParameter, ...inputs.map((input) => parameterOf(figure, input))];
  const caseNames = all(figure, ".ln-case").map((each) => each.dataset.case ?? null);
  const place = around(block, ".ln-card") ?? block;
  const [status, reset] = [one(block, ".ln-running [role=status]"), one(block, ".ln-reset")];
  const moveControls = setUpControls(one(block, ".ln-inputs"), inputs, set, say);
  /** @type {Stage | null} */
  let stage = null;
  /** @type {Promise<Stage> | undefined} */
  let opening;
  /** @type {import("./text-figure.js").TextFigure | undefined} */
  let text;
  // A mark can be dragged only in a live drawing, so such a drawing stands in for the cases'.
  let standsIn = false;
  let turn = 0;

  /** Until the reader chooses something in the figure, a bug shows the case that it breaks. */
  function chosenCase() {
    return parameters.some((name) => read(name) !== null) ? currentCase(figure) : view.recorded();
  }

  function wanted() {
    const { values, refused } = readValues(figure, inputs, cases[chosenCase()]);
    return { values: text?.withTokens(values) ?? values, refused };
  }

  /** @param {string} words */
  function say(words) {
    setText(status, words);
  }

  /**
   * @param {Input} changed
   * @param {import("./inputs.js").Value} value
   */
  function set(changed, value) {
    const [position, values] = [chosenCase(), { ...wanted().values, [changed.name]: value }];
    /** @type {Record<string, string | null>} */
    const changes = block === figure ? {} : { [caseParameter]: caseNames[position] };
    for (const input of inputs) {
      const isText = input.type === "text";
      const isCase = isText ? !text?.isYours : areSame([input], values, cases[position]);
      const spelt = isText ? YOURS : encode(input, values[input.name]);
      changes[parameterOf(figure, input)] = isCase ? null : spelt;
    }
    write(changes, place);
  }

  function open() {
    opening ??= import("./stage.js").then(({ Stage }) => {
      stage = new Stage(settings, view.files);
      return stage;
    });
    return opening;
  }

  /** @param {Values} values */
  function canRun(values) {
    return view.files.every((files) => variantOf(inputs, values) in files);
  }

  function show() {
    const { values, refused } = wanted();
    const isRecorded = areSame(inputs, values, cases[view.recorded()]);
    const isOwn = !isRecorded && canRun(values);
    moveControls(values);
    const words = text?.show(cases[chosenCase()]) ?? "";
    reset.ariaDisabled = String(isRecorded);
    setText(one(block, ".ln-own-values"), inWords(inputs, values, words));
    block.classList.toggle("ln-own", isOwn);
    for (const [position, button] of all(block, ".ln-choices button").entries()) {
      button.ariaPressed = String(!isOwn && position === view.recorded());
    }
    const notice = isRecorded || isOwn ? refused.map(rule).join(" ") : NO_GRAPH;
    turn += 1;
    if (text?.isPending) return wait();
    if (view.isOpen() && canRun(values) && (isOwn || standsIn)) return draw(values, isOwn, notice);
    stage?.clear();
    settle(notice);
  }

  function wait() {
    block.ariaBusy = "true";
  }

  /**
   * @param {Values} values
   * @param {boolean} isOwn
   * @param {string} notice
   */
  async function draw(values, isOwn, notice) {
    const mine = turn;
    const isWaiting = !stage?.isReadyFor(values);
    wait();
    block.classList.toggle("ln-stale", isOwn && isWaiting);
    if (isWaiting && !isOwn) stage?.clear();
    say(isOwn && isWaiting ? LOADING : notice);
    try {
      const opened = stage ?? (await open());
      if (mine === turn) await opened.show(values, view.holders());
      if (mine === turn) settle(notice);
    } catch (error) {
      const reason = explained(error);
      if (mine !== turn) return;
      stage?.clear();
      settle(isOwn ? reason : notice, isOwn);
    }
  }

  /** @param {string} notice */
  function settle(notice, isStale = false) {
    block.classList.toggle("ln-stale", isStale);
    block.ariaBusy = "false";
    say(notice);
  }

  reset.addEventListener("click", () => {
    // With no case named, a text box would go on showing the reader's text.
    const named = block === figure && !text ? {} : { [caseParameter]: caseNames[view.recorded()] };
    write({ ...noValues(figure), ...named }, place);
  });
  block.addEventListener("ln-drag", (event) => {
    const { name, value } = /** @type {CustomEvent<{name: string, value: number[]}>} */ (event)
      .detail;
    const input = inputs.find((each) => each.name === name);
    if (!input) return;
    const snapped = value.map((entry) => snap(input, entry));
    set(input, snapped);
  });
  block.addEventListener("pointerdown", ({ target }) => {
    if (!around(target, ".ln-input, [data-drag]")) return;
    // If this fails, so will the drawing that needs it, which tells the reader.
    open()
      .then((opened) => opened.warmUp(wanted().values))
      .catch(() => {});
  });
  follow(block, block === figure ? parameters : [...parameters, "bugs"], show);
  if (settings.text) {
    const fail = (/** @type {unknown} */ error) => say(explained(error));
    import("./text-figure.js").then(({ TextFigure }) => {
      const result = async () => (await open()).caseAt(wanted().values);
      text = new TextFigure(block, figure, settings, { changed: show, result, fail });
      show();
    }, fail);
  }
  if (!isDragged) return;
  whenNear(block, () => {
    standsIn = true;
    show();
  });
}

/** @param {unknown} error */
function explained(error) {
  if (error instanceof Error && error.name === "NoModel") return error.message;
  console.warn(error);
  return FAILED;
}

/** @param {HTMLElement} figure */
function currentCase(figure) {
  return all(figure, ".ln-case").findIndex((each) => each.classList.contains("ln-current"));
}
