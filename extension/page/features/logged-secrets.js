"use strict";
// A page may log a password and leave at once, so the worker that keeps its log learns of secrets as they come.

relayd.define("features/logged-secrets.js", ({ require, module }) => {
  const { watchSecrets } = require("../masking/secret-watch.js");
  const { knownSecrets, secretValues } = require("../masking/secrets.js");

  /** @type {Set<string>} */
  let reportedSecrets = new Set();

  function reportTypedSecrets() {
    const values = [...knownSecrets.values()].filter((value) => !reportedSecrets.has(value));
    reportedSecrets = new Set(knownSecrets.values());
    if (values.length > 0 && chrome.runtime?.id)
      chrome.runtime.sendMessage({ type: "secretsTyped", values }).catch(() => {});
  }

  function reportSubmittedSecrets() {
    watchSecrets();
    reportTypedSecrets();
  }

  function trackSecrets() {
    addEventListener("input", reportTypedSecrets, true);
    for (const type of ["change", "submit", "pagehide"]) addEventListener(type, reportSubmittedSecrets, true);
    return secretValues();
  }

  module.exports = { trackSecrets };
});
