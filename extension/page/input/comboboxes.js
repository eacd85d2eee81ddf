"use strict";
// Chooses in a combobox or a menu that the page draws itself: opens it, searches it, and clicks its options.

/** @import { Driver, Step } from "./widget-parts.js" */

/** @typedef {{element: Element, label: string, title: string, names: string[]}} Choice names: what it answers to, normalized */

relayd.define("input/comboboxes.js", ({ require, module }) => {
  const { attributeTokens } = require("../dom/attributes.js");
  const { attrOf } = require("../dom/nodes.js");
  const { clipText, normalizeForSearch } = require("../dom/strings.js");
  const { elementAt, enclosingElement, flatContains, focusedElement, pageRoot } = require("../dom/tree.js");
  const { isDisabled } = require("../reading/states.js");
  const { controlAround } = require("../reading/targets.js");
  const { showsTick } = require("../reading/visible-labels.js");
  const { fieldKindOf, rejected } = require("./fields.js");
  const { clickablePartOf, keyFor, retype, textsIn, until, visibleWithin } = require("./widget-parts.js");

  const OPTIONS = "[role=option],[role^=menuitem],[role=treeitem]";
  const UNMARKED_OPTIONS = "li,a[href],label,[data-value]";
  const POPUPS = "[role=listbox],[role=menu],[role=tree]";
  const FIELDS = "input,select,textarea,[role=combobox],[aria-haspopup]";
  const MAX_REGION_LEVELS = 4;
  const MAX_REGION_PX = 300;
  const CLOSING_MS = 400;
  const MAX_LISTED = 20;

  /** @param {string} text */
  const plain = (text) => normalizeForSearch(text).trim();

  /** @param {Element | null} element */
  const isTextInput = (element) =>
    element instanceof HTMLInputElement && fieldKindOf(element) === "text" && !element.readOnly;

  /**
   * @param {Element} control
   * @returns {Element} the box that shows its choice: the widest around it that has no other field
   */
  function regionOf(control) {
    let region = control;
    for (let level = 0; level < MAX_REGION_LEVELS; level++) {
      const outer = enclosingElement(region);
      if (!outer || outer.matches("body,form") || outer.getBoundingClientRect().height > MAX_REGION_PX) break;
      const isOtherField = (/** @type {Element} */ element) =>
        element.matches(FIELDS) &&
        !flatContains(region, element) &&
        !flatContains(element, region) &&
        attrOf(element, "tabindex") !== "-1";
      if (visibleWithin(outer, isOtherField).length > 0) break;
      region = outer;
    }
    return region;
  }

  /**
   * @param {Element} element
   * @returns {Choice}
   */
  function choiceOf(element) {
    const texts = textsIn(element);
    const label = texts.join(" ") || (attrOf(element, "aria-label") ?? "");
    const values = [attrOf(element, "value"), attrOf(element, "data-value")];
    // An option may have a description after its name.
    return {
      element,
      label,
      title: texts[0] ?? label,
      names: [label, texts[0], ...values].map((name) => plain(name ?? "")),
    };
  }

  /**
   * @param {Choice[]} choices
   * @param {string} wanted
   */
  function exactChoice(choices, wanted) {
    const ranked = [0, 1, 2, 3].map((rank) => choices.find(({ names }) => names[rank] === plain(wanted)));
    return choices.find(({ label }) => label === wanted) ?? (wanted ? ranked.find(Boolean) : undefined);
  }

  class Combobox {
    /** @type {Set<Element>} options that showed before it was opened, and so belong to something else */
    #unrelated;

    /** @param {Element} control */
    constructor(control) {
      this.control = control;
      this.region = regionOf(control);
      this.point = control.getBoundingClientRect();
      const selects = this.region.querySelectorAll("select");
      const before = this.region.previousElementSibling;
      const beside = before instanceof HTMLSelectElement && before.offsetWidth <= 1 ? before : undefined;
      /** The hidden select in which it keeps its value, if any. */
      this.store = selects.length === 1 ? selects[0] : beside;
      const closed = !this.popup && attrOf(control, "aria-expanded") !== "true";
      const others = closed ? visibleWithin(pageRoot(), (element) => element.matches(OPTIONS)) : [];
      this.#unrelated = new Set(others.filter((option) => !flatContains(control, option)));
    }

    get popup() {
      if (this.control.matches("[role=listbox]")) return this.control;
      const root = /** @type {Document} */ (this.control.getRootNode());
      const ids = ["aria-controls", "aria-owns"].flatMap((name) => attributeTokens(this.control, name));
      return ids.map((id) => root.getElementById?.(id)).find(Boolean);
    }

    get takesSeveral() {
      return Boolean(this.store?.multiple || this.popup?.matches("[aria-multiselectable=true]"));
    }

    get isOpen() {
      const collapsed = this.popup === this.control || attrOf(this.control, "aria-expanded") === "false";
      return !collapsed && this.choices().length > 0;
    }

    /** The input that filters its options. */
    get search() {
      const inner = [this.control, this.popup].flatMap((root) => visibleWithin(root ?? null, isTextInput));
      const focused = focusedElement();
      const opened = focused !== this.focusedEarlier && isTextInput(focused) ? focused : undefined;
      return /** @type {HTMLInputElement | undefined} */ (inner[0] ?? opened);
    }

    focusedEarlier = focusedElement();

    choices() {
      const { popup } = this;
      const options = visibleWithin(popup ?? pageRoot(), (element) => element.matches(OPTIONS));
      const unmarked =
        options.length === 0 && popup ? visibleWithin(popup, (each) => each.matches(UNMARKED_OPTIONS)) : [];
      return [...options, ...unmarked].filter((option) => !this.#unrelated.has(option)).map(choiceOf);
    }

    /** What it shows as chosen. */
    shown() {
      if (!this.control.isConnected) {
        // A page that saves a choice may draw the whole widget anew.
        const successor = elementAt({ x: this.point.x + 4, y: this.point.y + this.point.height / 2 });
        this.control = successor ? controlAround(successor) : this.control;
        [this.region, this.store] = [regionOf(this.control), undefined];
      }
      if (this.store)
        return [...this.store.selectedOptions].filter(({ value }) => value).map(({ label }) => label);
      const { control, popup } = this;
      if (control === popup)
        return this.choices().flatMap(({ element, label }) => (isSelected(element) ? label : []));
      if (control instanceof HTMLInputElement && control.value && !this.takesSeveral) return [control.value];
      const isLeftOut = (/** @type {Element} */ element) =>
        element === popup || (element !== control && element.matches(`label,${POPUPS}`));
      return textsIn(this.region, isLeftOut);
    }

    /** @param {string[]} names */
    shows(names) {
      const parts = this.shown().flatMap((text) => [text, ...text.split(/[,:] /)]);
      return parts.some((part) => names.includes(plain(part)));
    }

    /** @param {Choice} choice */
    isTicked({ element, names }) {
      if (this.store) return this.shows(names.filter(Boolean));
      const ticked = element.matches("[aria-checked=true],:has(:checked)") || showsTick(element);
      // With one choice, aria-selected may only follow the highlight.
      return ticked || (this.takesSeveral && isSelected(element));
    }

    /** @returns {Generator<Step, void>} */
    *open() {
      if (this.choices().length > 0) return;
      if (attrOf(this.control, "aria-expanded") !== "true") yield { click: clickablePartOf(this.control) };
      // One that searches may offer nothing until it has some text.
      yield* until(() => this.choices().length > 0 || (this.search && !this.#isOpening()));
    }

    #isOpening() {
      return (this.popup ?? this.region).getAnimations({ subtree: true }).length > 0;
    }

    /** @returns {Generator<Step, void>} */
    *close() {
      const focused = /** @type {HTMLElement | null} */ (focusedElement());
      focused?.blur();
      yield {};
      const closes = () => until(() => !this.isOpen, CLOSING_MS);
      if (!(yield* closes()) && !isTextInput(this.control)) yield { click: clickablePartOf(this.control) };
      // Escape comes last, as it may close the dialog around the list too.
      if (!(yield* closes()) && focused) {
        focused.focus({ preventScroll: true });
        yield keyFor(focused, "Escape");
      }
      // A list that fades out still covers the next field.
      if (this.popup !== this.control) yield* until(() => this.choices().length === 0);
    }

    /**
     * @param {string} wanted
     * @returns {Generator<Step, string[]>} the names under which the choice may show
     */
    *choose(wanted) {
      yield* this.open();
      const offered = this.choices();
      const { search } = this;
      let choice = exactChoice(offered, wanted);
      // A list may leave out what has been chosen.
      if (!choice && (this.store || !search?.value) && this.shows([plain(wanted)])) return [plain(wanted)];
      if (!choice && search) {
        yield* retype(search, wanted);
        choice = yield* until(() => exactChoice(this.choices(), wanted));
      }
      const found = this.choices();
      if (!choice && search === this.control && !this.store) {
        // If the text outlasts the focus, the options were only suggestions.
        yield* this.close();
        if (search.value === wanted) return [plain(wanted)];
        if (found.length > 0) yield* this.open();
        if (found.length > 0) yield* retype(search, wanted);
        yield* until(() => this.choices().length >= found.length);
      }
      const near = this.choices().filter(
        ({ names }) => wanted && ` ${names[0]} `.includes(` ${plain(wanted)} `),
      );
      // An option that quotes the text offers to create it.
      choice ??= near.length === 1 && near[0].names[0].startsWith(plain(wanted)) ? near[0] : undefined;
      if (choice && !isDisabled(choice.element)) {
        if (!this.isTicked(choice)) yield { click: choice.element };
        if (search?.value === wanted && this.takesSeveral && focusedElement() === search)
          yield* retype(search, "");
        return choice.names.filter(Boolean);
      }
      if (search?.value === wanted && search.checkVisibility()) yield* retype(search, "");
      const labels = [...found, ...offered, ...this.choices()].map(({ label }) =>
        JSON.stringify(clipText(label, 60)),
      );
      yield* this.close();
      const listed = [...new Set(labels)];
      const more = listed.length > MAX_LISTED ? `, and ${listed.length - MAX_LISTED} more` : "";
      throw rejected(
        this.control,
        `has ${choice ? "disabled the" : "no"} option ${JSON.stringify(clipText(wanted, 80))}`,
        listed.length > 0
          ? `It offers: ${listed.slice(0, MAX_LISTED).join(", ")}${more}.`
          : "It showed no options. Write a date as 2030-01-31; otherwise `click` it, and see what opens.",
      );
    }

    /**
     * @param {string[]} values
     * @returns {Generator<Step, void>}
     */
    *dropAllBut(values) {
      yield* this.open();
      const kept = values.map((value) => exactChoice(this.choices(), value)?.label);
      const extra = this.choices().filter((choice) => this.isTicked(choice) && !kept.includes(choice.label));
      for (const { label } of extra) {
        yield* this.open();
        const choice = exactChoice(this.choices(), label);
        if (choice) yield { click: choice.element };
      }
      // Choices that have left the list are tags before the search, which Backspace takes away.
      const { search, store } = this;
      for (
        let left = store?.selectedOptions.length ?? 0;
        search && left > 0 && this.hasOthers(values);
        left--
      )
        yield* retype(search, "");
    }

    /** @param {string[]} values */
    hasOthers(values) {
      const wanted = values.map(plain);
      return [...(this.store?.selectedOptions ?? [])].some(
        ({ label, value }) => value && !wanted.includes(plain(label)) && !wanted.includes(plain(value)),
      );
    }
  }

  /** @param {Element} option */
  function isSelected(option) {
    return attrOf(option, "aria-selected") === "true";
  }

  /**
   * @param {Element} control
   * @param {string[]} values
   * @param {boolean} exclusive whatever else is ticked is to go, even if nothing says that it takes several
   * @returns {Driver}
   */
  function* driveCombobox(control, values, exclusive) {
    const box = new Combobox(control);
    if (values[0] === "" && isTextInput(control) && !box.takesSeveral) {
      yield* retype(control, "");
      yield* box.close();
      return () => ({ delivered: !box.hasOthers([]) && !Reflect.get(control, "value"), value: "" });
    }
    if (exclusive || box.takesSeveral) yield* box.dropAllBut(values);
    /** @type {string[][]} */
    const chosen = [];
    for (const value of values.filter((each) => each || !box.takesSeveral))
      chosen.push(yield* box.choose(value));
    // A widget may sum up several choices as a count, so its list is asked while it is open.
    const ticked = box.choices().filter((choice) => box.isTicked(choice));
    yield* box.close();
    // Some menus save their ticks only as they close.
    const ticksCount = !box.store && !box.isOpen;
    const isTaken = (/** @type {string[]} */ names) =>
      box.shows(names) || (ticksCount && ticked.some((choice) => names.includes(choice.names[0])));
    yield* until(() => chosen.every(isTaken));
    return () => {
      const delivered = chosen.every(isTaken) && !(box.takesSeveral && box.hasOthers(chosen.flat()));
      const shown = box.shown();
      const taken = shown.filter((text) => chosen.some((names) => names.includes(plain(text))));
      const labels =
        ticked.length > 0 && !box.store ? ticked.map(({ title }) => title) : box.takesSeveral ? shown : taken;
      return {
        delivered,
        value: (delivered && (labels.length > 0 || values.length === 0) ? labels : shown).join(", "),
      };
    };
  }

  module.exports = { driveCombobox };
});
