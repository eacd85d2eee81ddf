/** An action's end under one of the API's error codes. */
export class Failure extends Error {
  /**
   * The lists that refused an address, so that each entrance can word the hint for itself.
   * @type {{origin: string, allowlists: string[]} | undefined}
   */
  remedy;

  /**
   * @param {string} code
   * @param {string} message
   * @param {string} hint what to do next
   * @param {object} [result] what is known all the same
   */
  constructor(code, message, hint, result) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.result = result;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * For a step whose refusal by Chrome is no reason to stop. A Failure still ends the action.
 * @param {unknown} error
 */
export function ignoreChromeError(error) {
  if (error instanceof Failure) throw error;
  return undefined;
}
