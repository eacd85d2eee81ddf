"use strict";
// Takes credentials out of addresses. The worker imports this file too, so it uses nothing of a page.

relayd.define("masking/addresses.js", ({ require, module }) => {
  const { maskCredentials, MASKED_VALUE } = require("./credentials.js");

  const CREDENTIAL_WORD =
    /(^| )(pass|pw|pwd|pin|otp|totp|key|sig|code|auth|authorization|session|sess|sid|jwt|bearer|ticket|hmac|cvv|cvc|csc)\d*( id| hash)?$/;
  const CREDENTIAL_PART =
    /pass(word|wd|code|phrase)|token(?!i[sz]|type)|secret(?!ar)|signature|credential|[cx]srf|nonce|(api|access|private|auth)key|sess(ion)?id|saml(response|art)|assertion|verifier|(card|cc)num/;
  // These end in a credential's word, and say only which one of many things is meant.
  const PLAIN_NAME =
    /(^| )(zip|post|postal|area|country|lang|language|currency|region|state|status|error|product|promo|coupon|discount|sort|row) (code|key)$/;
  const USER_INFO = /((?:^\s*|:)\/\/)[^\s/?#"<>\\]*@/g;
  const PARAMETER = /([?&#;])([^\s?&#;=]{1,200})=([^\s&#]+)/g;
  const MAX_SECRET_PARAMETERS = 200;

  /**
   * A form can send a secret field under any name. Each entry is a host, a space and such a name.
   * @type {Set<string>}
   */
  const secretParameters = new Set();

  /**
   * @param {string[]} entries
   * @returns {string[]} all that are known now
   */
  function learnSecretParameters(entries) {
    for (const entry of entries) secretParameters.add(entry);
    for (const oldest of secretParameters) {
      if (secretParameters.size <= MAX_SECRET_PARAMETERS) break;
      secretParameters.delete(oldest);
    }
    return [...secretParameters];
  }

  /** @param {string} name such as "user[apiKey]", which gives "user api key" */
  function wordsOfName(name) {
    return name
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .replace(/[^a-z\d\u00c0-\uffff]+/g, " ")
      .trim();
  }

  /** @param {string} name */
  function isCredentialName(name) {
    const words = wordsOfName(name);
    return (
      CREDENTIAL_PART.test(words.replace(/ /g, "")) ||
      (CREDENTIAL_WORD.test(words) && !PLAIN_NAME.test(words))
    );
  }

  /** @param {string} text */
  function decodeParameter(text) {
    try {
      return decodeURIComponent(text.replace(/\+/g, " "));
    } catch {
      return text;
    }
  }

  /**
   * @param {string} text an address, whole or relative, or words with addresses among them
   * @param {string} [homeHost] the host of relative addresses
   * @param {number} [depth] how many other addresses it lies within
   * @returns {string}
   */
  function maskAddresses(text, homeHost = "", depth = 0) {
    const masked = maskCredentials(text);
    if (!/[=@]/.test(masked)) return masked;
    return masked.replace(/\S+/g, (word) => {
      const address = word.replace(USER_INFO, "$1");
      // A title that Chrome makes of an address has no scheme.
      const host = /\/\/([^/?#]+)/.exec(address)?.[1] ?? /^[^/?#]*/.exec(address)?.[0];
      return address.replace(PARAMETER, (whole, mark, written, value) => {
        const name = decodeParameter(written);
        const inner = decodeParameter(value);
        const secret =
          isCredentialName(name) ||
          secretParameters.has(`${host} ${name}`) ||
          secretParameters.has(`${homeHost} ${name}`) ||
          // An address to return to may have credentials of its own.
          (depth < 3 && maskAddresses(inner, host, depth + 1) !== inner);
        // What closes a quotation or a tag around the address is no part of it.
        return secret
          ? `${mark}${written}=${MASKED_VALUE}${/["'][).,;>]{0,3}$/.exec(value)?.[0] ?? ""}`
          : whole;
      });
    });
  }

  /** @param {string} text prose or code, in which only what follows "://" is taken for an address */
  function maskCredentialsAndLinks(text) {
    const masked = maskCredentials(text);
    return masked.includes("://") ? masked.replace(/:\/\/\S+/g, (address) => maskAddresses(address)) : masked;
  }

  module.exports = {
    decodeParameter,
    isCredentialName,
    learnSecretParameters,
    maskAddresses,
    maskCredentialsAndLinks,
    MASKED_VALUE,
    secretParameters,
    wordsOfName,
  };
});
