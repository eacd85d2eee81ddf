// Bounds a wait for work that cannot itself be cancelled, such as a call of Chrome's API.

/** @param {number} ms may be negative, when a deadline has passed already */
export const timeoutSignal = (ms) => AbortSignal.timeout(Math.max(0, ms));

/**
 * Settles as the promise does, unless the signal aborts first. It then rejects with the signal's reason.
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function abortable(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/**
 * @param {Promise<unknown>} promise its rejection is passed on
 * @param {number} timeoutMs
 * @param {AbortSignal} [signal] makes the wait reject with its reason
 * @returns {Promise<boolean>} false if the timeout passed first
 */
export async function finishesWithin(promise, timeoutMs, signal) {
  const timeout = timeoutSignal(timeoutMs);
  try {
    await abortable(promise, signal ? AbortSignal.any([signal, timeout]) : timeout);
    return true;
  } catch (error) {
    if (timeout.aborted && error === timeout.reason) return false;
    throw error;
  }
}
