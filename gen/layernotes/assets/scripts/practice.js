// Deals a known bug without its name. The address holds the `chapter` and the `puzzle`.

import { follow, read, write } from "./address.js";
import { all, enableControls, make, one, setText } from "./dom.js";
import { fetched } from "./fetching.js";
import { keep, recall } from "./storage.js";

/** @typedef {{id: string, chapter: string, file: string, lesson: string}} Puzzle */
/** @typedef {{question: string, lines: number[], answer: string}} Content */

/** @param {HTMLElement} practice */
export function setUpPractice(practice) {
  /** @type {Puzzle[]} */
  const puzzles = JSON.parse(practice.dataset.puzzles ?? "[]");
  const menu = /** @type {HTMLSelectElement} */ (one(practice, "select"));
  const [card, tally] = [one(practice, ".ln-puzzle"), one(practice, ".ln-deal .ln-label")];
  const key = `solved ${location.pathname}`;
  const solved = new Set(recall("localStorage", key)?.split("\n"));
  const dealt = new Set();

  function inChapter() {
    const own = puzzles.filter(({ chapter }) => chapter === read("chapter"));
    return own.length ? own : puzzles;
  }

  /** One that is unsolved and not yet dealt, as long as there is such a one. */
  function deal() {
    const others = inChapter().filter(({ id }) => id !== read("puzzle"));
    const unsolved = others.filter(({ id }) => !solved.has(id));
    const pools = [unsolved.filter(({ id }) => !dealt.has(id)), unsolved, others, inChapter()];
    const pool = pools.find((each) => each.length) ?? puzzles;
    write({ puzzle: pool[Math.floor(Math.random() * pool.length)].id });
  }

  function count() {
    const found = inChapter().filter(({ id }) => solved.has(id));
    setText(tally, `${found.length} of ${inChapter().length} found`);
  }

  /** @param {Puzzle} puzzle */
  async function show(puzzle) {
    dealt.add(puzzle.id);
    card.ariaBusy = "true";
    const content = await fetched(puzzle.file)
      .then((response) => response.json())
      .catch(() => null);
    if (read("puzzle") !== puzzle.id) return;
    card.ariaBusy = "false";
    if (!content) return card.replaceChildren("This bug could not be loaded. Try another.");
    ask(card, puzzle, content, another, () => {
      keep("localStorage", key, [...solved.add(puzzle.id)].join("\n"));
      count();
    });
  }

  function another() {
    deal();
    card.focus({ preventScroll: true });
    practice.scrollIntoView();
  }

  menu.addEventListener("change", () => {
    write({ chapter: menu.value });
    deal();
  });
  one(practice, ".ln-deal button").addEventListener("click", deal);
  enableControls(practice);
  follow(practice, ["chapter"], (chapter) => {
    menu.value = inChapter() === puzzles ? "" : (chapter ?? "");
    count();
  });
  follow(practice, ["puzzle"], (id) => {
    const puzzle = puzzles.find((each) => each.id === id);
    if (puzzle) show(puzzle);
    else deal();
  });
}

/**
 * The answer enters the page only once it is earned or asked for.
 * @param {HTMLElement} card
 * @param {Puzzle} puzzle
 * @param {Content} content
 * @param {() => void} another
 * @param {() => void} found
 */
function ask(card, puzzle, { question, lines, answer }, another, found) {
  card.replaceChildren(fromLesson(question, puzzle));
  const form = /** @type {HTMLFormElement} */ (one(card, "form"));
  const choices = /** @type {HTMLInputElement[]} */ (all(form, "input"));
  const isWrong = (/** @type {HTMLInputElement} */ choice) => lines.includes(Number(choice.value));

  /** @param {string} verdict */
  function reveal(verdict) {
    for (const choice of choices) {
      choice.disabled = true;
      choice.parentElement?.classList.toggle("ln-culprit", isWrong(choice));
    }
    const next = make("button", { className: "ln-primary", onclick: another }, "Another bug");
    const said = make("p", { className: "ln-outcome" }, verdict);
    const shown = make("div", { className: "ln-answer", tabIndex: -1 }, said);
    shown.append(fromLesson(answer, puzzle), next);
    one(form, ".ln-guess").remove();
    card.append(shown);
    shown.focus();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const chosen = choices.find((choice) => choice.checked);
    if (chosen && isWrong(chosen)) {
      found();
      return reveal("✓ That is the line.");
    }
    chosen?.parentElement?.classList.add("ln-innocent");
    const tried = all(form, ".ln-innocent").length;
    setText(one(form, "[role=status]"), `That line is as it should be (try ${tried}).`);
  });
  one(form, "[type=button]").addEventListener("click", () => reveal("The line is marked above."));
}

/**
 * @param {string} html Its addresses start from the lesson's page.
 * @param {Puzzle} puzzle
 */
function fromLesson(html, { lesson }) {
  const { content } = make("template", { innerHTML: html });
  const base = new URL(lesson, location.href);
  for (const name of ["href", "src"]) {
    for (const link of all(content, `:is(a, img)[${name}]`)) {
      link.setAttribute(name, new URL(link.getAttribute(name) ?? "", base).href);
    }
  }
  return content;
}
