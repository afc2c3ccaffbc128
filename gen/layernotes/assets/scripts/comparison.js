// Shows the two designs that the address names, as `compare-<figure>=<left>,<right>`.
//
// It is an element of its own, since its drawing may arrive after the page.

import { follow, write } from "./address.js";
import { all, around, enableControls } from "./dom.js";

class Comparison extends HTMLElement {
  connectedCallback() {
    const card = around(this, ".ln-card");
    if (!card) return;
    const parameter = `compare-${card.dataset.figure ?? card.id}`;
    const menus = [...this.querySelectorAll("select")];
    const names = [...menus[0].options].map((option) => option.value);
    const first = menus.map((menu) => [...menu.options].findIndex((x) => x.defaultSelected));
    for (const menu of menus) {
      menu.onchange = () => write({ [parameter]: menus.map((x) => x.value).join() }, card);
    }
    enableControls(this);
    follow(this, [parameter], (asked) => {
      const found = (asked ?? "").split(",").map((name) => names.indexOf(name));
      const pair = first.map((start, side) => (found[side] >= 0 ? found[side] : start));
      for (const [side, menu] of menus.entries()) menu.selectedIndex = pair[side];
      this.classList.toggle("is-changed", pair.join() !== first.join());
      this.#show(pair);
    });
  }

  /** @param {number[]} pair The positions of the designs. */
  #show(pair) {
    const designs = all(this, "[data-design]");
    for (const [position, level] of all(this, ".ln-level").entries()) {
      const cells = pair.map(
        (design) => /** @type {HTMLElement} */ (designs[design].children[position].cloneNode(true)),
      );
      for (const [side, cell] of cells.entries()) {
        light(cell, pair[1 - side]);
        scaleBars(cell, cells[1 - side]);
      }
      level.replaceChildren(...cells);
    }
  }
}

/**
 * @param {HTMLElement} cell
 * @param {number} other The position of the design beside it.
 */
function light(cell, other) {
  for (const each of all(cell, "[data-shared]")) {
    const isShared = each.dataset.shared?.split(" ").includes(String(other));
    each.classList.toggle("is-different", !isShared);
  }
}

/**
 * The larger of two totals has the whole bar.
 * @param {HTMLElement} cell
 * @param {HTMLElement} beside
 */
function scaleBars(cell, beside) {
  for (const total of all(cell, "[data-total]")) {
    const twin = all(beside, "[data-total]").find((x) => x.dataset.total === total.dataset.total);
    const [own, other] = [total, twin].map((each) => Number(each?.dataset.length ?? 0));
    total.style.setProperty("--share", String(own / (Math.max(own, other) || 1)));
  }
}

customElements.define("ln-comparison", Comparison);
