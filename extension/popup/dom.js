// Finding and updating elements in ways that keep focus, and keep outside text as text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [root]
 * @returns {T}
 */
export function find(selector, kind, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof kind)) {
    throw new Error(`popup.html has no ${kind.name} at ${selector}`);
  }
  return element;
}

/** @param {string} templateId */
export function fromTemplate(templateId) {
  const { content } = find(`#${templateId}`, HTMLTemplateElement);
  return find("*", HTMLElement, document.importNode(content, true));
}

/**
 * Equal text is left alone, so that a live region does not announce it again.
 *
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/**
 * @param {HTMLElement} region
 * @param {string} text
 * @param {"plain" | "good" | "bad"} [tone]
 */
export function say(region, text, tone = "plain") {
  region.dataset.tone = tone;
  setText(region, text);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Gives `parent` one child for each item. Children are reused by key, so a refresh does not take away the
 * focus, a click in progress or an open menu.
 *
 * @template {{key: string}} Item
 * @param {HTMLElement} parent
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} create
 * @param {(child: HTMLElement, item: Item) => void} update
 */
export function syncChildren(parent, items, create, update) {
  const wanted = new Set(items.map((item) => item.key));
  /** @type {Map<string, HTMLElement>} */
  const kept = new Map();
  for (const child of [...parent.children]) {
    const key = child.getAttribute("data-key");
    if (child instanceof HTMLElement && key !== null && wanted.has(key)) {
      kept.set(key, child);
    } else {
      child.remove();
    }
  }
  items.forEach((item, index) => {
    const child = kept.get(item.key) ?? create(item);
    child.dataset.key = item.key;
    update(child, item);
    if (parent.children[index] !== child) {
      parent.insertBefore(child, parent.children[index] ?? null);
    }
  });
}

/**
 * Runs `task` when the person presses the button, one run at a time, and shows a failure in `region`.
 *
 * Forms go through this too, by their submit button: Enter in a text box gives that button a trusted click,
 * whereas a submit event is trusted even when a script caused it. Buttons are dimmed through ARIA, because
 * a disabled button drops the focus.
 *
 * @param {HTMLButtonElement} button
 * @param {HTMLElement} region
 * @param {() => void | Promise<void>} task
 */
export function onPress(button, region, task) {
  // The focus often moves to another button after a press, and a repeating key would press that one too.
  button.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") {
      event.preventDefault();
    }
  });
  button.addEventListener("click", async (event) => {
    event.preventDefault();
    if (!event.isTrusted || button.ariaBusy === "true" || button.ariaDisabled === "true") {
      return;
    }
    // The second half of a double click would land on whatever the first half put under the pointer.
    if (event.detail > 1) {
      return;
    }
    button.ariaBusy = "true";
    say(region, "");
    try {
      await task();
    } catch (error) {
      say(region, messageOf(error), "bad");
      region.scrollIntoView({ block: "nearest" });
    } finally {
      button.ariaBusy = null;
    }
  });
}

/**
 * Gives what `read` makes of a text box's value. If it throws, the box is marked and focused.
 *
 * @template T
 * @param {HTMLInputElement} input
 * @param {(value: string) => T} read
 * @returns {T}
 */
export function readField(input, read) {
  input.ariaInvalid = null;
  try {
    return read(input.value);
  } catch (error) {
    input.ariaInvalid = "true";
    input.addEventListener("input", () => input.removeAttribute("aria-invalid"), { once: true });
    input.focus();
    throw error;
  }
}
